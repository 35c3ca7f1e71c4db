// From the items of Clang or Flang to clauses.
#include <utility>

#include "traces/lowering/clauses.h"

namespace tofrom::lowering {
namespace {

class LlvmReader {
 public:
  explicit LlvmReader(Directive& directive)
      : directive_(directive), clauses_(directive.clauses), items_(directive.event->items) {}

  void read() {
    for (std::size_t i = 0; i < items_.size(); ++i) {
      const Item& item = items_[i];
      if (is_parent(items_, i) && !has(item.type, motion | MapType::mapper)) continue;
      if (has(item.type, MapType::mapper) && is_gcc(directive_.to)) {
        write_out_mapper(directive_, add(item));
      } else if (has_all(item.type, MapType::literal | MapType::pointer_and_object)) {
        add_capture(item);
      } else if (has(item.type, MapType::attach)) {
        add_attachment(item);
      } else if (const std::size_t parts = descriptor_parts(i); parts != 0) {
        add_allocatable(items_.subspan(i, parts), items_[i + parts]);
        i += parts;
      } else {
        add_data(item);
      }
    }
    if (directive_.from == Lowering::clang_22) follow_pointers();
  }

 private:
  const Item* parent_of(const Item& item) const {
    return item.member_of - 1 < items_.size() ? &items_[item.member_of - 1] : nullptr;
  }

  Clause& add(const Item& item) {
    Clause& clause = directive_.add(item);
    const Item* parent = parent_of(item);
    if (parent == nullptr) return clause;
    clause.structure = parent->base;
    clause.structure_name = parent->name;
    clause.is_used = has(parent->type, MapType::kernel_argument);
    if (clause.spelling.root == 0 && clause.place != 0) {
      const Clause& previous = clauses_[clause.place - 1];
      if (previous.item->member_of == item.member_of) Directive::join(clause, previous);
    }
    return clause;
  }

  void add_data(const Item& item) {
    const Item* parent = parent_of(item);
    const Spelling spelling = directive_.spellings[item.name];
    const bool is_pointed_at = has(item.type, MapType::pointer_and_object);
    // A structure that is mapped whole, beside its members, comes as one or more pieces.
    const bool is_whole =
        parent != nullptr && !is_pointed_at && spelling.root != 0 && !spelling.has_member;
    if (is_whole && directive_.recent([&](const Clause& earlier) {
          return earlier.item->member_of == item.member_of && earlier.item->name == item.name;
        }) != nullptr) {
      return;
    }
    // The older Clang first maps a pointer by itself, unless that is a variable's own member.
    if (is_pointed_at && !clauses_.empty() &&
        clauses_.back().range == Range{item.base, pointer_bytes} &&
        (spelling.subscripts_element || (spelling.depth != 0 && parent == nullptr) ||
         (spelling.is_nested() && directive_.from == Lowering::clang_14))) {
      clauses_.pop_back();
    }
    Clause& clause = add(item);
    if (spelling.has_stride && !has(item.type, MapType::strided) && directive_.is_compiled) {
      directive_.report(clause,
                        "this compiler dropped the stride, so the section stays contiguous");
    }
    if (is_whole) {
      clause.range = parent->range();
      clause.base = parent->base;
    } else if (const Spelling* inner = deeper_member_after(item)) {
      clause.spelling.holder = inner->holder;
      clause.spelling.depth = inner->depth;
    } else if (is_pointed_at) {
      clause.type = without(clause.type, MapType::pointer_and_object);
      point(clause, item, parent != nullptr);
      clause.base = clause.pointer;
    } else {
      clause.is_member = clause.is_data() && (parent != nullptr || names_member(clause));
      if (clause.is_member) clause.structure = item.base;
      if (directive_.from == Lowering::clang_14) find_mapped_pointer(clause);
    }
  }

  /// For `*s.p` beside `s.p->x`, which is all of the structure that the next member is in.
  const Spelling* deeper_member_after(const Item& item) {
    if (item.member_of == 0 || has(item.type, MapType::pointer_and_object) ||
        &item == &items_.back()) {
      return nullptr;
    }
    const Item& next = *(&item + 1);
    if (next.member_of != item.member_of || !item.range().holds(next.begin)) return nullptr;
    const std::uint16_t depth = directive_.spellings[item.name].depth;
    const Spelling& spelling = directive_.spellings[next.name];
    return spelling.depth > depth ? &spelling : nullptr;
  }

