// From clauses to the items of GCC 12.
#include <algorithm>
#include <bit>

#include "traces/lowering/clauses.h"

namespace tofrom::lowering {
namespace {

class GccWriter {
 public:
  GccWriter(Directive& directive, ItemWriter& out)
      : directive_(directive),
        out_(out),
        is_openacc_(directive.is_openacc()),
        is_kernel_(directive.is(EventKind::kernel)),
        maps_(directive.maps()),
        hold_(flag_if(is_openacc_ && (is_kernel_ || directive.is_region), MapType::hold)) {}

  void write() {
    for_each_gcc_variable(directive_, [&](Clauses variable) {
      for_each_group(variable, true, [&](Clauses structure) { write_structure(structure); });
    });
    for (const Clause& clause : directive_.clauses) {
      if (has(clause.type, MapType::returns_address)) write_device_use(clause);
    }
  }

 private:
  MapType type_of(const Clause& clause) { return gcc_type_of(directive_, clause); }

  Item& add(const Clause& clause, Range range, MapType type) {
    // LLVM's compilers do not pass the alignment. Few types need more than a pointer's.
    const auto guess = static_cast<std::uint8_t>(
        std::countr_zero(number(range.begin) | range.bytes | pointer_bytes));
    const bool is_given = directive_.is_scenario && range == clause.range;
    return out_.add({.base = range.begin,
                     .begin = range.begin,
                     .bytes = range.bytes,
                     .type = type | hold_,
                     .name = clause.item->name,
                     .alignment_bits = is_given ? clause.item->alignment_bits : guess});
  }

  void add_pointer(const Clause& clause, Address storage, Address value, MapType type) {
    Item& item = add(clause, {storage, pointer_bytes}, type);
    item.begin = clause.range.begin;
    item.pointer = value;
  }

  void add_pointer(const Clause& clause, MapType type) {
    add_pointer(clause, clause.pointer_storage.begin, clause.pointer, type);
  }

  void attach(const Clause& clause) {
    add_pointer(clause, MapType::attach |
                            flag_if(is_openacc_ && !maps_, only(clause.type, MapType::delete_)));
  }

  void write_structure(Clauses structure) {
    bool has_whole = whole_of(structure) != nullptr;
    bool has_parts = false;
    for (std::size_t i = 0; i < structure.size(); ++i) {
      const Clause& clause = structure[i];
      if (clause.is_member || clause.is_behind_member()) {
        has_parts = true;
        continue;
      }

      write_alone(clause, structure, i + 1 < structure.size() && structure[i + 1].is_capture());
    }
    if (!has_parts) return;
    if (is_kernel_ && !is_openacc_ && !has_whole) has_whole = write_implied_whole(structure);
    write_members(structure, has_whole);
    for (const Clause& clause : structure) {
      if (clause.is_behind_member()) write_behind_member(clause);
      if (clause.is_member && clause.via != Via::none && clause.spelling.depth != 0 &&
          !directive_.is(EventKind::update)) {
        add_pointer(clause, MapType::attach);
      }
    }
  }

  /// A kernel gets all of a structure that it uses, unless some members are listed; and all of
  /// `this` in any case.
  bool write_implied_whole(Clauses structure) {
    Range span;
    const Clause* first = nullptr;
    for (const Clause& clause : structure) {
      const bool is_listed = clause.is_member && !has(clause.type, MapType::implicit);
      if ((is_listed && !clause.spelling.is_this) || clause.via == Via::descriptor) return false;
      if (clause.spelling.is_behind_pointer || !(clause.is_member || clause.via == Via::member)) {
        continue;
      }
      span = covering(span, clause.is_member ? clause.range : clause.pointer_storage);
      if (clause.structure != Address::null) span = covering(span, {clause.structure, 0});
      if (first == nullptr) first = &clause;
    }
    if (first == nullptr) return false;
    directive_.report(*first,
                      "GCC maps the whole structure, whose size is unknown; it is taken to end "
                      "with the last member used");
    Item& whole = add(*first, span, motion | MapType::implicit);
    if (first->structure_name != NameId::none) whole.name = first->structure_name;
    return true;
  }

