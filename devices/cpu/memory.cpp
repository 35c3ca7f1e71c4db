#include "devices/cpu/memory.h"

#include <malloc.h>
#include <unistd.h>

#include "devices/cpu/settings.h"

namespace tofrom::cpu_device {
namespace {

// CUDA aligns every block so. For small ones that would multiply the cost and the space, and
// libgomp aligns what it puts in a block anyway.
constexpr std::size_t cuda_alignment = 256;
constexpr std::size_t smallest_aligned_bytes = 512;

constinit std::atomic<std::ptrdiff_t> bytes_held[max_devices] = {};
constinit thread_local Range latest = {};

// Small blocks are charged a flat rate, as asking their size would be a noticeable part of their
// cost. So would a locked addition; libgomp holds the device's lock around most calls, and a lost
// update only skews the figure for free memory.
void count_block(int device, void* block, std::ptrdiff_t sign) {
  std::size_t bytes = smallest_aligned_bytes;
  if (address_of(block) % cuda_alignment == 0) bytes = std::max(bytes, malloc_usable_size(block));
  auto& held = bytes_held[device];
  held.store(held.load(std::memory_order_relaxed) + sign * static_cast<std::ptrdiff_t>(bytes),
             std::memory_order_relaxed);
}

}  // namespace

void* allocate_block(int device, std::size_t bytes) {
  void* block = nullptr;
  if (bytes < smallest_aligned_bytes) {
    block = std::malloc(std::max<std::size_t>(bytes, 1));
  } else if (posix_memalign(&block, cuda_alignment, bytes) != 0) {
    return nullptr;
  }
  if (block == nullptr) return nullptr;
  count_block(device, block, 1);
  if (any_link_variables.load(std::memory_order_relaxed)) latest = Range::of(block, bytes);
  return block;
}

void free_block(int device, void* block) {
  if (block == nullptr) return;
  if (any_link_variables.load(std::memory_order_relaxed)) {
    unlink_variables_in(block);
    if (latest.begin == address_of(block)) latest = {};
  }
  count_block(device, block, -1);
  std::free(block);
}

Range latest_block() {
  return any_link_variables.load(std::memory_order_relaxed) ? latest : Range{};
}

std::size_t total_bytes() {
  return static_cast<std::size_t>(sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE));
}

std::size_t free_bytes(int device) {
  const auto held = static_cast<std::size_t>(std::max<std::ptrdiff_t>(bytes_held[device], 0));
  return total_bytes() - std::min(held, total_bytes());
}

}  // namespace tofrom::cpu_device
