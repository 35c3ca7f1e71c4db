// Clang up to 21 maps each pointer on the way to a list item together with its target, under one
// parent. The functions that Clang 22 makes of mappers still do. Observed of Clang 14 and 19.
#include "traces/lowering/llvm_writer.h"

namespace tofrom::lowering {
namespace {

/// The pointers on the way that are not the variable itself, if a scenario gave them.
std::span<const Item> chain_of(const Clause& clause) {
  return clause.route().subspan(clause.starts_at_pointer() ? 1 : 0);
}

/// What the clause takes of the outermost structure, or nothing.
Range part_of(const Clause& clause, Range range) {
  if (const std::span<const Item> chain = chain_of(clause); !chain.empty())
    return has(facts_of(chain.front()), Fact::in_structure) ? chain.front().range() : Range{};
  if (clause.is_member) return range;
  const bool is_in_member = clause.via == Via::element && clause.spelling.has_member;
  return clause.is_behind_member() || is_in_member ? clause.pointer_storage : Range{};
}

}  // namespace

void LlvmWriter::as_older_clang(std::span<Clause> variable) {
  // Any clause on a variable stands for it, and maps its own pointer.
  const bool is_named = std::ranges::any_of(variable, [](const Clause& clause) {
    return clause.is_data() && !has(clause.type, MapType::implicit);
  });
  std::vector<Clause>& all = directive_.scratch;
  all.clear();
  for (const Clause& clause : variable) {
    const bool is_needless =
        (is_named && clause.is_implied() &&
         (!clause.spelling.is_this || clause.range.bytes == 0)) ||
        (has(clause.type, MapType::implicit) &&
         std::ranges::any_of(variable, [&](const Clause& other) {
           return other.via != Via::none && other.pointer_storage == clause.range;
         }));
    if (is_needless) continue;
    Clause& kept = all.emplace_back(clause);
    // Only the item that another compiler adds says where the pointer's structure starts.
    const Clause* holder =
        kept.structure != Address::null || !kept.is_behind_member()
            ? nullptr
            : first_of(variable, [&](const Clause& other) {
                return has(other.type, MapType::implicit) && other.holds_pointer_of(clause);
              });
    if (holder != nullptr) kept.structure = holder->base;
    if (directive_.is_scenario) kept.spelling.holder = kept.spelling.depth = 0;
  }
  const bool is_passed = directive_.is(EventKind::kernel) && is_argument(variable);
  sort_by(all, [&](const Clause& clause) {
    return std::tuple(clause.spelling.depth, clause.spelling.holder,
                      !is_passed && clause.spelling.has_member, rank_of(clause));
  });
  for_each_run(Clauses(all), same_structure,
               [&](Clauses structure) { write_structure(structure); });
}

void LlvmWriter::write_structure(Clauses structure) {
  MemberSpan span;
  Address base{};
  std::size_t parts = 0;
  bool needs_parent = false;
  for (const Clause& clause : structure) {
    const Range part = part_of(clause, range_of(clause));
    if (part == Range{}) continue;
    const std::span<const Item> chain = chain_of(clause);
    span.add(chain.empty() || clause.spelling.is_nested() ? clause : Clause{}, part);
    if (is_divided(clause, structure)) span.settle(clause.range);
    if (clause.structure != Address::null)
      base = chain.empty() ? clause.structure : chain.front().base;
    needs_parent |= ++parts > 1 || part != range_of(clause) || clause.spelling.is_open_section;
  }
  const Clause* whole = first_of(structure, [&](const Clause& clause) {
    return parts != 0 && part_of(clause, clause.range) == Range{} && clause.is_data() &&
           clause.range.holds(span.range(true).begin);
  });
  if (whole != nullptr) {
    span.settle(covering(whole->range, span.range(true)));
    base = whole->base;
  }
  const auto is_part = [&](const Clause& clause) {
    return &clause == whole || part_of(clause, clause.range) != Range{};
  };
  for (const Clause& clause : structure) {
    if (!is_part(clause)) write_pointed_at(clause, 0);
  }
  const std::uint32_t parent =
      needs_parent || whole != nullptr ? add_parent(structure, base, span.range(false)) : 0;
  for (const Clause& clause : structure) {
    if (is_divided(clause, structure)) add_pieces(clause, structure, parent);
  }
  for (const Clause& clause : structure) {
    if (!is_part(clause) || is_divided(clause, structure)) continue;
    &clause == whole ? void(add(clause, parent)) : write_pointed_at(clause, parent);
  }
}

void LlvmWriter::write_pointed_at(const Clause& clause, std::uint32_t parent) {
  if (const std::span<const Item> chain = chain_of(clause); !chain.empty() && clause.is_data())
    return write_chain(clause, chain, parent);
  if (clause.spelling.depth != 0 && clause.via != Via::none) {
    directive_.report(clause,
                      "the older Clang maps every pointer on the way here, and only the last is "
                      "known");
  }
  // A pointer variable is mapped only if it is global. Stacks lie at the top of memory.
  constexpr Address lowest_stack{0x7000'0000'0000};
  const Address storage = clause.pointer_storage.begin;
  const bool is_global = has(clause.facts, Fact::global) ||
                         directive_.known.declared.contains(storage) ||
                         (directive_.is_compiled && storage < lowest_stack);
  if (clause.is_member || clause.via == Via::none || clause.via == Via::link ||
      (clause.via == Via::variable && !is_global)) {
    if (!has(clause.type, MapType::attach)) add(clause, parent);
    return;
  }
  const Item pointer{.base = clause.structure != Address::null ? clause.structure : storage,
                     .begin = storage,
                     .bytes = pointer_bytes,
                     .pointer = clause.pointer};
  write_chain(clause, {&pointer, 1}, parent);
}

// Only the first step is a member of the parent.
void LlvmWriter::write_chain(const Clause& clause, std::span<const Item> chain,
                             std::uint32_t parent) {
  const bool is_element = chain.size() == 1 && !clause.is_member
                              ? clause.via == Via::element
                              : !has(facts_of(chain.front()), Fact::in_structure);
  if (is_element || (chain.size() == 1 && clause.via == Via::member && clause.spelling.is_nested()))
    add_part(clause, chain.front().base, chain.front().range(),
             only(clause.type, motion | MapType::delete_), parent);
  for (std::size_t i = 0; i < chain.size(); ++i) {
    Item& item = i + 1 == chain.size() ? add(clause, parent)
                                       : add_part(clause, {}, chain[i + 1].range(), {}, parent);
    point(item, chain[i].begin, chain[i].pointer);
    parent = 0;
  }
}

}  // namespace tofrom::lowering
