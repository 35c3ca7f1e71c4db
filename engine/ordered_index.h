#pragma once

#include <absl/container/btree_set.h>
#include <absl/container/flat_hash_map.h>

#include <algorithm>
#include <array>
#include <cstdint>
#include <optional>
#include <span>

#include "engine/address.h"
#include "engine/huge_page_allocator.h"
#include "engine/id_array.h"

namespace tofrom {

/// Stays valid when an `Entry*` does not: across insertions.
enum class EntryId : std::uint32_t {};

/// Entries in the order of their first addresses.
///
/// A tree of a million entries costs several cache misses a search, one after another. So the tree
/// holds only pages of the address space, and a hash table leads straight to each page's sorted
/// entries. Most searches end within their page, and those can be prefetched. All pages' lists lie
/// in one array, as on the heap each would also miss the TLB.
class OrderedIndex {
 public:
  struct Found {
    Address begin;
    EntryId id;
  };

  /// The last entry that begins at or before `address`; or nothing, if that one is known to end
  /// before `address`.
  std::optional<Found> reaching(Address address) const;
  /// The first entry that begins after `address` and no later than `limit`.
  std::optional<Found> after(Address address, Address limit = Address{UINT64_MAX}) const;
  /// The last entry that begins at or before `address`.
  std::optional<Found> up_to(Address address) const;

  /// The entry may shrink later, but not grow.
  void insert(Range range, EntryId id);
  void erase(Address begin);

  template <class Visit>
  void for_each(Visit visit) const {
    for (const std::uint64_t page : order_) {
      for (const Slot& slot : slots_of(pages_.at(page))) visit(slot.id);
    }
  }

  void prefetch_page(Address address) const { pages_.prefetch(page_of(address)); }
  void prefetch_slots(Address address) const {
    constexpr std::size_t line_slots = 64 / sizeof(Slot);
    const auto page = pages_.find(page_of(address));
    if (page == pages_.end()) return;
    const std::span slots = slots_of(page->second);
    const std::size_t count = std::min(slots.size() + line_slots, 8 * line_slots);
    for (std::size_t i = 0; i < count; i += line_slots)
      __builtin_prefetch(slots.data() + std::min(i, slots.size()));
  }

 private:
  struct Slot {
    EntryId id;
    std::uint16_t offset;
    /// The entry's size, or all ones if that is larger.
    std::uint16_t reach;
  };
  using Slots = std::span<const Slot>;
  /// A place in `slots_`, which has room for 2 to the power of `room_bits`.
  struct List {
    std::uint32_t first = 0;
    std::uint16_t size = 0;
    std::uint16_t room_bits = 0;
  };

  static constexpr int page_bits = 11;

  Slots slots_of(List list) const { return {&slots_[list.first], list.size}; }
  void grow(List& list);
  void give_up(List list);

  static std::uint64_t page_of(Address address) { return number(address) >> page_bits; }
  static std::uint16_t offset_of(Address address) {
    return static_cast<std::uint16_t>(number(address) & ((1U << page_bits) - 1));
  }
  static Found found(std::uint64_t page, Slot slot) {
    return {Address{page << page_bits | slot.offset}, slot.id};
  }
  std::optional<std::pair<std::uint64_t, Slot>> slot_up_to(Address address) const;
  /// How many of `slots` begin at or before `address`.
  static std::size_t count_up_to(Slots slots, Address address);

  /// No page is empty.
  absl::flat_hash_map<std::uint64_t, List, absl::Hash<std::uint64_t>, std::equal_to<>,
                      HugePageAllocator<std::pair<const std::uint64_t, List>>>
      pages_;
  absl::btree_set<std::uint64_t> order_;
  IdArray<std::uint32_t, Slot> slots_;
  /// By `room_bits`, one more than the first unused place, whose `id` leads to the next; or 0.
  std::array<std::uint32_t, page_bits + 1> unused_{};
};

}  // namespace tofrom
