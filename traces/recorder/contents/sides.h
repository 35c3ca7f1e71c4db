// Reaching the host's memory, which may be gone, and a device's, which may be a GPU's.
#pragma once

#include <sys/types.h>

#include "traces/recorder/contents/extent.h"
#include "traces/recorder/guest.h"

namespace tofrom::recorder::contents {

/// Memory is read in pieces that stay in a core's own cache.
inline constexpr size_t piece_bytes = size_t{128} << 10;

/// A forked child must clear it.
inline TOFROM_THREAD_LOCAL pid_t known_thread = 0;
pid_t own_thread();

/// Returns how many bytes it got before the first that is not readable. It cannot fault, and no
/// watchpoint or sanitizer sees it.
size_t read_host(void* to, uint64_t from, size_t bytes);

template <class T>
bool read_host(T& value, uint64_t from) {
  return read_host(&value, from, sizeof value) == sizeof value;
}

/// Once the runtime has its devices, and with none of our locks held.
void meet_devices();

/// Whether the device's memory is the process's own, and its kernels run on the calling thread.
bool is_cpu(int device);
/// Whether the device may be used from within one of the runtime's operations.
bool is_reachable(int device);

/// The bytes where they are, or else copied to `scratch`. Null on failure.
const std::byte* view_device(int device, Extent there, bool is_declared, std::byte* scratch);
void write_device(int device, uint64_t to, const void* from, size_t bytes);

/// Where libomptarget keeps a declared variable, or 0. Call it with none of our locks held.
uint64_t llvm_address_of(int device, uint64_t variable);

}  // namespace tofrom::recorder::contents
