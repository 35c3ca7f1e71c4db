#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "replay/diff/alignment.h"
#include "replay/diff/profile.h"

namespace tofrom::diff {

/// A Difference, with what it takes to look for its cause.
struct Finding {
  Difference difference;
  /// Where it is in A, if A has the line.
  std::optional<Place> place;
  Step step;
  std::string key;
  /// A hash of what B does.
  std::uint64_t fingerprint = 0;
  /// Its first event, as A would number it.
  double position = 0;
  /// The programs ask for different things of this variable or line.
  bool is_edited = false;
  /// If that is all the cause, the result is taken to be as it was.
  bool edit_only_costs = false;
  /// The real runtimes differ in how often they depart from the model at this line.
  bool has_departure = false;
};

/// How two profiles came about.
struct Terms {
  /// They are of one trace, and so of one order of calls.
  bool is_one_trace = false;
  /// `under llvm-22`
  std::array<std::string, 2> where;
  /// One side was followed only as far as the other got.
  bool is_cut_short = false;
};

/// Earliest first.
std::vector<Finding> compare_lines(const std::array<const Profile*, 2>& profiles,
                                   const std::vector<LinePair>& lines, const Terms& terms,
                                   Notes& notes);

/// `'a'`, or words for an item with no name.
std::string quoted_variable(const std::string& name);

}  // namespace tofrom::diff
