#pragma once

#include <cstdint>
#include <functional>

#include "replay/diff/diff.h"
#include "replay/diff/profile.h"
#include "replay/replay.h"

namespace tofrom::diff {

/// How one side of a diff is replayed.
struct Side {
  const TraceInput* trace = nullptr;
  const RuleChoice* rules = nullptr;
  bool translates = false;
  Lowering assumed_lowering = Lowering::clang_22;
  bool follows_truth = false;
  std::function<void(const Process&, ChosenRules&)> adjust_rules{};
  std::uint64_t last_event = UINT64_MAX;
  std::function<void(double)> on_progress{};
  /// If either side is an import, what the logs lack.
  std::optional<Gap> log_gaps{};
  /// Cray's and NVIDIA's logs put the end of a region on its last line, and a recording on its
  /// first. So each end counts as a line of its own, and is paired by what it does.
  bool parts_ends = false;
};

/// The start of a trace's first process, then the first few visits to each later line. It most
/// often shows the same differences as the whole.
struct Sample {
  static constexpr std::uint64_t leading_events = 2048;
  static constexpr std::uint64_t visits = 16;
  /// Of one mapper.
  static constexpr std::ptrdiff_t components = 4096;

  MemoryTrace trace;
  /// Has the trace's symbols.
  std::unique_ptr<TraceReader> reader;
  bool is_whole = true;
};

/// A process counts up to its first abort, or its limit. `processes` says how many the trace has,
/// if that is known. `sample` is filled if it is not null.
Profile profile_of(const Side& side, const Limits& limits = {}, std::uint64_t processes = 0,
                   Sample* sample = nullptr);

}  // namespace tofrom::diff
