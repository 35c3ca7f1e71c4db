#pragma once

#include <cstddef>
#include <map>
#include <string>
#include <vector>

#include "replay/device/device_replay.h"
#include "replay/ranks/tally.h"
#include "replay/replay.h"

namespace tofrom {

struct SummaryStyle {
  /// Rows of the table by line and variable; 0 for all.
  std::size_t top = 20;
  bool colour = false;
};

/// How the result of a job falls to its ranks. Empty for any other trace.
struct RankSummary {
  Coverage job;
  ranks::Tally moved_bytes;
  ranks::Tally calls;
  ranks::Tally peak_bytes;
  /// With the bytes that each moved.
  std::map<Breakdown::Row::Place, ranks::Tally> lines;
  RankSet aborted;
  RankSet undefined;
  RankSet mismatched;

  ranks::Tally of(const Breakdown::Row& row) const {
    const auto line = lines.find(row.place());
    return line != lines.end() ? line->second : ranks::Tally();
  }
};

/// For a terminal. The verdict comes last, where it stays in view.
std::string summary_text(const ReplayResult& result, const Symbols& symbols, SummaryStyle style,
                         const RankSummary& by_rank = {});

/// Its first `top` rows, or with 0 all.
std::string assumption_table(std::span<const Assumption> all, std::size_t top);

/// What follows that, after a replay on a device.
std::string device_text(const DeviceResult& result, const Symbols& symbols, SummaryStyle style);

/// One JSON object, as docs/replay.md describes it. The table and the device may be null.
std::string summary_json(const ReplayResult& result, const Symbols& symbols,
                         const std::vector<Mapping>* table, const DeviceResult* device = nullptr,
                         const RankSummary& by_rank = {});

}  // namespace tofrom
