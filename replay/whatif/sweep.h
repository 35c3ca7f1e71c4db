#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "devices/machine.h"

namespace tofrom::whatif {

/// One machine for each value of a parameter.
struct Sweep {
  /// From `KEY=A,B,...`, or `KEY=FIRST:LAST:COUNT` for even steps.
  Sweep(const devices::Machine& machine, std::string_view request);

  std::string key;
  std::vector<double> values;
  std::vector<devices::Machine> machines;
};

/// From `KEY=VALUE`.
void apply_setting(devices::Machine& machine, std::string_view request);

}  // namespace tofrom::whatif
