#pragma once

#include <absl/container/flat_hash_map.h>

#include <cstdint>
#include <optional>
#include <utility>
#include <vector>

#include "engine/effect.h"

namespace tofrom {

/// Where the model's blocks really were, as the recorded operations show it.
class RealAddresses {
 public:
  /// Nothing if the block has not been seen.
  std::optional<Address> of(std::int32_t device, DeviceAddress address) {
    if (address.block == BlockId::absolute) return Address{address.offset};
    const Address start = place_of(device, address.block).start;
    return start == Address::null ? std::nullopt : std::optional(start + address.offset);
  }

  /// What the device's allocator returned, which may lie before the block's aligned start.
  std::optional<Address> allocation_of(std::int32_t device, DeviceAddress address) {
    const std::optional<Address> real = of(device, address);
    if (!real || address.block == BlockId::absolute) return real;
    return *real - place_of(device, address.block).padding_bytes;
  }

  void learn(std::int32_t device, DeviceAddress address, Address real,
             std::uint64_t padding_bytes) {
    if (address.block == BlockId::absolute) return;
    place_of(device, address.block) = {real - address.offset, padding_bytes};
  }

  void forget(std::int32_t device, BlockId block) {
    if (block == BlockId::absolute) return;
    place_of(device, block) = {};
    if (pointers_.empty()) return;
    const auto held = pointers_.extract({device, block});
    if (!held) return;
    if (loose_pointers_.size() > remembered_pointers) loose_pointers_.clear();
    for (const auto& [pointer, value] : held.mapped()) loose_pointers_[{device, pointer}] = value;
  }

  /// Notes the real `value` of the pointer that `write` is for, and returns the one before.
  std::optional<Address> exchange_pointer(const Effect& write, std::optional<Address> value) {
    const std::pair pointer(write.device, write.host.begin);
    const auto [own, is_new] =
        pointers_[{write.device, write.device_address.block}].try_emplace(write.host.begin);
    const bool is_loose = write.device_address.block == BlockId::absolute;
    const auto loose = has(write.flags, EffectFlag::conditional) ? loose_pointers_.find(pointer)
                                                                 : loose_pointers_.end();
    if (loose != loose_pointers_.end()) {
      if (is_new || write.reason == Reason::stale_attachment) own->second = loose->second;
      // It has been in a block meanwhile, and runtimes differ in which value they compare with.
      if (is_loose && own->second != loose->second) own->second.reset();
    }
    if (is_loose) loose_pointers_[pointer] = value;
    return std::exchange(own->second, value);
  }

 private:
  struct Place {
    Address start{};
    std::uint64_t padding_bytes = 0;
  };

  Place& place_of(std::int32_t device, BlockId block) {
    const auto number = static_cast<std::size_t>(device);
    if (number >= places_.size()) places_.resize(number + 1);
    std::vector<Place>& places = places_[number];
    const auto index = static_cast<std::size_t>(block);
    if (index >= places.size()) places.resize(index + 1);
    return places[index];
  }

  /// By device and block.
  std::vector<std::vector<Place>> places_;
  /// By the block that holds the pointer, then by its host address.
  absl::flat_hash_map<std::pair<std::int32_t, BlockId>,
                      absl::flat_hash_map<Address, std::optional<Address>>>
      pointers_;
  /// Those in no block, or in one that was freed lately, which some runtimes still compare with.
  absl::flat_hash_map<std::pair<std::int32_t, Address>, std::optional<Address>> loose_pointers_;
  static constexpr std::size_t remembered_pointers = 4096;
};

}  // namespace tofrom
