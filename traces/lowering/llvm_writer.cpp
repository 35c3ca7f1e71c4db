// From clauses to the items of Clang or Flang.
#include <algorithm>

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

  static bool is_whole(const Clause& clause) {
    return clause.is_data() && !clause.is_member && !clause.is_behind_member() &&
           clause.via != Via::element && clause.via != Via::descriptor && clause.via != Via::link;
  }

  /// What the clauses on one structure come to.
  struct Parts {
    Range span{};
    std::size_t count = 0;
    bool needs_parent = false;
    bool has_pointers = false;
    bool has_whole = false;
    Address base{};
    NameId name{};
    MapType shared{};
  };

  // GCC maps the whole structure where the kernel uses a pointer in it, and Clang that pointer.
  // Clang 14 does so through the section itself.
  bool is_superfluous(const Clause& clause, Clauses structure) const {
    if (!has(clause.type, MapType::implicit) || !clause.is_data() || clause.via != Via::none ||
        (attaches_apart_ && directive_.from != Lowering::gcc)) {
      return false;
    }
    return std::ranges::any_of(structure, [&](const Clause& other) {
      return other.via == Via::member &&
             (clause.is_member
                  ? other.pointer_storage == clause.range
                  : clause.range.holds(other.pointer_storage.begin) || clause.range.bytes == 0);
    });
  }

  /// Whether Clang 22 adds the pointer as an implicit member, taking it that the kernel uses it.
  bool maps_pointer(const Clause& section, const Parts& parts, Clauses structure) const {
    return attaches_apart_ && is_kernel_ && !directive_.is_openacc() && !parts.has_whole &&
           section.via == Via::member && !section.spelling.is_behind_pointer &&
           std::ranges::none_of(structure, [&](const Clause& other) {
             return other.is_member && other.range.holds(section.pointer_storage.begin);
           });
  }

  Parts survey(Clauses structure) const {
    Parts parts{.name = structure.front().item->name};
    const auto include = [&](Range range) {
      parts.span = covering(parts.span, range);
      ++parts.count;
    };
    Range whole;
    for (const Clause& clause : structure) {
      if (clause.structure != Address::null) parts.base = clause.structure;
      if (clause.structure_name != NameId::none) parts.name = clause.structure_name;
      parts.shared |= only(clause.type, MapType::present | MapType::hold);
      if (is_superfluous(clause, structure)) {
        if (!clause.is_member) parts.base = clause.base, parts.name = clause.item->name;
      } else if (clause.is_member) {
        include(clause.range);
        parts.needs_parent |= clause.spelling.ends_in_subscripts;
      } else if (is_whole(clause) && clause.range.bytes != 0) {
        whole = covering(whole, clause.range);
        parts.has_whole = true;
        parts.base = clause.base;
        parts.name = clause.item->name;
      }
    }
    for (const Clause& clause : structure) {
      if (!clause.is_behind_member()) continue;
      if (!attaches_apart_ || maps_pointer(clause, parts, structure))
        include(clause.pointer_storage);
      parts.has_pointers |= !attaches_apart_;
    }
    parts.needs_parent |=
        parts.has_pointers || parts.count > 1 || (parts.count != 0 && parts.has_whole);
    if (parts.has_whole) parts.span = covering(parts.span, whole);
    if (parts.base == Address::null) parts.base = parts.span.begin;
    return parts;
  }

  void write_structure(Clauses structure) {
    if (const Clause& sole = structure.front();
        structure.size() == 1 && !sole.is_member && !sole.is_behind_member()) {
      write_alone(sole);
      return;
    }
    const Parts parts = survey(structure);
    const auto is_part = [&](const Clause& clause) {
      return clause.is_member ||
             (parts.needs_parent && is_whole(clause) && clause.range.bytes != 0);
    };
    std::uint32_t parent = 0;
    if (parts.needs_parent) {
      out_.add({.base = parts.base,
                .begin = parts.span.begin,
                .bytes = parts.span.bytes,
                .type = parts.shared,
                .name = parts.name});
      parent = out_.size();
    }
    for (const Clause& clause : structure) {
      if (is_superfluous(clause, structure)) continue;
      if (is_part(clause)) {
        Item& member = add(clause);
        member.member_of = parent;
        if (clause.is_member) member.base = parts.base;
      } else if (maps_pointer(clause, parts, structure)) {
        add_part(clause, clause.pointer_storage, motion | MapType::implicit, parent).base =
            parts.base;
      }
    }
    for (const Clause& clause : structure) {
      if (clause.is_behind_member()) write_behind_member(clause, parent);
    }
    for (const Clause& clause : structure) {
      if (is_superfluous(clause, structure) || clause.is_behind_member()) continue;
      if (!is_part(clause)) {
        write_alone(clause);
      } else if (clause.via != Via::none && attaches_apart_) {
        attach(clause);
      } else if (clause.via != Via::none && clause.spelling.depth != 0) {
        report_chain(clause);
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
    if (!is_kernel_ && !directive_.is(EventKind::enter)) return;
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
    const MapType bounds = is_kernel_ || directive_.is(EventKind::enter) || directive_.is_region
                               ? MapType::to | MapType::always | only(own, MapType::implicit)
                               : own;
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
      if (clause.via == Via::element) {
        add_part(clause, clause.pointer_storage, only(clause.type, motion | MapType::delete_), 0);
      }
      add_pointer_and_object(clause, 0);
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
