// Decides whether a comparison should fail a build.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "replay/diff/comparison.h"

namespace tofrom {

/// By default any difference fails.
struct Gate {
  /// Differences of cost and state pass while no total grows by more than this many percent.
  std::optional<double> tolerance;
  /// They pass whatever the totals.
  bool fails_only_on_results = false;
  /// With either of those, risks pass as costs do.
  bool allows_risks = false;
};

/// One of the totals that a tolerance is for.
struct Measure {
  std::string_view name;
  bool is_bytes = false;
  std::array<std::uint64_t, 2> values{};

  bool exceeds(double percent) const {
    return static_cast<double>(values[1]) * 100 > static_cast<double>(values[0]) * (100 + percent);
  }
};

std::vector<Measure> measures_of(const Comparison& comparison);

/// The mildest severity that fails.
Severity failing_severity(const Comparison& comparison, const Gate& gate);

/// One trace or pair of traces, of perhaps a folder's.
struct DiffCase {
  /// Empty if it is the only one.
  std::string name;
  std::optional<Comparison> comparison;
  /// Why there is no comparison.
  std::string problem;
  /// A trace could not be read, as opposed to being missing on one side.
  bool is_unreadable = false;

  bool is_same() const { return comparison && comparison->differences.empty(); }
  bool passes(const Gate& gate) const;
};

}  // namespace tofrom
