#pragma once

#include <array>
#include <vector>

#include "replay/diff/finding.h"
#include "replay/diff/profiler.h"

namespace tofrom::diff {

struct Contrast {
  /// Earliest first.
  std::vector<Finding> findings;
  std::array<Totals, 2> totals;
  std::array<std::uint64_t, 2> peak_bytes{};
  Notes notes;
};

/// Compares the `profiles` of two `sides`. Where a process ends early on one side, the other is
/// replayed again up to there, since all that it does later would differ for that reason alone.
Contrast contrast(const std::array<const Side*, 2>& sides, Profiles profiles, Terms terms);

/// Fills in the cause of each finding. It knows nothing of what rules mean: it replays A's calls
/// with some of B's rules, and sees which are needed to make the same difference.
void find_causes(std::vector<Finding>& findings, const std::array<const Side*, 2>& sides,
                 const Profiles& profiles, const Sample& sample, const Terms& terms);

}  // namespace tofrom::diff
