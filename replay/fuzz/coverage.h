#pragma once

#include <bitset>
#include <cstdint>
#include <string>
#include <vector>

#include "replay/verify/disagreement.h"

namespace tofrom::fuzz {

/// A rule with another value. It is refuted by a case on which the runtime agrees with the true
/// value and not with this one, which shows that the cases reach the rule.
struct Mutant {
  const RuleDescription* rule = nullptr;
  std::uint64_t value = 0;
  /// As in an INI file.
  std::string value_word;
  bool is_refuted = false;
};

/// Whether `rule` can matter with the strategies of `rules`, in the calls that their runtime takes.
bool can_matter(const RuleDescription& rule, const Rules& rules, bool has_openacc);

/// What a run has reached of the model.
class Coverage {
 public:
  /// For the rules that can matter.
  Coverage(const Rules& rules, bool has_openacc);

  /// Each mutant is tried on one case in `interval`.
  struct Turn {
    std::uint64_t case_number;
    std::uint64_t interval;
  };

  /// Tries mutants that are left on a case that `rules` got right, with `usual` as the result.
  void refute_with(const MemoryTrace& real, const rerun::Sightings& sightings, const Rules& rules,
                   const Judgement& usual, Turn turn);
  void add(const Coverage& other);

  /// Those of each rule are together.
  std::vector<Mutant> mutants;
  /// By Reason.
  std::bitset<256> reasons;
};

}  // namespace tofrom::fuzz
