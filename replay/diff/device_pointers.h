#pragma once

#include <absl/container/btree_map.h>
#include <absl/container/btree_set.h>
#include <absl/container/flat_hash_map.h>

#include <cstdint>
#include <optional>
#include <tuple>
#include <utility>
#include <vector>

#include "engine/effect.h"
#include "replay/diff/known_blocks.h"
#include "replay/diff/profile.h"

namespace tofrom::diff {

/// Follows from a process's effects what each pointer that was ever attached holds on its device.
/// Runtimes reach the same values by different writes, and the same copy can be harmless or not.
class DevicePointers {
 public:
  explicit DevicePointers(KnownBlocks& blocks) : blocks_(&blocks) {}

  bool empty() const { return pointers_.empty(); }
  void prefetch(std::int32_t device, Address pointer) const {
    constexpr std::size_t most_cached = 8192;
    if (pointers_.size() > most_cached) [[unlikely]]
      pointers_.prefetch(Key{device, pointer});
  }

  /// `host_value` is the host's own pointer, if it is known.
  [[gnu::noinline]] Fact write(const Effect& effect, std::optional<Address> host_value);
  /// For an attachment that is skipped.
  [[gnu::noinline]] Fact keep(const Effect& effect, std::optional<Address> host_value);
  [[gnu::noinline]] void free(const Effect& effect);

  /// Whether a copy to or from this place can meet a pointer.
  bool may_hold_any(const Effect& copy) {
    const KnownBlock* block =
        empty() ? nullptr : blocks_->find(copy.device, copy.device_address.block);
    return block != nullptr && block->holds_pointers;
  }
  /// Whether the effect's range is just one attached pointer.
  bool is_attached(const Effect& effect);

  [[gnu::noinline]] void upload(const Effect& copy, Fact& facts);
  /// Adds `overwrites_pointer` to the facts of each upload whose pointers were not sent again.
  void end_uploads() {
    if (!overwritten_.empty()) settle_uploads();
  }

  /// `call` identifies the thread or task whose call may restore the pointers later.
  [[gnu::noinline]] void download(const Effect& copy, Cell& cell, std::uint64_t call,
                                  std::uint64_t event);
  /// Returns whether that sets a host pointer that was not copied back.
  bool restore(const Effect& effect, bool follows_download);
  bool has_downloads() const { return !downloaded_.empty(); }
  /// Counts the pointers that were not restored in their cells.
  [[gnu::noinline]] void end_downloads(std::uint64_t call);

 private:
  using Key = std::pair<std::int32_t, Address>;

  struct Pointer {
    DeviceAddress value;
    Address host_value{};
    BlockId holder{};
    /// That of the value's block.
    std::uint32_t generation = 0;
    Fact state = Fact::unattached;
  };

  struct Download {
    Cell* cell;
    std::uint64_t call;
    std::uint64_t event;
    bool is_restored = false;
  };

  /// Calls `visit(address, pointer)` for those that differ from the host's, while it returns true.
  template <class Visit>
  void for_each_attached(const Effect& effect, Visit visit);
  [[gnu::noinline]] void settle_uploads();

  KnownBlocks* blocks_;
  absl::flat_hash_map<Key, Pointer, absl::Hash<Key>, std::equal_to<>,
                      HugePageAllocator<std::pair<const Key, Pointer>>>
      pointers_;
  /// By device and by the block that holds them.
  absl::btree_set<std::tuple<std::int32_t, BlockId, Address>> held_;
  std::vector<std::pair<Key, Fact*>> overwritten_;
  absl::btree_map<Address, Download> downloaded_;
  Range last_restored_;
};

}  // namespace tofrom::diff
