// The tables of kernels and declared variables that GCC leaves in each module. A module with an
// nvptx image registers them itself; for the others the device does it.
#pragma once

#include "devices/cpu/guest.h"

namespace tofrom::cpu_device {

/// libgomp's OFFLOAD_TARGET_TYPE_NVIDIA_PTX.
constexpr int nvptx_device_type = 5;

void register_images();

/// Gives the device addresses of the image's kernels and variables, in memory from malloc, and
/// returns how many.
int load_image(int device, const void* image, Range** addresses);

using VisitTable = void (*)(const void* const* begin, const void* const* end, void* data);
void visit_variable_tables(VisitTable visit, void* data);

}  // namespace tofrom::cpu_device
