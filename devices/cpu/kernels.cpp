#include "devices/cpu/kernels.h"

#include "devices/cpu/memory.h"

namespace tofrom::cpu_device {
namespace {

// libgomp's GOMP_DEVICE_HOST_FALLBACK.
constexpr int host_fallback = -2;
// Bounds the search of a block that holds a kernel's arrays as well as its arguments.
constexpr std::size_t most_arguments = 4096;

template <class Run>
void with_device_view(int device, void* arguments, std::size_t count, Run run) {
  if (!any_declared_variables.load(std::memory_order_relaxed)) return run();
  const DeviceView view(device, {static_cast<std::uintptr_t*>(arguments), count});
  run();
}

// OpenMP gives no count, but the arguments open the block that was allocated last.
std::size_t argument_bound(const void* arguments) {
  const Range block = latest_block();
  if (!block.contains(address_of(arguments))) return 0;
  return std::min((block.end - address_of(arguments)) / sizeof(void*), most_arguments);
}

}  // namespace

// Host fallback leaves the caller's team, resets the control variables and applies thread_limit,
// all with no new thread. Given no items, it passes the argument pointer through.
void run_openmp_kernel(int device, KernelFunction kernel, void* arguments,
                       void** launch_arguments) {
  void* none = nullptr;
  with_device_view(device, arguments, argument_bound(arguments), [&] {
    libgomp.target_ext(host_fallback, kernel, 0, static_cast<void**>(arguments), nullptr, nullptr,
                       0, nullptr, launch_arguments != nullptr ? launch_arguments : &none);
  });
}

void run_openacc_kernel(int device, KernelFunction kernel, void** arguments, std::size_t count) {
  with_device_view(device, arguments, count, [&] { kernel(arguments); });
}

}  // namespace tofrom::cpu_device