  // OpenACC maps the pointer of a section as a member too, and Fortran the descriptor.
  void write_members(Clauses structure, bool has_whole) {
    const bool updates = directive_.is(EventKind::update);
    std::vector<Member>& members = directive_.members;
    members.clear();
    Address base{};
    NameId name{};
    for (const Clause& clause : structure) {
      if (clause.structure != Address::null) base = clause.structure;
      if (clause.structure_name != NameId::none) name = clause.structure_name;
      if (clause.is_member) {
        if (has(clause.type, MapType::implicit) && is_kernel_ && !is_openacc_) continue;
        if (is_mapped(clause)) members.push_back({&clause, clause.range, type_of(clause)});
      } else if (clause.is_behind_member() && !updates && !has(clause.type, MapType::attach) &&
                 (is_openacc_ || clause.via == Via::descriptor)) {
        const MapType type =
            maps_ ? flag_if(!is_openacc_, MapType::to) : only(clause.type, MapType::delete_);
        members.push_back({&clause, clause.pointer_storage, type});
      }
    }
    if (members.empty()) return;
    std::ranges::sort(members, [](const Member& a, const Member& b) {
      return std::tuple(a.range.begin, !a.clause->is_member, a.clause->place) <
             std::tuple(b.range.begin, !b.clause->is_member, b.clause->place);
    });
    const Clause& first = *members.front().clause;
    std::uint32_t parent = 0;
    if (maps_ && !has_whole && !first.spelling.is_in_element) {
      Item& head = add(first, covering(members.front().range, members.back().range), {});
      if (base != Address::null) head.base = base;
      if (name != NameId::none) head.name = name;
      head.alignment_bits =
          static_cast<std::uint8_t>(std::countr_zero(number(head.base) | pointer_bytes));
      parent = out_.size();
    }
    for (const Member& member : members) {
      const bool is_listed_too = !member.clause->is_member && &member != &members.front() &&
                                 (&member - 1)->range.holds(member.range.begin);
      if (!is_listed_too) add(*member.clause, member.range, member.type).member_of = parent;
    }
  }

  void write_behind_member(const Clause& clause) {
    if (!is_mapped(clause)) return;
    const bool is_descriptor = clause.via == Via::descriptor;
    if (!has(clause.type, MapType::attach)) add(clause, clause.range, type_of(clause));
    if (is_descriptor && is_openacc_) {
      add(clause, clause.pointer_storage, MapType::to | MapType::descriptor);
    }
    if (directive_.is(EventKind::update)) {
      if (is_openacc_) add_pointer(clause, MapType::pointer | MapType::always);
    } else if (is_openacc_ || !is_descriptor) {
      attach(clause);
    } else if (maps_) {
      add_pointer(clause, MapType::pointer | MapType::always);
    }
  }

  /// False for `use_device_ptr` with no `map` beside it.
  static bool is_mapped(const Clause& clause) {
    return !has(clause.type, MapType::returns_address) ||
           (clause.range.bytes != 0 && (clause.via != Via::descriptor || has(clause.type, motion)));
  }

  void write_alone(const Clause& clause, Clauses structure, bool is_lambda) {
    if (clause.is_capture()) {
      write_capture(clause);
    } else if (has(clause.type, MapType::literal)) {
      write_value(clause);
    } else if (has(clause.type, MapType::private_)) {
      write_private(clause, is_lambda);
    } else if (has(clause.type, MapType::strided)) {
      write_strided(clause);
    } else if (!is_mapped(clause)) {
      return;
    } else if (clause.via == Via::descriptor) {
      write_allocatable(clause);
    } else if (has(clause.type, MapType::attach)) {
      attach(clause);
    } else if (!directive_.is(EventKind::update) || has(clause.type, motion)) {
      add(clause, clause.range, type_of(clause));
      if (attaches_variable(clause, structure)) attach(clause);
      if (directive_.is_fortran && clause.spelling.ends_in_subscripts) add_own_pointer(clause);
    }
  }

  /// In a kernel, gfortran reaches a section of an array through a pointer of its own. Ours lie
  /// where no program has memory, and differ between kernels.
  void add_own_pointer(const Clause& section) {
    if (!is_kernel_ || section.range.bytes == 0) return;
    constexpr Address first{0x6100'0000'0000};
    constexpr std::uint64_t places = 1024;
    const std::uint64_t index =
        static_cast<std::uint64_t>(directive_.event->site) * places + section.place % places;
    add_pointer(section, first + index * pointer_bytes, section.base, MapType::pointer);
  }

