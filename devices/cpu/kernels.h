// Runs the host version of a kernel on device memory, on the calling thread.
#pragma once

#include "devices/cpu/libgomp.h"

namespace tofrom::cpu_device {

void run_openmp_kernel(int device, KernelFunction kernel, void* arguments, void** launch_arguments);
void run_openacc_kernel(int device, KernelFunction kernel, void** arguments, std::size_t count);

}  // namespace tofrom::cpu_device
