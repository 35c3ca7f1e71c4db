#pragma once

#include <array>
#include <vector>

#include "replay/diff/contrast.h"

namespace tofrom::diff {

/// Fills in the cause of each finding. It knows nothing of what rules mean: it replays A's calls
/// with some of B's rules, and sees which are needed to make the same difference.
void find_causes(std::vector<Finding>& findings, const std::array<const Side*, 2>& sides,
                 const std::array<const Profile*, 2>& profiles, const Sample& sample,
                 const Terms& terms);

}  // namespace tofrom::diff
