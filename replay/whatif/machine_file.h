// Machines by name, from files, and with single figures changed.
#pragma once

#include <string>
#include <string_view>

#include "devices/machine.h"

namespace tofrom::whatif {

inline constexpr std::string_view default_machine = "h100-pcie5";

/// A machine that comes with tofrom, or else an INI file. Throws Error, with the key at fault.
devices::Machine load_machine(const std::string& request);
devices::Machine parse_machine(std::string_view text);

/// `key` is as in a file, with its section: `scale.bandwidth`. A size may have a unit, as `16GiB`.
/// Returns the number that was set.
double set_parameter(devices::Machine& machine, std::string_view key, std::string_view value);

}  // namespace tofrom::whatif
