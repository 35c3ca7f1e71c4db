#include "replay/fuzz/coverage.h"

#include "replay/fuzz/generator.h"

namespace tofrom::fuzz {

bool can_matter(const RuleDescription& rule, const Rules& rules, bool has_openacc) {
  return rule.applies_to(rules) && (has_openacc || !rule.key.starts_with("openacc."));
}

Coverage::Coverage(const Rules& rules, bool has_openacc) {
  for (const RuleDescription& rule : rule_descriptions()) {
    if (!can_matter(rule, rules, has_openacc)) continue;
    const auto add_mutant = [&](std::uint64_t value) {
      Rules changed = rules;
      rule.set(changed, value);
      if (changed != rules) mutants.push_back({&rule, value, value_of(rule, changed)});
    };
    constexpr std::uint64_t some_bytes = 4096;
    if (rule.words.empty()) add_mutant(rule.get(rules) != 0 ? rule.get(rules) / 2 : some_bytes);
    for (std::size_t value = 0; value < rule.words.size(); ++value) add_mutant(value);
  }
}

void Coverage::refute_with(const MemoryTrace& real, const rerun::Sightings& sightings,
                           const Rules& rules, const Judgement& usual, Turn turn) {
  for (std::size_t i = turn.case_number % turn.interval; i < mutants.size(); i += turn.interval) {
    Mutant& mutant = mutants[i];
    if (mutant.is_refuted || mutant.rule->get(rules) == mutant.value) continue;
    Rules changed = rules;
    mutant.rule->set(changed, mutant.value);
    const Judgement other = judge(real, case_symbols(), changed, sightings);
    mutant.is_refuted = other.disagreement.has_value() ||
                        other.verification.mispredicted > usual.verification.mispredicted;
  }
}

void Coverage::add(const Coverage& other) {
  for (std::size_t i = 0; i < mutants.size(); ++i)
    mutants[i].is_refuted = mutants[i].is_refuted || other.mutants[i].is_refuted;
  reasons |= other.reasons;
}

}  // namespace tofrom::fuzz
