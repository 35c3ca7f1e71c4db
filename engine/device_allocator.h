#pragma once

#include <cstdint>
#include <vector>

#include "engine/address.h"

namespace tofrom {

/// Predicts which allocations get the same device address, since the runtime skips a pointer
/// write that would change nothing.
///
/// For pooled sizes this is libomptarget's MemoryManager: the block of exactly that size that was
/// freed first. Larger blocks come from malloc or the driver, and the model guesses that a block
/// freed just now is reused for the same size.
class DeviceAllocator {
 public:
  explicit DeviceAllocator(std::uint64_t pooled_bytes) : pooled_bytes_(pooled_bytes) {}

  BlockId allocate(std::uint64_t bytes) {
    if (bytes >= pools_.size() || pools_[bytes].first == BlockId::absolute) {
      return allocate_unpooled(bytes);
    }
    Pool& pool = pools_[bytes];
    const BlockId block = pool.first;
    pool.first = block == pool.last ? BlockId::absolute : next(block);
    return block;
  }

  void free(BlockId block, std::uint64_t bytes) {
    if (bytes > pooled_bytes_ || bytes > largest_pool) {
      free_unpooled(block, bytes);
      return;
    }
    if (bytes >= pools_.size()) pools_.resize(bytes + 1);
    Pool& pool = pools_[bytes];
    (pool.first == BlockId::absolute ? pool.first : next(pool.last)) = block;
    pool.last = block;
  }

  [[gnu::noinline]] BlockId allocate_unpooled(std::uint64_t bytes);
  [[gnu::noinline]] void free_unpooled(BlockId block, std::uint64_t bytes);

  /// A block whose address is not predicted, such as a declared variable's.
  BlockId new_block() {
    if (forgotten_.empty()) return add_block();
    const BlockId block = forgotten_.back();
    forgotten_.pop_back();
    return block;
  }
  void forget(BlockId block) { forgotten_.push_back(block); }

 private:
  /// A queue, linked through `next_`.
  struct Pool {
    BlockId first{};
    BlockId last{};
  };
  struct Freed {
    BlockId block;
    std::uint64_t bytes;
  };

  /// Bounds the array of pools if the user raises the threshold. Beyond it the model guesses.
  static constexpr std::uint64_t largest_pool = 1U << 16;
  static constexpr std::size_t remembered_frees = 16;

  [[gnu::noinline]] BlockId add_block();
  BlockId& next(BlockId block) { return next_[static_cast<std::size_t>(block)]; }

  std::uint64_t pooled_bytes_;
  /// By size.
  std::vector<Pool> pools_;
  /// By block; the first stands for BlockId::absolute.
  std::vector<BlockId> next_{BlockId::absolute};
  std::vector<Freed> recently_freed_;
  std::vector<BlockId> forgotten_;
};

}  // namespace tofrom
