#pragma once

#include "replay/replay.h"
#include "test/support/unit_traces.h"

namespace tofrom::unit {

/// The replay of a text trace, given without its header line.
struct Replayed {
  explicit Replayed(const std::string& lines)
      : file("tofrom trace 1\n" + lines),
        trace(file.path()),
        result(replay(trace, RuleChoice(""))) {}

  ScratchFile file;
  TraceReader trace;
  ReplayResult result;
};

}  // namespace tofrom::unit
