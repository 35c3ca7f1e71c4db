#include "engine/device_allocator.h"

#include <algorithm>

namespace tofrom {

BlockId DeviceAllocator::allocate_unpooled(std::uint64_t bytes) {
  const auto same_size = std::find_if(recently_freed_.rbegin(), recently_freed_.rend(),
                                      [&](const Freed& freed) { return freed.bytes == bytes; });
  if (same_size == recently_freed_.rend()) return new_block();
  const BlockId block = same_size->block;
  recently_freed_.erase(std::prev(same_size.base()));
  return block;
}

void DeviceAllocator::free_unpooled(BlockId block, std::uint64_t bytes) {
  if (recently_freed_.size() == remembered_frees) {
    forgotten_.push_back(recently_freed_.front().block);
    recently_freed_.erase(recently_freed_.begin());
  }
  recently_freed_.push_back({block, bytes});
}

BlockId DeviceAllocator::add_block() {
  next_.push_back(BlockId::absolute);
  return BlockId{static_cast<std::uint32_t>(next_.size() - 1)};
}

}  // namespace tofrom
