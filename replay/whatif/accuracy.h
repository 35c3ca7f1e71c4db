#pragma once

#include <functional>
#include <string>
#include <vector>

#include "devices/device.h"

namespace tofrom::whatif {

struct CalibrationRequest {
  std::string backend;
  int card = 0;
  std::uint64_t largest = std::uint64_t{256} << 20;
  /// To measure the error on. With none it is measured on made-up ones.
  std::vector<std::string> traces{};
  std::function<void(double)> on_progress{};
};

/// Measures the device's operations and the replay's own work, and then how well they predict
/// replays on it. Returns the text of a machine file.
std::string calibrate_machine(devices::Device& device, const CalibrationRequest& request);

}  // namespace tofrom::whatif
