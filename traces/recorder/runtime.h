// What the recorder knows about the offload runtime in this process.
#pragma once

#include <strings.h>

#include <atomic>
#include <cstdint>
#include <cstdlib>

#include "engine/event.h"

namespace tofrom::recorder {

/// Which calls on one device must not overlap.
enum class Turns : std::uint8_t {
  /// Those whose items meet.
  by_items,
  /// All. libgomp holds the device's lock even while it copies, and its blocks tie items together.
  by_device,
  /// There is no table.
  none,
};

struct Runtime {
  /// Also the number that stands for the host.
  std::atomic<std::int32_t> device_count{0};
  int (*default_device)() = nullptr;
  /// The log is libomptarget's.
  bool is_llvm = false;
  /// Our OMPT tool is told about the runtime's devices, or the recorder stands before its plugins.
  bool reports_devices = false;
  bool has_gpu = false;
  /// Operations and results go in the log.
  bool records_truth = false;
  bool minus_one_is_host = false;
  /// OpenMP 6.1's `omp_default_device`.
  bool minus_five_is_default = false;
  /// What OMP_TARGET_OFFLOAD says.
  bool is_disabled = false;
  bool is_mandatory = false;
  Turns turns = Turns::by_items;

  void read_offload_setting() {
    const char* setting = std::getenv("OMP_TARGET_OFFLOAD");
    is_disabled = setting != nullptr && strcasecmp(setting, "disabled") == 0;
    is_mandatory = setting != nullptr && strcasecmp(setting, "mandatory") == 0;
  }

  std::int32_t device_named(std::int64_t number) const {
    if (number == -5 && minus_five_is_default) number = default_device();
    if (number == device_count.load(std::memory_order_relaxed)) return host_device;
    return number == -1 && minus_one_is_host ? host_device : static_cast<std::int32_t>(number);
  }
};
inline constinit Runtime runtime;

}  // namespace tofrom::recorder
