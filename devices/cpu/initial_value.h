// What a variable held when its module was loaded. libgomp loads plugins on first use, by when the
// program may have changed the host's copy.
#pragma once

#include "devices/cpu/modules.h"

namespace tofrom::cpu_device {

/// `value` must be zeroed, and as long as the variable.
void read_initial_value(const LoadedModules& modules, Range variable, std::byte* value);

}  // namespace tofrom::cpu_device
