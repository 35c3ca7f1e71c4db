// From clauses to the items of Clang or Flang.
#include <algorithm>
#include <utility>

#include "traces/lowering/clauses.h"

namespace tofrom::lowering {
namespace {

class LlvmWriter {
 public:
  LlvmWriter(Directive& directive, ItemWriter& out)
      : directive_(directive),
        out_(out),
        attaches_apart_(directive.to == Lowering::clang_22 && !directive.is_fortran),
        is_kernel_(directive.is(EventKind::kernel)) {}

  void write() {
    for_each_group(directive_.clauses, false, [&](Clauses variable) {
      const std::uint32_t first = out_.size();
      for_each_group(variable, true, [&](Clauses structure) { write_structure(structure); });
      if (is_kernel_ && first != out_.size() && is_argument(variable)) {
        out_[first].type |= MapType::kernel_argument;
      }
    });
  }

 private:
  bool is_argument(Clauses variable) const {
    return directive_.from == Lowering::gcc ? variable.front().via != Via::link
                                            : std::ranges::any_of(variable, &Clause::is_used);
  }

  /// What the clauses on one structure come to.
  struct Parts {
    const Clause* whole = nullptr;
    /// GCC's implicit item for a structure of which Clang maps only the pointer in use.
    const Clause* implied = nullptr;
    bool needs_parent = false;
    Range span{};
    Address base{};
    NameId name{};
    MapType shared{};
  };

  /// Clang 22 lists the pointers that the kernel uses. The older Clang maps them with their
  /// targets.
  bool is_implied(const Clause& clause, const Parts& parts, Clauses structure) const {
    if (&clause == parts.implied) return true;
    return !attaches_apart_ && has(clause.type, MapType::implicit) && clause.is_data() &&
           clause.via == Via::none && std::ranges::any_of(structure, [&](const Clause& other) {
             return other.via == Via::member &&
                    (other.pointer_storage == clause.range || clause.range.bytes == 0);
           });
  }

  /// Whether Clang 22 lists the section's pointer, if the kernel uses it, as is taken for granted.
  bool lists_pointer(const Clause& section, const Parts& parts, Clauses structure) const {
    return attaches_apart_ && is_kernel_ && !directive_.is_openacc() && parts.whole == nullptr &&
           section.via == Via::member && !section.spelling.is_behind_pointer &&
           std::ranges::none_of(structure, [&](const Clause& other) {
             return other.is_member && other.range.holds(section.pointer_storage.begin);
           });
  }

  Parts parts_of(Clauses structure) const {
    Parts parts{.whole = whole_of(structure), .name = structure.front().item->name};
    for (const Clause& clause : structure) {
      if (clause.structure != Address::null) parts.base = clause.structure;
      if (clause.structure_name != NameId::none) parts.name = clause.structure_name;
      parts.shared |= only(clause.type, MapType::present | MapType::hold);
    }
    if (parts.whole != nullptr) {
      parts.base = parts.whole->base;
      parts.name = parts.whole->item->name;
      if (directive_.from == Lowering::gcc && has(parts.whole->type, MapType::implicit) &&
          !directive_.is_fortran) {
        parts.implied = std::exchange(parts.whole, nullptr);
      }
    }
    std::size_t count = 0;
    for (const Clause& clause : structure) {
      if (clause.is_member && !is_implied(clause, parts, structure)) {
        parts.span = covering(parts.span, clause.range);
        parts.needs_parent |= ++count > 1 || clause.spelling.ends_in_subscripts;
      } else if (clause.is_behind_member() &&
                 (!attaches_apart_ || lists_pointer(clause, parts, structure))) {
        parts.span = covering(parts.span, clause.pointer_storage);
        parts.needs_parent |= ++count > 1 || !attaches_apart_;
      }
    }
    parts.needs_parent |= count != 0 && parts.whole != nullptr;
    if (parts.whole != nullptr) parts.span = covering(parts.span, parts.whole->range);
    if (parts.base == Address::null) parts.base = parts.span.begin;
    return parts;
  }

  void write_structure(Clauses structure) {
    if (const Clause& sole = structure.front();
        structure.size() == 1 && !sole.is_member && !sole.is_behind_member()) {
      write_alone(sole);
      return;
    }
    const Parts parts = parts_of(structure);
    const auto is_part = [&](const Clause& clause) {
      return clause.is_member || (parts.needs_parent && &clause == parts.whole);
    };
    for (const Clause& clause : structure) {
      if (!is_part(clause) && !clause.is_behind_member() && !is_implied(clause, parts, structure)) {
        write_alone(clause);
      }
    }
    std::uint32_t parent = 0;
    if (parts.needs_parent) {
      out_.add({parts.base, parts.span.begin, parts.span.bytes, parts.shared, 0, parts.name});
      parent = out_.size();
    }
    for (const Clause& clause : structure) {
      if (is_part(clause) && !is_implied(clause, parts, structure)) {
        Item& member = add(clause);
        member.member_of = parent;
        member.base = parts.base;
      } else if (lists_pointer(clause, parts, structure)) {
        add_part(clause, clause.pointer_storage, motion | MapType::implicit, parent).base =
            parts.base;
      }
    }
    for (const Clause& clause : structure) {
      if (clause.is_behind_member()) {
        write_behind_member(clause, parent);
      } else if (is_part(clause) && clause.via != Via::none) {
        if (attaches_apart_) attach(clause);
        if (!attaches_apart_ && clause.spelling.depth != 0) report_chain(clause);
      }
    }
  }

