#include "engine/ordered_index.h"

namespace tofrom {

// Bisects with conditional moves: in random order std::upper_bound mispredicts at every step.
std::size_t OrderedIndex::count_up_to(Slots slots, Address address) {
  const std::uint16_t offset = offset_of(address);
  const Slot* data = slots.data();
  std::size_t first = 0;
  for (std::size_t count = slots.size(); count > 1; count -= count / 2) {
    first += static_cast<std::size_t>(data[first + count / 2].offset <= offset) * (count / 2);
  }
  return first + (data[first].offset <= offset ? 1 : 0);
}

inline auto OrderedIndex::slot_up_to(Address address) const
    -> std::optional<std::pair<std::uint64_t, Slot>> {
  const std::uint64_t page = page_of(address);
  if (const auto own = pages_.find(page); own != pages_.end()) {
    const Slots slots = slots_of(own->second);
    const std::size_t count = count_up_to(slots, address);
    if (count != 0) return std::pair(page, slots[count - 1]);
  }
  if (const auto below = pages_.find(page - 1); below != pages_.end()) {
    return std::pair(page - 1, slots_of(below->second).back());
  }
  auto earlier = order_.lower_bound(page);
  if (earlier == order_.begin()) return std::nullopt;
  --earlier;
  return std::pair(*earlier, slots_of(pages_.at(*earlier)).back());
}

[[gnu::flatten]] std::optional<OrderedIndex::Found> OrderedIndex::reaching(Address address) const {
  const auto previous = slot_up_to(address);
  if (!previous) return std::nullopt;
  const auto [page, slot] = *previous;
  const Found entry = found(page, slot);
  const bool may_reach = slot.reach == UINT16_MAX || address - entry.begin < slot.reach;
  return may_reach ? std::optional(entry) : std::nullopt;
}

std::optional<OrderedIndex::Found> OrderedIndex::up_to(Address address) const {
  const auto previous = slot_up_to(address);
  return previous ? std::optional(found(previous->first, previous->second)) : std::nullopt;
}

std::optional<OrderedIndex::Found> OrderedIndex::after(Address address, Address limit) const {
  const auto within_limit = [&](Found entry) {
    return entry.begin <= limit ? std::optional(entry) : std::nullopt;
  };
  const std::uint64_t page = page_of(address);
  if (const auto own = pages_.find(page); own != pages_.end()) {
    const Slots slots = slots_of(own->second);
    const std::size_t count = count_up_to(slots, address);
    if (count != slots.size()) return within_limit(found(page, slots[count]));
  }
  if (page_of(limit) <= page) return std::nullopt;
  if (const auto above = pages_.find(page + 1); above != pages_.end()) {
    return within_limit(found(page + 1, slots_of(above->second).front()));
  }
  const auto later = order_.upper_bound(page);
  if (later == order_.end() || *later > page_of(limit)) return std::nullopt;
  return within_limit(found(*later, slots_of(pages_.at(*later)).front()));
}

void OrderedIndex::grow(List& list) {
  const List old = list;
  if (old.size != 0) ++list.room_bits;
  if (std::uint32_t& unused = unused_[list.room_bits]; unused != 0) {
    list.first = unused - 1;
    unused = static_cast<std::uint32_t>(slots_[list.first].id);
  } else {
    list.first = static_cast<std::uint32_t>(slots_.size());
    slots_.reach(list.first + (1U << list.room_bits) - 1);
  }
  if (old.size == 0) return;
  std::ranges::copy(slots_of(old), &slots_[list.first]);
  give_up(old);
}

void OrderedIndex::give_up(List list) {
  slots_[list.first].id = EntryId{std::exchange(unused_[list.room_bits], list.first + 1)};
}

void OrderedIndex::insert(Range range, EntryId id) {
  const auto [page, is_new] = pages_.try_emplace(page_of(range.begin));
  if (is_new) order_.insert(page->first);
  List& list = page->second;
  const std::size_t place = is_new ? 0 : count_up_to(slots_of(list), range.begin);
  if (is_new || list.size == 1U << list.room_bits) grow(list);
  Slot* const slots = &slots_[list.first];
  std::copy_backward(slots + place, slots + list.size, slots + list.size + 1);
  ++list.size;
  slots[place] = {id, offset_of(range.begin),
                  static_cast<std::uint16_t>(std::min<std::uint64_t>(range.bytes, UINT16_MAX))};
}

void OrderedIndex::erase(Address begin) {
  const auto page = pages_.find(page_of(begin));
  List& list = page->second;
  Slot* const slots = &slots_[list.first];
  Slot* const next = slots + count_up_to(slots_of(list), begin);
  std::copy(next, slots + list.size, next - 1);
  if (--list.size != 0) return;
  give_up(list);
  order_.erase(page->first);
  pages_.erase(page);
}

}  // namespace tofrom
