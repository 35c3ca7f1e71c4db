// What the recorder knows about the offload runtime in this process.
#pragma once

#include <atomic>
#include <cstdint>

#include "engine/event.h"

namespace tofrom::recorder {

struct Runtime {
  /// Also the number that stands for the host.
  std::atomic<std::int32_t> device_count{0};
  int (*default_device)() = nullptr;
  /// The runtime tells our OMPT tool about its devices. Older ones do not.
  bool reports_devices = false;
  bool has_gpu = false;
  /// Operations and results go in the log.
  bool records_truth = false;

  std::int32_t device_named(std::int64_t number) const {
    if (number == device_count.load(std::memory_order_relaxed)) return host_device;
    return static_cast<std::int32_t>(number);
  }
};
inline constinit Runtime runtime;

}  // namespace tofrom::recorder
