#pragma once

#include <cstdint>

namespace tofrom::recorder::gomp {

/// The number of the first device of an acc_device_t, among all of libgomp's devices.
std::int32_t first_device_of(int type);

/// False for the CPU device, and for a number that no device has.
bool needs_device_code(std::int32_t device);

}  // namespace tofrom::recorder::gomp