  void report_chain(const Clause& clause) {
    directive_.report(clause,
                      "the older Clang maps every pointer on the way here, and only the last is "
                      "known");
  }

  Item& add(const Clause& clause) {
    Item& item = out_.add(*clause.item);
    item.base = clause.base;
    item.begin = clause.range.begin;
    item.bytes = clause.range.bytes;
    item.type = without(clause.type, MapType::attach);
    item.member_of = 0;
    item.pointer = {};
    if (directive_.from == Lowering::gcc || directive_.is_openacc()) item.native_bits = 0;
    item.alignment_bits = 0;
    if (!has(item.type, MapType::mapper)) item.components.clear();
    if (has(item.type, MapType::strided) && directive_.to == Lowering::clang_14) drop_stride(item);
    return item;
  }

  /// In one dimension, the older Clang takes the elements for neighbours.
  static void drop_stride(Item& item) {
    if (item.words.size() != 6) return;
    const std::uint64_t element_bytes = item.words[4] * item.words[5];
    item.begin = item.base + item.words[0] * element_bytes;
    item.bytes = item.words[1] * element_bytes;
    item.type = without(item.type, MapType::strided);
    item.words.clear();
  }

  Item& add_part(const Clause& clause, Range range, MapType type, std::uint32_t parent) {
    return out_.add({.base = clause.pointer_storage.begin,
                     .begin = range.begin,
                     .bytes = range.bytes,
                     .type = type | only(clause.type, MapType::hold),
                     .member_of = parent,
                     .name = clause.item->name});
  }

  void add_pointer_and_object(const Clause& clause, std::uint32_t parent) {
    Item& item = add(clause);
    item.type |= MapType::pointer_and_object;
    item.base = clause.pointer_storage.begin;
    item.pointer = clause.pointer;
    item.member_of = parent;
    if (!has(item.type, MapType::strided)) item.words.clear();
  }

  // Nothing is ever detached. OpenACC's `attach` clause takes effect though nothing is new.
  void attach(const Clause& clause) {
    if (!directive_.maps()) return;
    out_.add({.base = clause.pointer_storage.begin,
              .begin = clause.range.begin,
              .bytes = pointer_bytes,
              .type = MapType::attach |
                      flag_if(has(clause.type, MapType::attach) && directive_.is_openacc(),
                              MapType::always),
              .name = clause.item->name,
              .pointer = clause.pointer});
  }

  void write_attached(const Clause& clause) {
    if (!has(clause.type, MapType::attach)) add(clause);
    attach(clause);
  }

  void write_behind_member(const Clause& clause, std::uint32_t parent) {
    if (clause.via == Via::descriptor) {
      write_descriptor(clause, parent);
    } else if (attaches_apart_) {
      write_attached(clause);
    } else {
      if (clause.spelling.depth != 0) report_chain(clause);
      add_pointer_and_object(clause, parent);
    }
  }

  void write_descriptor(const Clause& clause, std::uint32_t parent) {
    const Range storage = clause.pointer_storage;
    const MapType own = only(clause.type, motion | MapType::delete_ | MapType::implicit);
    const MapType bounds =
        directive_.maps() ? MapType::to | MapType::always | only(own, MapType::implicit) : own;
    if (parent != 0 || directive_.is(EventKind::update)) {
      if (parent == 0) parent = (add_part(clause, storage, {}, 0), out_.size());
      add_part(clause, storage, bounds, parent);
    } else {
      add_part(clause, storage, {}, 0);
      parent = out_.size();
      add_part(clause, {storage.begin, 0}, bounds, parent);
      add_part(clause, {storage.begin + pointer_bytes, storage.bytes - pointer_bytes}, bounds,
               parent);
    }
    add_part(clause, {storage.begin, pointer_bytes}, own, parent);
    add_pointer_and_object(clause, parent);
  }

  /// The older Clang maps a global pointer with its target. Stacks lie at the top of memory.
  bool is_global(Address pointer) const {
    constexpr Address lowest_stack{0x7000'0000'0000};
    return directive_.known.declared.contains(pointer) ||
           (directive_.is_compiled && pointer < lowest_stack);
  }

  void write_alone(const Clause& clause) {
    if (clause.is_capture()) {
      out_.add(*clause.item).member_of = lambda_;
    } else if (clause.via == Via::none) {
      add(clause);
      lambda_ = out_.size();
    } else if (clause.via == Via::descriptor) {
      write_descriptor(clause, 0);
    } else if (clause.via != Via::link && attaches_apart_) {
      write_attached(clause);
    } else if (clause.via == Via::variable && !is_global(clause.pointer_storage.begin)) {
      if (!has(clause.type, MapType::attach)) add(clause);
    } else {
      std::uint32_t parent = 0;
      if (clause.via == Via::element && clause.spelling.has_member) {
        add_part(clause, clause.pointer_storage, {}, 0);
        parent = out_.size();
      }
      if (clause.via == Via::element) {
        add_part(clause, clause.pointer_storage, only(clause.type, motion | MapType::delete_),
                 parent);
      }
      add_pointer_and_object(clause, parent);
    }
  }

  Directive& directive_;
  ItemWriter& out_;
  /// Flang keeps to the older form.
  bool attaches_apart_;
  bool is_kernel_;
  /// As `member_of` names it: the latest item that captures could belong to.
  std::uint32_t lambda_ = 0;
};

}  // namespace

void write_llvm(Directive& directive, ItemWriter& out) { LlvmWriter(directive, out).write(); }

}  // namespace tofrom::lowering
