#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "replay/device/device_replay.h"
#include "replay/replay.h"

namespace tofrom {

struct SummaryStyle {
  /// Rows of the table by line and variable; 0 for all.
  std::size_t top = 20;
  bool colour = false;
};

/// For a terminal. The verdict comes last, where it stays in view.
std::string summary_text(const ReplayResult& result, const Symbols& symbols, SummaryStyle style);

/// Its first `top` rows, or with 0 all.
std::string assumption_table(std::span<const Assumption> all, std::size_t top);

/// What follows that, after a replay on a device.
std::string device_text(const DeviceResult& result, const Symbols& symbols, SummaryStyle style);

/// One JSON object, as docs/replay.md describes it. The last two are included if they are not null.
std::string summary_json(const ReplayResult& result, const Symbols& symbols,
                         const std::vector<Mapping>* table, const DeviceResult* device = nullptr);

}  // namespace tofrom
