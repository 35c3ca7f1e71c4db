// The libgomp that loaded the plugin. It is found at run time, since it may be any release, and
// outside the global scope.
#pragma once

#include <cstddef>

namespace tofrom::cpu_device {

using KernelFunction = void (*)(void*);

struct Libgomp {
  /// The plugin interface that it asks for: 1 up to GCC 12, 2 in GCC 13, and 3 from GCC 14.
  unsigned interface_version = 1;
  /// Null if no shared libgomp is loaded.
  void (*target_ext)(int device, KernelFunction, std::size_t items, void** addresses,
                     std::size_t* sizes, unsigned short* kinds, unsigned flags, void** depend,
                     void** launch_arguments) = nullptr;
  void (*target_task_completion)(void* task) = nullptr;
  void (*register_image)(unsigned version, const void* host_tables, int device_type,
                         const void* image) = nullptr;
};

/// Written once, while libgomp loads the plugin.
inline constinit Libgomp libgomp;

Libgomp find_libgomp();

}  // namespace tofrom::cpu_device
