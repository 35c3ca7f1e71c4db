// The device tracing interface: OpenMP 5.2, 19.6.2.
#pragma once

#include "replay/ompt_host/abi.h"

namespace tofrom::ompt {

inline double seconds_in(std::uint64_t ns) { return static_cast<double>(ns) * 1e-9; }

/// The handle by which the tool knows a device.
void* handle_of(int device);
Function look_up_for_device(const char* name);

/// Adds `record` to the device's buffer, if the tool asked for its type or for `emi_type`.
void trace(int device, TraceRecord record, int emi_type);
/// Hands over what is buffered. A null handle stands for every device.
int stop_tracing(void* handle);

}  // namespace tofrom::ompt
