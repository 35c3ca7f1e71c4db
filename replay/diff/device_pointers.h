#pragma once

#include <absl/container/btree_map.h>
#include <absl/container/btree_set.h>
#include <absl/container/flat_hash_map.h>

#include <cstdint>
#include <optional>
#include <utility>
#include <vector>

#include "engine/effect.h"
#include "replay/diff/profile.h"

namespace tofrom::diff {

/// A value for each block of each device.
template <class Value>
class ByBlock {
 public:
  /// Null for a block that has none yet.
  Value* find(std::int32_t device, BlockId block) {
    const auto number = static_cast<std::size_t>(device);
    const auto index = static_cast<std::size_t>(block);
    return number < values_.size() && index < values_[number].size() ? &values_[number][index]
                                                                     : nullptr;
  }

  Value& at(std::int32_t device, BlockId block) {
    if (Value* value = find(device, block)) return *value;
    const auto number = static_cast<std::size_t>(device);
    if (number >= values_.size()) values_.resize(number + 1);
    values_[number].resize(static_cast<std::size_t>(block) + 1);
    return values_[number].back();
  }

 private:
  std::vector<std::vector<Value>> values_;
};

/// Follows from a process's effects what each pointer that was ever attached holds on its device.
/// Runtimes reach the same values by different writes, and the same copy can be harmless or not.
class DevicePointers {
 public:
  bool empty() const { return pointers_.empty(); }

  /// `host_value` is the host's own pointer, if it is known.
  Fact write(const Effect& effect, std::optional<Address> host_value);
  /// For an attachment that is skipped.
  Fact keep(const Effect& effect, std::optional<Address> host_value);
  void free(const Effect& effect);

  /// Whether a copy to or from this place can meet a pointer.
  bool may_hold_any(const Effect& copy) {
    const auto* held = held_.find(copy.device, copy.device_address.block);
    return held != nullptr && !held->empty();
  }
  /// Whether the effect's range is just one attached pointer.
  bool is_attached(const Effect& effect);

  void upload(const Effect& copy, Fact& facts);
  /// Adds `overwrites_pointer` to the facts of each upload whose pointers were not sent again.
  void end_uploads() {
    if (!overwritten_.empty()) settle_uploads();
  }

  /// `call` identifies the thread or task whose call may restore the pointers later.
  void download(const Effect& copy, Cell& cell, std::uint64_t call, std::uint64_t event);
  /// Returns whether that sets a host pointer that was not copied back.
  bool restore(const Effect& effect, bool follows_download);
  /// Counts the pointers that were not restored in their cells.
  void end_downloads(std::uint64_t call) {
    if (!downloaded_.empty()) settle_downloads(call);
  }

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
  void settle_uploads();
  void settle_downloads(std::uint64_t call);

  absl::flat_hash_map<Key, Pointer> pointers_;
  ByBlock<absl::btree_set<Address>> held_;
  /// How often each block was freed.
  ByBlock<std::uint32_t> generations_;
  std::vector<std::pair<Key, Fact*>> overwritten_;
  absl::btree_map<Address, Download> downloaded_;
  Range last_restored_;
};

}  // namespace tofrom::diff
