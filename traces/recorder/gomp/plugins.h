#pragma once

#include <cstddef>
#include <cstdint>

namespace tofrom::recorder::gomp {

/// The number of the first device of an acc_device_t, among all of libgomp's devices.
std::int32_t first_device_of(int type);

/// False for the CPU device, and for a number that no device has.
bool needs_device_code(std::int32_t device);

// Through the device's plugin, unseen by libgomp.
bool copy_to_device(std::int32_t device, void* to, const void* from, std::size_t bytes);
bool copy_from_device(std::int32_t device, void* to, const void* from, std::size_t bytes);

/// What libgomp's record of a device is known by.
struct Landmark {
  /// The function that it was given for its plugin.
  const void* can_run = nullptr;
  /// Among that plugin's devices.
  int ordinal = 0;
};
Landmark landmark_of(std::int32_t device);

}  // namespace tofrom::recorder::gomp
