#pragma once

#include <atomic>

#include "traces/recorder/contents/extent.h"

namespace tofrom::recorder::contents {

/// The size that the program asked malloc for, if a block starts at `address` and is remembered.
/// Otherwise 0.
uint64_t size_of_allocation_at(uint64_t address);
/// The remembered block that holds `address` anywhere, or an empty extent.
Extent allocation_holding(uint64_t address);

/// What malloc gives meanwhile may be a kernel's, and so counts as device memory.
inline constinit std::atomic<int> cpu_kernels_in_progress{0};
bool was_allocated_by_kernel(uint64_t address);

}  // namespace tofrom::recorder::contents
