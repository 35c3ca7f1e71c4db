// GCC's items for the parts of a structure or an array, and for what those point at.
#include <bit>

#include "traces/lowering/gcc_writer.h"

namespace tofrom::lowering {

// Some pointers and descriptors are listed as members for the sake of their targets.
std::optional<GccWriter::Member> GccWriter::member_for(const Clause& clause, Clauses variable) {
  if (!is_mapped(clause) || has(clause.type, MapType::attach)) return std::nullopt;
  const auto points_through = [&](const Clause& other) {
    return other.via == Via::member && other.pointer_storage == clause.range;
  };
  if (clause.is_member) {
    const bool is_implicit = has(clause.type, MapType::implicit) && is_kernel_ && !is_openacc_;
    if (is_implicit && (!is_newer_ || clause.spelling.is_this)) return std::nullopt;
    if (is_newer_ && is_openacc_ && directive_.is_fortran && clause.spelling.is_section) {
      directive_.report(clause,
                        "this gfortran takes a section of an array component for a pointer's "
                        "target, and is taken not to");
    }
    const bool only_points =
        is_newer_ && !is_openacc_ && (is_implicit || std::ranges::any_of(variable, points_through));
    return Member{&clause, clause.range, only_points ? MapType::none : type_of(clause)};
  }
  if (!clause.is_behind_member() || is_update_) return std::nullopt;
  const Clause* holder = first_near(variable, clause, [&](const Clause& other) {
    return other.holds_pointer_of(clause) && (is_newer_ || !other.is_implied()) &&
           !(is_newer_ && is_openacc_ && other.range == clause.pointer_storage);
  });
  const bool is_held = holder != nullptr || (clause.spelling.is_this && is_kernel_);
  if (!is_newer_ && is_openacc_ && holder != nullptr && holder->is_member &&
      clause.via == Via::member && directive_.is_scenario) {
    directive_.report(clause,
                      "GCC 12 allocates too little for a member that holds this pointer, and is "
                      "taken to allocate it all");
  }
  const bool is_unused = is_kernel_ && !is_openacc_ && directive_.is_scenario &&
                         !directive_.is_fortran && std::ranges::none_of(variable, &Clause::is_used);
  if (is_unused) return std::nullopt;
  if (is_held && (is_newer_ || (holder != nullptr && holder->is_member))) return std::nullopt;
  Member member{
      &clause, clause.pointer_storage,
      flag_if(!maps_ && (is_openacc_ || !is_newer_), only(clause.type, MapType::delete_))};
  if (clause.via == Via::descriptor) {
    if (!is_gcc(directive_.from)) {
      directive_.report_general(
          clause,
          "gfortran's descriptors are 16 bytes longer, and those in a derived "
          "type keep Flang's size");
    }
    member.type |= flag_if(maps_ && is_newer_, MapType::to | MapType::descriptor) |
                   flag_if(maps_ && !is_openacc_, MapType::to);
  } else if (clause.via == Via::member && !is_newer_) {
    if (!is_openacc_ || clause.spelling.is_behind_pointer || clause.spelling.is_in_element)
      return std::nullopt;
  } else if (clause.via == Via::member && !is_openacc_ && !is_kernel_) {
    member.range.bytes = 0;
  }
  return member;
}

void GccWriter::write_members(Clauses structure, Clauses variable) {
  absl::InlinedVector<Member, 8> members;
  Address base{};
  NameId name{};
  for (const Clause& clause : structure) {
    if (clause.structure != Address::null) base = clause.structure;
    if (clause.structure_name != NameId::none) name = clause.structure_name;
    if (const std::optional<Member> member = member_for(clause, variable))
      members.push_back(*member);
  }
  // Members whose addresses the compiler cannot compare stay in the order of the clauses.
  const Spelling& spelling = members.front().clause->spelling;
  const bool is_unordered = spelling.has_variable_index && is_newer_ && directive_.is_scenario;
  std::ranges::sort(members, {}, [&](const Member& each) {
    const std::int64_t place = each.clause->place;
    return is_unordered || (spelling.is_in_element && !is_newer_)
               ? std::pair(Address::null, directive_.is_fortran ? place : -place)
               : std::pair(each.range.begin, place);
  });
  if (!is_newer_ || !is_openacc_) {
    const auto repeats = std::ranges::unique(members, {}, &Member::range);
    members.erase(repeats.begin(), repeats.end());
  }
  const Clause& first = *members.front().clause;
  if (spelling.has_variable_index && is_newer_ && !is_unordered && members.size() > 1 && maps_) {
    directive_.report(first,
                      "this GCC aborts on several members of an element whose subscript is no "
                      "constant, and this one is taken to be");
  }
  const Clause* whole = whole_of(structure);
  const bool has_whole = (whole != nullptr && (!whole->is_implied() || !is_newer_)) ||
                         (needs_whole(variable) && first.spelling.depth == 0);
  std::uint32_t parent = 0;
  const bool may_be_first =
      base == Address::null && members.size() == 1 && members.front().range.bytes == 0;
  if (may_be_first && maps_ && !has_whole) {
    directive_.report_general(first,
                              "this GCC aborts on a pointer that starts an absent structure, and "
                              "the trace does not say where structures start, so none is taken to");
  } else if (maps_ && !has_whole && (is_newer_ || !spelling.is_in_element)) {
    const Address begin = members.front().range.begin;
    Item& head = add(first, {begin, members.back().range.end() - begin},
                     flag_if(is_unordered, MapType::unordered));
    if (base != Address::null) head.base = base;
    if (name != NameId::none) head.name = name;
    head.alignment_bits =
        static_cast<std::uint8_t>(std::countr_zero(number(head.base) | pointer_bytes));
    parent = out_.size();
  }
  for (const Member& member : members)
    add(*member.clause, member.range, member.type).member_of = parent;
  for (const Member& member : members) reach(*member.clause, variable);
}

/// A kernel gets all of a variable that it uses, unless some members are listed; from GCC 14,
/// unless any part is. It gets all of `this` in any case.
bool GccWriter::needs_whole(Clauses variable) {
  if (!is_kernel_) return false;
  bool has_parts = false;
  for (const Clause& clause : variable) {
    const Spelling& spelling = clause.spelling;
    if (clause.is_implied() || !clause.is_data()) continue;
    const bool is_own = clause.notes.empty() ? !spelling.is_behind_pointer || spelling.depth != 0
                                             : !clause.starts_at_pointer();
    if (!clause.is_member && clause.via != Via::member) {
      if (spelling.depth == 0) return false;
      continue;
    }
    const bool is_listed = clause.is_member ? !has(clause.type, MapType::implicit) : is_openacc_;
    if (!spelling.is_this &&
        (is_newer_ ? spelling.depth == 0 || !clause.notes.empty()
                   : is_listed && spelling.depth == 0 && !spelling.is_in_element)) {
      return false;
    }
    has_parts |= is_own && (spelling.depth == 0 || !clause.notes.empty() ||
                            std::ranges::any_of(variable, &Clause::is_implied));
  }
  return has_parts && (is_openacc_ || !directive_.is_scenario ||
                       std::ranges::any_of(variable, &Clause::is_used));
}

/// GCC 12 looks up a pointer variable whose target has a pointer that a clause follows.
bool GccWriter::needs_target(Clauses variable) const {
  return is_kernel_ && !is_newer_ && std::ranges::any_of(variable, [](const Clause& clause) {
           return clause.via == Via::member && clause.starts_at_pointer();
         });
}

void GccWriter::write_whole(Clauses variable) {
  const Clause& first = variable.front();
  if (first.starts_at_pointer()) {
    add(first, {first.notes.front().pointer, 0}, {}).name = first.structure_name;
    return;
  }
  Range span = first.notes.empty() ? Range{} : first.notes.front().range();
  if (first.notes.empty()) {
    for (const Clause& clause : variable) {
      if (clause.spelling.is_behind_pointer || !(clause.is_member || clause.via == Via::member))
        continue;
      span = covering(span, clause.is_member ? clause.range : clause.pointer_storage);
      if (clause.structure != Address::null) span = covering(span, {clause.structure, 0});
    }
    directive_.report(first,
                      "GCC maps the whole structure, whose size is unknown; it is taken to end "
                      "with the last member used");
  }
  Item& whole = add(first, span, motion | flag_if(!is_openacc_, MapType::implicit));
  if (first.structure_name != NameId::none) whole.name = first.structure_name;
}

void GccWriter::write_behind_member(const Clause& clause) {
  const bool is_descriptor = clause.via == Via::descriptor;
  if (!has(clause.type, MapType::attach)) write_data(clause);
  if (is_descriptor && is_openacc_ && (!is_newer_ || is_update_))
    add(clause, clause.pointer_storage, MapType::to | MapType::descriptor);
  const bool attaches = is_newer_ || is_openacc_ || clause.via == Via::member;
  if (is_update_ ? is_openacc_ : !attaches && maps_) {
    add_pointer(clause, MapType::pointer | MapType::always);
  } else if (clause.via == Via::reference && clause.range.bytes == 0 && maps_) {
    add_pointer(clause, MapType::attach | MapType::if_present);
  } else if (!is_update_ && attaches) {
    attach(clause);
  }
}

// GCC 12 attaches the variable if that is a pointer, but never the element.
void GccWriter::write_behind_element(const Clause& clause) {
  const std::span<const Item> route = clause.route();
  const Address element = clause.pointer_storage.begin;
  if (is_kernel_ && !is_newer_) add(clause, {}, MapType::literal);
  if (!has(clause.type, MapType::attach)) write_data(clause);
  if (is_update_ && is_openacc_ && is_newer_)
    directive_.report(clause,
                      "this GCC adds an attachment that its runtime refuses, which is left out");
  if (is_update_) return;
  if (is_kernel_ && is_newer_ && !clause.spelling.has_member && (route.size() < 2 || !is_openacc_))
    add_own_pointer(clause, clause.structure != Address::null ? clause.structure : element,
                    element);
  if (route.size() > 1 && (is_newer_ || (!is_openacc_ && !is_kernel_))) {
    const Item& outer = route[route.size() - 2];
    attach(clause, outer.begin, outer.pointer, is_newer_ ? element : outer.pointer);
  }
  if (is_newer_ || has(clause.type, MapType::attach)) attach(clause);
}

/// From GCC 14 a kernel also attaches the member that points at a structure with mapped parts.
void GccWriter::reach(const Clause& clause, Clauses variable) {
  const std::span<const Item> route = clause.route();
  const std::size_t own = clause.is_member ? 0 : 1;
  if (!is_kernel_ || !is_newer_ || clause.spelling.depth == 0 || route.size() <= own) return;
  const Item& outer = route[route.size() - own - 1];
  const auto is_attached = [&](const Attachment& each) { return each.storage == outer.begin; };
  const auto is_named = [&](const Clause& other) {
    return !other.is_member && other.pointer_storage == outer.range();
  };
  if (std::ranges::any_of(attachments_, is_attached) || std::ranges::any_of(variable, is_named))
    return;
  if (std::ranges::none_of(variable,
                           [](const Clause& other) { return other.spelling.depth == 0; })) {
    const Range pointer{outer.begin, is_openacc_ ? pointer_bytes : 0};
    add(clause, pointer, {}).base = outer.base;
    const std::uint32_t parent = out_.size();
    add(clause, pointer, {}).member_of = parent;
  }
  attach(clause, outer.begin, outer.pointer,
         clause.is_member ? clause.range.begin : clause.pointer_storage.begin);
}

}  // namespace tofrom::lowering
