#pragma once

#include <array>
#include <vector>

#include "replay/diff/profile.h"

namespace tofrom::diff {

using PlacedLine = std::pair<const Place, Line>;

/// By side; null for a side that lacks the line.
using LinePair = std::array<const PlacedLine*, 2>;

/// Pairs each line with the one that has its place, for two replays of one trace.
std::vector<LinePair> align_by_place(const Profile& a, const Profile& b);

/// Pairs lines by their calls and variables, in the order of their files. So the sources may have
/// been moved, renamed, or edited between the lines.
std::vector<LinePair> align_by_content(const Profile& a, const Profile& b);

}  // namespace tofrom::diff