  /// A kernel has its own copy of a pointer variable that is not mapped. GCC 12 never attaches an
  /// element of an array of pointers.
  bool attaches_variable(const Clause& clause, Clauses structure) const {
    if (clause.via != Via::variable || is_openacc_ || directive_.is(EventKind::update))
      return false;
    return !is_kernel_ || directive_.known.declared.contains(clause.pointer_storage.begin) ||
           std::ranges::any_of(structure, [&](const Clause& other) {
             return other.range == clause.pointer_storage;
           });
  }

  void write_value(const Clause& clause) {
    if (directive_.is_compiled && !directive_.is_fortran && clause.item->name == NameId::none) {
      return;  // The length of an array.
    }
    if (directive_.is_compiled && clause.range.bytes >= sizeof(float)) {
      directive_.report_general(clause,
                                "GCC uploads a floating-point scalar that Clang passes by value, "
                                "and the trace has no types, so all are taken for integers");
    }
    add(clause, {}, MapType::literal);
  }

  void write_private(const Clause& clause, bool is_lambda) {
    if (clause.is_captured || !has(clause.type, MapType::to)) return;
    add(clause, clause.range,
        is_openacc_ || is_lambda ? MapType::to
                                 : MapType::private_ | MapType::to | MapType::kernel_argument);
  }

  void write_capture(const Clause& capture) {
    const bool is_reference = capture.range.bytes != 0;
    if (is_reference) add(capture, capture.range, motion);
    add_pointer(
        capture, capture.base, capture.range.begin,
        is_reference ? MapType::pointer | MapType::always : MapType::attach | MapType::if_present);
    if (!is_reference) add(capture, capture.range, {});
  }

  void write_strided(const Clause& clause) {
    directive_.report(clause,
                      "GCC refuses a section that is not contiguous, so all from its first element "
                      "to its last is moved");
    const std::vector<std::uint64_t>& words = clause.item->words;
    if (words.empty()) return;
    const std::uint64_t element_bytes = words.back();
    Range span{clause.base, element_bytes};
    for (std::size_t d = 0; d + 2 < words.size(); d += 3) {
      if (words[d + 1] == 0) return;
      // In one dimension the step is known, and the lower bound is not to be multiplied by it.
      span.begin = span.begin + words[d] * (words.size() == 6 ? element_bytes : words[d + 2]);
      span.bytes += (words[d + 1] - 1) * words[d + 2];
    }
    add(clause, span, type_of(clause));
  }

  // The descriptor keeps Flang's size: gfortran's 16 more bytes could run into the next variable.
  void write_allocatable(const Clause& clause) {
    const bool only_attaches = has(clause.type, MapType::attach);
    if (!only_attaches) add(clause, clause.range, type_of(clause));
    constexpr std::uint64_t least_for_an_array = 48;
    if (!is_openacc_ && clause.pointer_storage.bytes < least_for_an_array) {
      // gfortran has a plain pointer for a scalar.
      if (maps_) add_pointer(clause, MapType::pointer);
      return;
    }
    if (maps_ && !is_openacc_ && directive_.is_compiled) {
      directive_.report_general(
          clause,
          "gfortran uploads a pointer's descriptor at each use, and the trace does not tell "
          "pointers from allocatables, so all are taken for allocatables");
    }
    if (maps_ || is_openacc_) {
      add(clause, clause.pointer_storage, MapType::to | MapType::descriptor);
      only_attaches ? attach(clause) : add_pointer(clause, MapType::pointer);
    } else if (directive_.is(EventKind::exit)) {
      add(clause, clause.pointer_storage, only(clause.type, MapType::delete_));
    }
  }

  void write_device_use(const Clause& clause) {
    const MapType type = only(clause.type, MapType::returns_address | MapType::if_present);
    const bool is_pointer = clause.range.bytes == 0 || clause.spelling.ends_in_subscripts;
    const Address address = is_pointer && !clause.is_member ? clause.base : clause.range.begin;
    Item& item = add(clause, {address, 0}, type);
    item.alignment_bits = 0;
    item.device_address = clause.item->device_address;
    if (item.device_address != Address::null) {
      item.device_address = item.device_address + (address - clause.base);
    }
  }

  Directive& directive_;
  ItemWriter& out_;
  bool is_openacc_;
  bool is_kernel_;
  bool maps_;
  MapType hold_;
};

}  // namespace

void write_gcc(Directive& directive, ItemWriter& out) { GccWriter(directive, out).write(); }

}  // namespace tofrom::lowering
