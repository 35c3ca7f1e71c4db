// Gives the device image the global that a GPU's device library defines. The runtime fills it in
// when it loads the image, and only then builds a table of the image's indirect functions.
#pragma once

#include <stdint.h>

struct DeviceEnvironment {
  uint32_t debug, devices, device, dynamic_memory;
  uint64_t clock, indirect_table, indirect_count, parallelism;
};

#pragma omp begin declare target device_type(nohost)
__attribute__((used,
               visibility("protected"))) struct DeviceEnvironment __omp_rtl_device_environment;
#pragma omp end declare target
