// Compares what two calls did for one variable, in one respect at a time.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <span>
#include <string>

#include "replay/diff/finding.h"

namespace tofrom::diff {

/// One question about an Outcome. The answer 0 stands for nothing to remark on.
struct Question {
  Aspect aspect;
  Severity severity;
  Fact facts;
};

/// Worst first.
std::span<const Question> questions();

struct Divergence {
  /// Its message is a predicate for the variable. It has no place or reasons yet.
  Difference difference;
  std::array<Reason, 2> reasons{};
  /// One side does it where the other does not at all, rather than in another way.
  bool is_one_sided = false;
  std::uint64_t fingerprint = 0;
};

std::optional<Divergence> divergence_of(const CellPair& pair, const Question& question,
                                        const Terms& terms);

}  // namespace tofrom::diff
