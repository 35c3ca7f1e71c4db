// Which clauses GCC 12 keeps, in what order, and under which of its kinds.
#include <algorithm>

#include "traces/lowering/clauses.h"

namespace tofrom::lowering {
namespace {

enum class Rank { implicit, moves, stays };

Clauses last_group(Clauses clauses) {
  std::size_t size = 1;
  while (size < clauses.size() &&
         clauses[clauses.size() - size - 1].variable == clauses.back().variable) {
    ++size;
  }
  return clauses.last(size);
}

Rank rank_of(const Directive& directive, Clauses variable) {
  if (directive.is_openacc()) return Rank::moves;
  Rank rank = Rank::implicit;
  for (const Clause& clause : variable) {
    if (has(clause.type, MapType::implicit) || !clause.is_data()) continue;
    if (has(clause.type, motion)) return Rank::moves;
    rank = Rank::stays;
  }
  return rank;
}

/// GCC leaves out a variable that the kernel does not use, unless it is mapped by a section or
/// with `always`. Clang maps it, and does not pass it.
bool is_dropped(const Directive& directive, Clauses variable) {
  return directive.is(EventKind::kernel) && directive.is_compiled &&
         std::ranges::all_of(variable, [](auto& clause) {
           return !clause.is_used && clause.via == Via::none && clause.spelling.root != 0 &&
                  !has(clause.type, MapType::always) &&
                  (clause.is_member || !clause.spelling.ends_in_subscripts);
         });
}

void merge_repeats(Directive& directive) {
  std::vector<Clause>& clauses = directive.clauses;
  if (directive.is(EventKind::update)) return;
  std::size_t kept = 0;
  for (const Clause& clause : clauses) {
    Clause* last = kept != 0 ? &clauses[kept - 1] : nullptr;
    if (last != nullptr && last->variable == clause.variable && last->range == clause.range &&
        last->pointer_storage == clause.pointer_storage && clause.is_data() &&
        without(last->type, motion) == without(clause.type, motion)) {
      last->type |= clause.type;
      last->is_used |= clause.is_used;
    } else if (&clauses[kept++] != &clause) {
      clauses[kept - 1] = clause;
    }
  }
  clauses.resize(kept);
}

}  // namespace

// The C front ends reverse the clauses. Then OpenMP's implicit ones go first, and those that move
// nothing last.
void for_each_gcc_variable(Directive& directive, absl::FunctionRef<void(Clauses)> visit) {
  merge_repeats(directive);
  for (const Rank rank : {Rank::implicit, Rank::moves, Rank::stays}) {
    for (Clauses rest = directive.clauses; !rest.empty();) {
      const Clauses variable = directive.is_fortran ? first_group(rest, false) : last_group(rest);
      rest = directive.is_fortran ? rest.subspan(variable.size())
                                  : rest.first(rest.size() - variable.size());
      if (rank_of(directive, variable) == rank && !is_dropped(directive, variable)) visit(variable);
    }
  }
}

MapType gcc_type_of(Directive& directive, const Clause& clause) {
  using enum MapType;
  MapType type = only(clause.type, motion | always | delete_ | present | implicit);
  if (has(clause.type, zero)) {
    directive.report(clause, "GCC has no zero modifier up to release 14, so it is dropped");
  }
  if (!directive.is_openacc() && has(clause.type, hold)) {
    directive.report(clause, "GCC has no ompx_hold, so the modifier is dropped");
  }
  if (!directive.is_openacc() && has(type, present)) {
    directive.report(clause, "the present modifier needs GCC 14, and is passed as that does");
  }
  if (directive.is(EventKind::update)) return only(type, motion | present);
  if (!directive.maps()) {
    if (directive.is_openacc()) return only(type, from | delete_);
    if (clause.range.bytes == 0 || !has(type, from)) return only(type, delete_);
    return only(type, from | always);
  }
  if (has(clause.type, if_present)) return if_present;
  if (!directive.is(EventKind::kernel) && !directive.is_region) type = without(type, from);
  if (clause.range.bytes == 0) {
    return clause.via == Via::descriptor ? only(type, motion) | empty_object : none;
  }
  if (has(type, always) && has(type, motion)) return only(type, motion | always | present);
  if (has(type, present)) return present;
  return only(
      type, motion | flag_if(directive.is(EventKind::kernel) && !directive.is_openacc(), implicit));
}

}  // namespace tofrom::lowering
