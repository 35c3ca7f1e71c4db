// Finds the faults and the waste in a trace. docs/findings.md says what each rests on.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "replay/check/finding.h"
#include "replay/check/watch.h"

namespace tofrom::check {

/// Why finding no error would prove little. A later one outweighs an earlier.
enum class Shortfall : std::uint8_t { none, no_calls, run_failed, no_device };

inline constexpr const char* calls_only_note =
    "only the calls were checked; 'tofrom check -- PROGRAM' or 'record --contents' also shows "
    "stale, unset and dropped data, freed host memory, host pointers on the device, and copies "
    "of unchanged bytes";

struct Checked {
  /// In their `order`.
  std::vector<Finding> findings;
  /// How many a suppression file took out.
  std::uint64_t suppressed = 0;
  /// The rule set's name; empty if the trace has no process.
  std::string runtime;
  std::uint64_t calls = 0;
  /// The least that any process with a mapping call has.
  Contents contents = Contents::none;
  bool is_complete = true;
  /// Of any process. For the whole, see `why_inconclusive`.
  Shortfall shortfall = Shortfall::none;
  /// The first, which tells where the sources are and how old.
  Process process;
  /// What the user should know about how far the check could see.
  Notes notes;
  Coverage job;

  std::uint64_t count(Severity severity) const;
  /// None if there is an error, which is a verdict however little was seen.
  Shortfall why_inconclusive() const;
};

Checked check(TraceReader& trace, const RuleChoice& rules, const Options& options = {});

}  // namespace tofrom::check
