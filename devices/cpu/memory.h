// Device memory, which is heap memory that only libgomp and kernels know of.
#pragma once

#include "devices/cpu/declared_variables.h"

namespace tofrom::cpu_device {

/// Null if memory has run out.
void* allocate_block(int device, std::size_t bytes);
void free_block(int device, void* block);

/// The calling thread's latest block. It is tracked only once there are `link` variables.
Range latest_block();

std::size_t total_bytes();
std::size_t free_bytes(int device);

inline void perform(const Transfer& transfer) {
  if (any_declared_variables.load(std::memory_order_relaxed)) {
    transfer_among_variables(transfer);
  } else {
    std::memmove(transfer.to, transfer.from, transfer.bytes);
  }
}

}  // namespace tofrom::cpu_device
