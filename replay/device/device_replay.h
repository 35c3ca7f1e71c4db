#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "devices/calls.h"
#include "devices/contents.h"
#include "devices/device.h"
#include "devices/tuning.h"
#include "replay/replay.h"

namespace tofrom {

struct DeviceOptions {
  /// The trace's device `d` is the card at `d`, counting round and round.
  std::vector<int> cards{0};
  Tuning tuning{};
  bool checks_contents = true;
  /// As in ReplayOptions.
  bool translates = false;
  std::function<void(double)> on_progress{};
};

/// Copies that the tuned path completed later than the runtime would have. The result holds only if
/// the host left the variable alone from one directive to the other.
struct Assumption {
  SiteId from{};
  SiteId until{};
  NameId name{};
  /// Then the host may read, and must only not write.
  bool is_upload = false;
  std::uint64_t copies = 0;
};

struct DeviceResult {
  /// The cards that were used, each once.
  std::vector<std::pair<int, devices::Card>> cards;
  Tuning tuning{};
  /// Of a run that checks nothing, as are `calls` and `assumptions`.
  double seconds = 0;
  devices::Calls calls;
  /// Most copies first.
  std::vector<Assumption> assumptions;
  std::optional<devices::Contents> contents;
  Notes notes;

  bool has_wrong_bytes() const { return contents && contents->wrong_bytes != 0; }
};

/// Replays every process of `trace` on a device: once to check contents, and once to be timed.
/// Throws Error, before it allocates anything, if the host is too small; and Unavailable, naming
/// the event, if the device fails.
DeviceResult replay_on_device(TraceReader& trace, const RuleChoice& rules, devices::Device& device,
                              const DeviceOptions& options);

}  // namespace tofrom
