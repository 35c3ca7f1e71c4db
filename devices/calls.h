#pragma once

#include <cstdint>

namespace tofrom::devices {

/// How often a replay called its device.
struct Calls {
  std::uint64_t allocations = 0;
  std::uint64_t pins = 0;
  /// And fills.
  std::uint64_t copies = 0;
  std::uint64_t launches = 0;
  /// Waits of one stream for another.
  std::uint64_t events = 0;
  /// Waits of the host.
  std::uint64_t waits = 0;
};

}  // namespace tofrom::devices
