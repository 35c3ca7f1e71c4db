// Clang 22 groups a variable's clauses by the storage that they are in, and attaches the pointer
// to each group after it. Read in CGOpenMPRuntime.cpp of 22.1.8, and observed.
#include "traces/lowering/llvm_writer.h"

namespace tofrom::lowering {
namespace {

/// Whether a pointer other than the variable itself leads to it.
bool is_behind_inner_pointer(const Clause& clause) {
  return clause.via == Via::member || clause.via == Via::element ||
         (clause.is_member && clause.via == Via::variable && clause.spelling.depth != 0);
}

std::size_t pointers_before(const Clause& clause) {
  return clause.spelling.depth + (is_behind_inner_pointer(clause) && !clause.is_member ? 1U : 0U);
}

bool is_own_member(const Clause& clause) {
  return clause.is_member && clause.via == Via::none && clause.spelling.depth == 0 &&
         !has(clause.type, MapType::implicit);
}

}  // namespace

// Of a variable that a kernel uses, the specification maps just the parts that are named and the
// pointers to those (6.0, 7.9.6). Clang knows that only of the variable's own members.
std::span<Clause> LlvmWriter::with_implicit_pointers(std::span<Clause> variable) {
  if (!directive_.is(EventKind::kernel) || directive_.is_openacc() || !is_argument(variable))
    return variable;
  const Clause* implied = first_of(variable, [](const Clause& clause) {
    return clause.is_implied() && clause.range.bytes != 0 && !clause.spelling.is_this;
  });
  bool has_parts = std::ranges::any_of(variable, is_own_member);
  std::vector<Clause>& all = directive_.scratch;
  all.clear();
  for (const Clause& clause : variable) {
    if (!is_behind_inner_pointer(clause) || pointers_before(clause) != 1) continue;
    const Range whole = !clause.notes.empty() ? clause.notes.front().range()
                        : implied != nullptr  ? implied->range
                                              : Range{};
    const bool is_direct = clause.spelling.starts_with_own_member && clause.via != Via::element &&
                           (clause.is_member || !clause.spelling.is_in_element);
    // Where Clang would map a whole that is not known, the pointer stands in.
    const bool stands_in = whole == Range{} && !has_parts && clause.via == Via::member &&
                           !clause.spelling.is_behind_pointer;
    if (!is_direct && !stands_in &&
        !(follows_specification() && whole.holds(clause.pointer_storage.begin))) {
      continue;
    }
    const auto holds_pointer = [&](const Clause& other) {
      return &other != implied && other.holds_pointer_of(clause);
    };
    if (std::ranges::any_of(variable, holds_pointer) || std::ranges::any_of(all, holds_pointer))
      continue;
    Clause& pointer = all.emplace_back(clause);
    pointer.range = clause.pointer_storage;
    pointer.base = pointer.structure = whole != Range{} ? whole.begin : clause.structure;
    if (pointer.base == Address::null) pointer.base = pointer.range.begin;
    pointer.type = motion | MapType::implicit;
    pointer.via = Via::none;
    pointer.is_member = true;
    pointer.facts = {};
    pointer.spelling = {.has_member = true};
    pointer.place += static_cast<std::uint32_t>(directive_.clauses.size());
  }
  has_parts |= !all.empty();
  if (!has_parts) return variable;
  for (const Clause& clause : variable) {
    if (&clause != implied) all.push_back(clause);
  }
  return all;
}

void LlvmWriter::as_clang_22(std::span<Clause> variable) {
  variable = with_implicit_pointers(variable);
  // A group's turn is the place of its first clause.
  const auto same_storage = [](const Clause& a, const Clause& b) {
    if (pointers_before(a) != pointers_before(b)) return false;
    if (is_behind_inner_pointer(a) && is_behind_inner_pointer(b))
      return a.pointer_storage == b.pointer_storage;
    if (pointers_before(a) != 0)
      return !a.is_behind_member() && !b.is_behind_member() && same_structure(a, b);
    // A pointer variable and its target are apart.
    return a.base == b.base || (a.is_member && b.is_member) || a.is_capture() || b.is_capture() ||
           a.via == Via::reference || b.via == Via::reference;
  };
  for (Clause& clause : variable) {
    const Clause* first =
        first_of(variable, [&](const Clause& other) { return same_storage(other, clause); });
    clause.turn = first == nullptr || first == &clause ? clause.place : first->turn;
  }
  const bool is_passed = directive_.is(EventKind::kernel) && is_argument(variable);
  sort_by(variable, [&](const Clause& clause) {
    const bool is_target = clause.via != Via::none && clause.via != Via::reference;
    return std::tuple(pointers_before(clause), is_target, clause.turn,
                      !is_passed && clause.spelling.has_member, rank_of(clause));
  });
  for_each_run(
      Clauses(variable), [](const Clause& a, const Clause& b) { return a.turn == b.turn; },
      [&](Clauses group) { write_storage(group); });
}

void LlvmWriter::write_storage(Clauses group) {
  MemberSpan span;
  const Clause* member = nullptr;
  bool needs_parent = group.size() > 1;
  for (const Clause& clause : group) {
    if (clause.is_member || clause.via == Via::reference) {
      member = &clause;
      span.add(clause, clause.is_member ? range_of(clause) : clause.pointer_storage);
      needs_parent |= clause.spelling.is_open_section || !clause.is_member;
    }
    if ((!clause.is_member && clause.via != Via::reference && clause.is_data()) ||
        is_divided(clause, group))
      span.settle(clause.range);
  }
  // The specification's rules take a parent for a structure, whose other members cannot come later.
  const bool is_named = member != nullptr && !has(member->type, MapType::implicit);
  const bool is_in_element = member != nullptr && member->spelling.is_in_element;
  needs_parent |= follows_specification() && is_named && !is_in_element && directive_.maps();
  std::uint32_t parent = 0;
  Address target = group.back().range.begin;
  if (member != nullptr && needs_parent) {
    parent = add_parent(group, member->structure, span.range(follows_specification()));
    target = out_[parent - 1].begin;
    if (follows_specification() && is_in_element) parent = 0;
  }
  for (const Clause& clause : group) {
    if (is_divided(clause, group)) add_pieces(clause, group, parent);
  }
  const Clause* pointed_at = nullptr;
  for (const Clause& clause : group) {
    if (clause.via == Via::reference) {
      point(add(clause, parent), clause.pointer_storage.begin, clause.pointer);
      continue;
    }
    if (!has(clause.type, MapType::attach) && !is_divided(clause, group)) add(clause, parent);
    if (clause.via != Via::none && clause.via != Via::link) pointed_at = &clause;
  }
  if (pointed_at != nullptr) attach(*pointed_at, target);
}

// Nothing is ever detached. OpenACC's `attach` clause takes effect though nothing is new.
void LlvmWriter::attach(const Clause& clause, Address target) {
  if (!directive_.maps()) return;
  const bool is_forced = has(clause.type, MapType::attach) && directive_.is_openacc();
  out_.add({.base = clause.pointer_storage.begin,
            .begin = target,
            .bytes = pointer_bytes,
            .type = MapType::attach | flag_if(is_forced, MapType::always),
            .name = clause.item->name,
            .pointer = clause.pointer});
}

}  // namespace tofrom::lowering