  /// The older Clang gives a local pointer's address only if it is listed too: `map(p, p[0:n])`.
  void find_mapped_pointer(Clause& section) {
    if (section.spelling.has_member || !section.spelling.ends_in_subscripts ||
        section.variable == section.place) {
      return;
    }
    const Clause& first = clauses_[section.variable];
    if (first.is_data() && first.range.bytes == pointer_bytes && !first.spelling.has_member &&
        !first.spelling.ends_in_subscripts) {
      section.set_pointer(Via::variable, first.range, section.base);
    }
  }

  // Clang gives a section of a member array a parent, and one behind a member pointer none.
  bool names_member(const Clause& clause) const {
    return clause.spelling.has_member && !clause.spelling.ends_in_subscripts;
  }

  // Clang 22 has no other use for `pointer_and_object` in a structure.
  bool is_reference(const Clause& clause, const Item& item) const {
    return has(item.type, MapType::pointer_and_object) && !directive_.is_fortran &&
           (directive_.from == Lowering::clang_22 ||
            (names_member(clause) && clause.spelling.depth == 0));
  }

  /// Says what kind of pointer `item.base` is.
  void point(Clause& clause, const Item& item, bool is_in_parent) {
    const Spelling& spelling = clause.spelling;
    clause.set_pointer(Via::variable, {item.base, pointer_bytes}, item.pointer);
    if (directive_.known.link_pointers.contains(item.base)) {
      clause.via = Via::link;
    } else if (spelling.subscripts_element) {
      // In `p[i][0:n]`, p may instead point at an array of arrays.
      if (!spelling.starts_at_zero || clause.pointer == clause.range.begin)
        clause.via = Via::element;
    } else if (!is_in_parent && (spelling.is_behind_pointer || spelling.root == 0) &&
               (clause.is_member || names_member(clause))) {
      clause.is_member = true;  // The pointer is `sp` of `sp->x`.
    } else if (spelling.has_member || is_in_parent) {
      clause.via = is_reference(clause, item) ? Via::reference : Via::member;
      if (std::exchange(clause.is_member, false)) clause.structure = {};
      directive_.nest(clause);
    } else if (spelling.root == 0) {
      directive_.find_holder(clause);
      if (clause.via == Via::member) return;
      directive_.report_general(clause,
                                "without names a member pointer is taken for a plain one; compile "
                                "with -g");
    }
  }

  void add_attachment(const Item& item) {
    if (has(item.type, MapType::private_)) {
      // A private pointer that starts with its target's device address.
      Clause& pointer = directive_.add(item);
      pointer.type = MapType::implicit;
      pointer.base = pointer.range.begin;
      pointer.range.bytes = 0;
      return;
    }
    Clause* target = clauses_.empty() ? nullptr : &clauses_.back();
    if (target == nullptr || target->via != Via::none || !target->is_data() ||
        (target->range.begin != item.begin && !target->is_member) ||
        target->spelling.path != directive_.spellings[item.name].path) {
      target = &directive_.add(item);
      target->range.bytes = 0;
      target->base = item.pointer;
      target->set_pointer(target->spelling.has_member ? Via::member : Via::variable, item.storage(),
                          item.pointer);
    } else if (directive_.is_openacc() && target->spelling.has_member) {
      target->is_member = false;
      target->structure = {};
      target->set_pointer(Via::member, item.storage(), item.pointer);
    } else {
      point(*target, item, false);
    }
    if (item.bytes > pointer_bytes) {
      target->is_member = false;
      target->set_pointer(Via::descriptor, item.storage(), item.pointer);
      directive_.is_fortran = true;
    }
    if (has(item.type, MapType::always) && !directive_.is_openacc()) {
      directive_.report(*target, "only Clang 22 has attach(always), so the modifier is dropped");
    }
  }

