#pragma once

#include <absl/container/flat_hash_map.h>

#include <cstdint>
#include <optional>
#include <vector>

#include "engine/effect.h"

namespace tofrom {

/// Where the model's blocks really were, as the recorded operations show it.
class RealAddresses {
 public:
  /// Nothing if the block has not been seen.
  std::optional<Address> of(std::int32_t device, DeviceAddress address) {
    if (address.block == BlockId::absolute) return Address{address.offset};
    const Address start = start_of(device, address.block);
    return start == Address::null ? std::nullopt : std::optional(start + address.offset);
  }

  void learn(std::int32_t device, DeviceAddress address, Address real) {
    if (address.block != BlockId::absolute) start_of(device, address.block) = real - address.offset;
  }

  void forget(std::int32_t device, BlockId block) {
    if (block == BlockId::absolute) return;
    start_of(device, block) = Address::null;
    if (!pointers_.empty()) pointers_.erase({device, block});
  }

  /// The real value that was last written to the pointer that `write` is for.
  std::optional<Address>& value_of_pointer(const Effect& write) {
    return pointers_[{write.device, write.device_address.block}][write.device_address.offset];
  }

 private:
  Address& start_of(std::int32_t device, BlockId block) {
    const auto number = static_cast<std::size_t>(device);
    if (number >= starts_.size()) starts_.resize(number + 1);
    std::vector<Address>& starts = starts_[number];
    const auto index = static_cast<std::size_t>(block);
    if (index >= starts.size()) starts.resize(index + 1);
    return starts[index];
  }

  /// By device and block.
  std::vector<std::vector<Address>> starts_;
  /// By the block that holds the pointer, then by its offset.
  absl::flat_hash_map<std::pair<std::int32_t, BlockId>,
                      absl::flat_hash_map<std::uint64_t, std::optional<Address>>>
      pointers_;
};

}  // namespace tofrom
