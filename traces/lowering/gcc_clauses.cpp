// Which clauses GCC keeps, in what order, and under which of its kinds.
#include "traces/lowering/gcc_writer.h"

namespace tofrom::lowering {
namespace {

bool is_part(const Clause& clause) {
  return clause.is_member || clause.is_behind_member() || clause.via == Via::element;
}

// OpenACC's data construct makes GCC take `copy` for an array, and look a pointer up.
void take_as_visible(Clause& clause) {
  if (!has(clause.facts, Fact::visible) || !clause.is_data()) return;
  if (clause.spelling.has_member) {
    clause.via = Via::none;
  } else if (clause.via == Via::variable) {
    clause.range = {clause.pointer, 0};
    clause.type = MapType::implicit;
    clause.via = Via::none;
  } else {
    clause.type = without(clause.type, MapType::present | MapType::if_present) | motion;
  }
}

}  // namespace

bool GccWriter::is_dropped(const Clause& clause, Clauses variable) {
  if (is_gcc(directive_.from)) {
    if (clause.is_implied())
      return is_newer_ && !clause.spelling.is_this &&
             std::ranges::any_of(variable, [](const Clause& each) {
               return is_part(each) && each.spelling.depth == 0;
             });
  } else if (!has(clause.type, MapType::always | MapType::returns_address) && clause.is_data()) {
    // Only a section is sure to stay. Clang maps what a kernel does not use, and does not pass it.
    const bool is_whole = !clause.spelling.ends_in_subscripts && clause.spelling.root != 0;
    if (is_whole && !clause.spelling.has_member && (is_openacc_ || !is_update_) &&
        clause.via == Via::none && directive_.known.declared.contains(clause.range.begin)) {
      return true;
    }
    const bool knows_uses =
        is_kernel_ && !is_openacc_ && (directive_.is_compiled || directive_.is_scenario);
    if (knows_uses && (is_whole || clause.is_member) &&
        (clause.via == Via::none || (directive_.is_scenario && clause.via == Via::link)) &&
        std::ranges::none_of(variable, &Clause::is_used)) {
      return true;
    }
  }
  if (variable.size() == 1) return false;
  if (clause.is_implied() && !clause.spelling.is_this) {
    return std::ranges::any_of(variable,
                               [&](const Clause& each) {
                                 return each.via == Via::element
                                            ? clause.range.bytes != 0 || !is_newer_
                                            : is_newer_ && is_part(each) &&
                                                  (each.spelling.depth == 0 || !each.notes.empty());
                               }) ||
           (clause.range.bytes != 0 && !needs_whole(variable));
  }
  if (!clause.is_member || clause.spelling.is_this) return false;
  if (has(clause.type, MapType::implicit)) return false;
  const Clause* whole = first_of(variable, [&](const Clause& other) {
    return is_newer_ && !other.is_implied() && other.is_data() &&
           other.range.bytes > clause.range.bytes && other.range.holds(clause.range.begin) &&
           (!is_update_ || is_openacc_);
  });
  if (whole == nullptr) return false;
  if (has_all(whole->type, only(clause.type, motion))) return true;
  directive_.report(
      clause,
      "this GCC refuses a member that moves where its structure does not, so both are kept");
  return false;
}

void GccWriter::keep_clauses() {
  std::vector<Clause>& kept = directive_.scratch;
  kept.clear();
  for_each_run(std::span(directive_.clauses), same_variable, [&](std::span<Clause> variable) {
    const Clause* implied = first_of(variable, &Clause::is_implied);
    for (Clause& clause : variable) {
      take_as_visible(clause);
      // GCC 12 does not say where the structure of a member pointer starts.
      if (implied != nullptr && is_part(clause) && clause.structure == Address::null &&
          clause.spelling.depth == 0)
        clause.structure = implied->range.begin;
    }
    for (const Clause& clause : variable) {
      if (is_dropped(clause, variable)) continue;
      const bool may_repeat =
          is_update_ || (is_newer_ && !is_kernel_ && !is_openacc_ && clause.spelling.is_section);
      Clause* last = kept.empty() || may_repeat ? nullptr : &kept.back();
      if (last != nullptr && last->variable == clause.variable && last->range == clause.range &&
          last->pointer_storage == clause.pointer_storage && clause.is_data() &&
          without(last->type, motion) == without(clause.type, motion)) {
        if (last->type != clause.type && !is_gcc(directive_.from) &&
            (!is_openacc_ || directive_.is_scenario))
          directive_.report(clause,
                            "GCC refuses two clauses on one list item, so they are made one");
        last->type |= clause.type;
        last->is_used |= clause.is_used;
      } else {
        kept.push_back(clause);
      }
    }
  });
  directive_.clauses.swap(kept);
}

// OpenMP's implicit clauses go first, and those that move nothing last.
void GccWriter::plan(std::span<Clause> variable) {
  using Rank = Step::Rank;
  const auto any = [&](MapType types) {
    return std::ranges::any_of(variable, [&](const Clause& clause) {
      return !has(clause.type, MapType::implicit) &&
             (has(clause.type, types) || (types == motion && !clause.is_data()));
    });
  };
  Rank rank = is_openacc_ || is_gcc(directive_.from) || any(motion) ? Rank::moves : Rank::stays;
  if (!is_openacc_ && !is_gcc(directive_.from) && maps_ && any(MapType::present) &&
      !any(MapType::always))
    rank = Rank::present;
  if ((needs_whole(variable) || needs_target(variable)) &&
      std::ranges::none_of(variable, &Clause::is_implied)) {
    steps_.push_back({is_openacc_ ? Rank::implicit_last : Rank::implicit,
                      0,
                      steps_.size(),
                      Step::Kind::whole,
                      nullptr,
                      {},
                      variable});
  }
  for_each_run(variable, same_structure,
               [&](std::span<Clause> structure) { plan_structure(structure, variable, rank); });
}

// The C front ends reverse the clauses. Implicit ones come by their variables, the latest first.
void GccWriter::plan_structure(std::span<Clause> structure, Clauses variable, Step::Rank rank) {
  const bool keeps_order = directive_.is_fortran || is_gcc(directive_.from);
  const auto add_step = [&](Step::Kind kind, const Clause& clause, std::int64_t turn) {
    const Clause& leader =
        clause.is_capture() || clause.item->name == NameId::none ? variable.front() : clause;
    Step step{rank, turn, steps_.size(), kind, &clause, structure, variable};
    if (has(leader.type, MapType::implicit) && !is_gcc(directive_.from) &&
        kind == Step::Kind::clause) {
      step.rank = is_openacc_ ? Step::Rank::implicit_last : Step::Rank::implicit;
      step.turn =
          -directive_.spellings.seniority(variable.front().item->name, directive_.is_fortran);
    }
    steps_.push_back(step);
  };
  std::optional<std::int64_t> members_turn;
  for (Clause& clause : structure) {
    // Flang lists an element on the way to a component after others that lie in it.
    const bool leads =
        clause.is_capture() || (clause.via == Via::descriptor && !clause.spelling.has_member);
    const std::int64_t place = leads ? variable.front().place : clause.place;
    clause.turn = keeps_order ? place : -place;
  }
  for (Clause& clause : structure) {
    if (!clause.is_member && !clause.is_behind_member())
      add_step(Step::Kind::clause, clause, clause.turn);
    if (is_update_ || !member_for(clause, variable)) continue;
    const std::int64_t turn = turn_after_holder(clause, variable, clause.turn);
    members_turn = std::min(members_turn.value_or(turn), turn);
  }
  if (members_turn) add_step(Step::Kind::members, structure.front(), *members_turn);
  for (Clause& clause : structure) {
    if (clause.is_member) clause.turn = members_turn.value_or(clause.turn);
  }
  for (Clause& clause : structure) {
    if (clause.is_member && is_update_) add_step(Step::Kind::clause, clause, clause.turn);
    if (!clause.is_behind_member()) continue;
    clause.turn = members_turn && member_for(clause, variable)
                      ? *members_turn
                      : turn_after_holder(clause, variable, clause.turn);
    add_step(Step::Kind::clause, clause, clause.turn);
  }
}

// A pointer is attached in vain, or in OpenACC fatally, if its structure comes later in the list.
std::int64_t GccWriter::turn_after_holder(const Clause& clause, Clauses variable,
                                          std::int64_t turn) {
  const Address inside = clause.is_member ? clause.range.begin : clause.pointer_storage.begin;
  const Clause* holder = first_near(variable, clause, [&](const Clause& other) {
    return &other != &clause && other.is_data() && !other.is_implied() && other.range.holds(inside);
  });
  if (holder == nullptr || is_update_) return turn;
  const Spelling& spelling = clause.spelling;
  const bool reorders = is_openacc_
                            ? !is_newer_ && !spelling.is_behind_pointer && !spelling.is_in_element
                            : is_newer_ || !spelling.is_in_element;
  if (!reorders && directive_.is_scenario) return turn;
  if (!reorders && !is_kernel_ && !directive_.is_fortran && directive_.maps()) {
    directive_.report(
        clause,
        "this GCC attaches the pointer only if it is written before its structure, as "
        "it is taken to be");
  }
  return std::max(turn, holder->turn);
}

MapType GccWriter::type_of(const Clause& clause) {
  using enum MapType;
  MapType type = only(clause.type, motion | always | delete_ | present | implicit);
  if (is_gcc(directive_.from) && has(clause.type, if_present)) return if_present;
  if (has(clause.type, zero))
    directive_.report(clause, "GCC has no zero modifier, so it is dropped");
  if (!is_openacc_ && has(clause.type, hold))
    directive_.report(clause, "GCC has no ompx_hold, so the modifier is dropped");
  if (!is_openacc_ && !is_newer_ && has(type, present))
    directive_.report(clause, "the present modifier needs GCC 14, and is passed as that does");
  if (is_openacc_ && clause.range.bytes == 0 && !directive_.is_fortran) return only(type, delete_);
  if (is_update_) return only(type, motion | present);
  if (!maps_ && !is_openacc_ && is_newer_ && has_all(type, present | from) && !has(type, always))
    directive_.report(
        clause, "this GCC passes present in a way that its runtime refuses here, so it is dropped");
  if (!maps_) {
    if (is_openacc_) return only(type, from | delete_);
    if (clause.range.bytes == 0 || !has(type, from)) return only(type, delete_);
    return only(type, from | always);
  }
  if (has(clause.type, if_present)) return if_present;
  if (!is_kernel_ && !directive_.is_region) type = without(type, from);
  if (clause.range.bytes == 0)
    return clause.via == Via::descriptor ? only(type, motion) | empty_object : none;
  if (has(type, always) && has(type, motion)) return only(type, motion | always | present);
  if (has(type, present)) return present;
  return only(type, motion | flag_if(is_kernel_ && !is_openacc_, implicit));
}

}  // namespace tofrom::lowering