  void add_capture(const Item& item) {
    Clause* copy = directive_.recent([&](const Clause& other) {
      return has_all(other.type, MapType::private_ | MapType::implicit) &&
             other.range == item.range();
    });
    if (copy != nullptr) copy->is_captured = true;
    Clause& capture = directive_.add(item);
    const Item* lambda = parent_of(item);
    const Clause* owner = directive_.recent([&](const Clause& other) {
      return other.item == lambda ||
             (other.is_capture() && &other != &capture && other.item->member_of == item.member_of);
    });
    if (owner != nullptr) Directive::join(capture, *owner);
  }

  /// How many items from `first` on are Flang's parts of a descriptor, with its data next. They are
  /// the descriptor, or nothing of it and then its tail; and its address field.
  std::size_t descriptor_parts(std::size_t first) const {
    const Item& head = items_[first];
    if (head.member_of == 0) return 0;
    const std::size_t parts = head.bytes == 0 ? 3 : 2;
    if (first + parts >= items_.size()) return 0;
    constexpr std::uint64_t least_bytes = 24;
    const Item& data = items_[first + parts];
    // The data of a declared allocatable is not marked.
    const bool fits = (parts == 3 || has(data.type, MapType::pointer_and_object)) &&
                      data.base == head.begin && data.member_of == head.member_of &&
                      items_[first + parts - 1].range() == Range{head.begin, pointer_bytes} &&
                      items_[first + parts - 2].range().end() - head.begin >= least_bytes &&
                      (parts == 3 || head.name == data.name);
    return fits ? parts : 0;
  }

  void add_allocatable(std::span<const Item> descriptor, const Item& data) {
    const Address end = descriptor[descriptor.size() - 2].range().end();
    Clause& clause = add(data);
    clause.type = without(clause.type, MapType::pointer_and_object);
    for (const Item& part : descriptor) clause.type |= only(part.type, MapType::returns_address);
    clause.set_pointer(Via::descriptor, {data.base, end - data.base}, data.pointer);
    clause.base = clause.pointer;
    directive_.is_fortran = true;
  }

  void follow_pointers() {
    const bool enters = directive_.is(EventKind::enter);
    if (!enters &&
        !(directive_.is(EventKind::exit) && has(directive_.event->phases, Phase::unmap))) {
      return;
    }
    for (Clause& clause : clauses_) {
      if (clause.is_member || has(clause.type, MapType::returns_address | MapType::mapper))
        continue;
      if (!enters) {
        recall_pointer(clause);
      } else if (clause.via == Via::member || clause.via == Via::element) {
        Knowledge::Pointers& known = directive_.known.pointers[clause.base];
        known.member = clause.pointer_storage.begin;
        ++known.references;
      } else if (clause.via == Via::variable) {
        Knowledge::Pointers& known = directive_.known.pointers[clause.base];
        known.variable = clause.pointer_storage.begin;
        known.variable_path = clause.spelling.path;
        ++known.references;
      }
    }
  }

  void recall_pointer(Clause& clause) {
    auto& pointers = directive_.known.pointers;
    const Spelling& spelling = clause.spelling;
    const auto found = pointers.find(clause.base);
    const Knowledge::Pointers known =
        found != pointers.end() ? found->second : Knowledge::Pointers{};
    if (found != pointers.end() &&
        (--found->second.references == 0 || has(clause.type, MapType::delete_))) {
      pointers.erase(found);
    }
    if (clause.via != Via::none) {
      if (clause.via != Via::link && clause.via != Via::descriptor) clause.pointer = clause.base;
    } else if (known.member != Address::null &&
               (spelling.has_member || spelling.subscripts_element || spelling.root == 0)) {
      clause.set_pointer(spelling.subscripts_element ? Via::element : Via::member,
                         {known.member, pointer_bytes}, clause.base);
    } else if (known.variable != Address::null && known.variable_path == spelling.path) {
      clause.set_pointer(Via::variable, {known.variable, pointer_bytes}, clause.base);
    } else if (spelling.has_member && !directive_.is_fortran) {
      directive_.report(clause,
                        "Clang 22 does not say where this pointer is, and it was not attached "
                        "before, so only its target is unmapped");
    }
  }

  Directive& directive_;
  std::vector<Clause>& clauses_;
  std::span<const Item> items_;
};

}  // namespace

void read_llvm(Directive& directive) { LlvmReader(directive).read(); }

}  // namespace tofrom::lowering
