#pragma once

#include <cstdint>

namespace tofrom::recorder::gomp {

/// The number of the first device of an acc_device_t, among all of libgomp's devices.
std::int32_t first_device_of(int type);

}  // namespace tofrom::recorder::gomp
