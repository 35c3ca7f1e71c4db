// What a diff remembers of device memory as a process goes on.
#pragma once

#include <absl/container/inlined_vector.h>

#include <algorithm>
#include <cstdint>
#include <map>
#include <vector>

#include "engine/address.h"
#include "engine/huge_page_allocator.h"

namespace tofrom::diff {

/// Unlike its address, an entry's creator and ordinal are the same from run to run.
struct KnownEntry {
  Range host;
  /// A hash of the name that it was created under, and how many that name had created by then.
  std::uint32_t creator = 0;
  std::uint32_t ordinal = 0;
  /// The process's kernels up to its last whole copy, and up to the last one that listed it.
  std::uint32_t launches_at_copy = 0;
  std::uint32_t launches_at_use = 0;
  /// Those that have listed it since its last whole copy.
  std::uint16_t kernels = 0;
  /// Since the last of them.
  bool was_downloaded = false;
};

/// Who can write to a block, besides the kernels that list it.
enum class Exposure : std::uint8_t {
  none,
  /// It is declared, or the target of a pointer on the device.
  any_kernel,
  /// The program has its device address, and may have given that to a library.
  anyone,
};

/// One cache line.
struct alignas(64) KnownBlock {
  /// By host address.
  absl::InlinedVector<KnownEntry, 1> entries;
  /// How often it was freed.
  std::uint32_t generation = 0;
  std::uint32_t thread = 0;
  bool has_several_users = false;
  /// Threads or tasks were about when it was allocated.
  bool is_racy = false;
  Exposure exposure{};
  /// `DevicePointers` has some that lie in it.
  bool holds_pointers = false;

  /// The one that holds `address`, or a neighbour of it. There must be one.
  KnownEntry& entry_near(Address address) {
    if (entries.size() == 1) [[likely]]
      return entries.front();
    return *std::prev(std::max(after(address), std::next(entries.begin())));
  }

  void add(const KnownEntry& entry) {
    if (entries.empty()) [[likely]] {
      entries.push_back(entry);
    } else {
      insert(entry);
    }
  }

 private:
  [[gnu::noinline]] KnownEntry* after(Address address) {
    return std::upper_bound(
        entries.begin(), entries.end(), address,
        [](Address wanted, const KnownEntry& entry) { return wanted < entry.host.begin; });
  }
  [[gnu::noinline]] void insert(const KnownEntry& entry) {
    KnownEntry& near = entry_near(entry.host.begin);
    if (near.host.begin == entry.host.begin) {
      near = entry;
    } else {
      entries.insert(after(entry.host.begin), entry);
    }
  }
};

/// Those of all devices.
class KnownBlocks {
 public:
  /// Null for a block that nothing is known of.
  KnownBlock* find(std::int32_t device, BlockId block) {
    if (device != device_) [[unlikely]]
      use(device);
    const auto index = static_cast<std::size_t>(block);
    return index < in_use_.size() ? &in_use_[index] : nullptr;
  }

  KnownBlock& at(std::int32_t device, BlockId block) {
    KnownBlock* known = find(device, block);
    return known != nullptr ? *known : add(block);
  }

 private:
  using Blocks = std::vector<KnownBlock, HugePageAllocator<KnownBlock>>;

  [[gnu::noinline]] void use(std::int32_t device) {
    in_use_.swap(others_[device_]);
    in_use_.swap(others_[device_ = device]);
  }
  [[gnu::noinline]] KnownBlock& add(BlockId block) {
    in_use_.resize(static_cast<std::size_t>(block) + 1);
    return in_use_.back();
  }

  std::int32_t device_ = 0;
  Blocks in_use_;
  std::map<std::int32_t, Blocks> others_;
};

}  // namespace tofrom::diff
