#include "devices/memory_pool.h"

#include <algorithm>
#include <bit>

namespace tofrom::devices {

MemoryPool::~MemoryPool() {
  for (Byte* memory : owned_) device_.free(memory);
}

// Eight sizes to each doubling waste at most an eighth.
std::uint64_t MemoryPool::size_for(std::uint64_t bytes) const {
  bytes = std::max<std::uint64_t>(bytes, 1);
  if (!is_tuned_) return bytes;
  const std::uint64_t step = std::max<std::uint64_t>(std::bit_floor(bytes) / 8, Device::alignment);
  return bytes > UINT64_MAX - step ? bytes : (bytes + step - 1) & ~(step - 1);
}

Byte* MemoryPool::take(std::uint64_t bytes) {
  constexpr std::uint64_t slab_bytes = std::uint64_t{2} << 20;
  const std::uint64_t size = size_for(bytes);
  Byte* memory = nullptr;
  if (const auto kept = kept_.find(size); kept != kept_.end() && !kept->second.empty()) {
    memory = kept->second.back();
    kept->second.pop_back();
    if (!is_cut(size)) spare_bytes_ -= size;
  } else if (is_cut(size)) {
    if (uncut_.size() < size) {
      Byte* slab = allocate(slab_bytes);
      if (slab == nullptr) return nullptr;
      uncut_ = {slab, slab_bytes};
    }
    memory = uncut_.data();
    uncut_ = uncut_.subspan(size);
  } else if (spare_bytes_ <= peak_bytes_ + slack_bytes) {
    memory = allocate(size);
  }
  if (memory != nullptr) peak_bytes_ = std::max(peak_bytes_, live_bytes_ += size);
  return memory;
}

Byte* MemoryPool::allocate(std::uint64_t bytes) {
  ++calls_.allocations;
  Byte* memory = device_.allocate(card_, bytes);
  if (memory != nullptr) owned_.insert(memory);
  return memory;
}

void MemoryPool::give_back(Byte* memory, std::uint64_t bytes) {
  const std::uint64_t size = size_for(bytes);
  live_bytes_ -= size;
  if (is_tuned_ || size <= kept_bytes_) {
    kept_[size].push_back(memory);
    if (!is_cut(size)) spare_bytes_ += size;
  } else {
    doomed_.push_back(memory);
    doomed_bytes_ += size;
  }
}

void MemoryPool::release() {
  for (Byte* memory : doomed_) {
    owned_.erase(memory);
    device_.free(memory);
  }
  doomed_.clear();
  doomed_bytes_ = 0;
}

void MemoryPool::trim() {
  for (auto& [size, blocks] : kept_) {
    if (is_cut(size)) continue;
    doomed_.insert(doomed_.end(), blocks.begin(), blocks.end());
    blocks.clear();
  }
  spare_bytes_ = 0;
  release();
}

}  // namespace tofrom::devices
