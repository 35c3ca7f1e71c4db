#include "engine/mapping_table.h"

#include <algorithm>

namespace tofrom {

static_assert(sizeof(Entry) == 64);

// Leaves no vacancy in a range that it finds free, which `insert` relies on.
[[gnu::noinline]] Match MappingTable::search(Range range) {
  auto next = ordered_.upper_bound(number(range.begin));
  if (next != ordered_.begin()) {
    const auto previous = std::prev(next);
    Entry& entry = (*this)[previous->second.id];
    const std::uint32_t reach = previous->second.reach;
    const bool may_reach = reach == UINT32_MAX || number(range.begin) - previous->first < reach;
    if (may_reach && range.begin < entry.host.end()) {
      if (entry.live) {
        const bool fits = range.bytes <= entry.host.end() - range.begin;
        return {fits ? Overlap::contained : Overlap::extends_after, &entry};
      }
      next = evict(previous);
    }
  }
  while (next != ordered_.end() && next->first - number(range.begin) < range.bytes) {
    Entry& entry = (*this)[next->second.id];
    if (entry.live) return {Overlap::extends_before, &entry};
    next = evict(next);
  }
  gap_ = next;
  return {};
}

Entry* MappingTable::beginning_at(Address begin) {
  const auto found = by_begin_.find(begin);
  if (found == by_begin_.end()) return nullptr;
  Entry& entry = (*this)[found->second];
  return entry.live ? &entry : nullptr;
}

Entry* MappingTable::next_after(Address address) {
  for (auto next = ordered_.upper_bound(number(address)); next != ordered_.end();
       next = evict(next)) {
    if (Entry& entry = (*this)[next->second.id]; entry.live) return &entry;
  }
  return nullptr;
}

Entry* MappingTable::last() {
  for (; !ordered_.empty(); evict(std::prev(ordered_.end()))) {
    if (Entry& entry = (*this)[ordered_.rbegin()->second.id]; entry.live) return &entry;
  }
  return nullptr;
}

[[gnu::noinline]] Entry& MappingTable::add_to_indexes(Range range, Overlap overlap) {
  if (overlap != Overlap::none && vacancy_limit_ != 0) {
    drop_all_vacancies();
    vacancy_limit_ = 0;
  }
  EntryId id{static_cast<std::uint32_t>(entries_.size())};
  if (unused_.empty()) {
    entries_.emplace_back();
  } else {
    id = unused_.back();
    unused_.pop_back();
  }
  by_begin_.emplace(range.begin, id);
  const bool was_searched = overlap == Overlap::none && range.begin < ceiling_;
  const auto reach = static_cast<std::uint32_t>(std::min<std::uint64_t>(range.bytes, UINT32_MAX));
  ordered_.try_emplace(was_searched ? gap_ : ordered_.end(), number(range.begin), Slot{id, reach});
  return (*this)[id];
}

MappingTable::Ordered::iterator MappingTable::evict(Ordered::iterator vacancy) {
  by_begin_.erase(Address{vacancy->first});
  unused_.push_back(vacancy->second.id);
  --vacancies_;
  return ordered_.erase(vacancy);
}

// Vacancies may grow to the number of live entries, so memory follows those and each pass over
// the tree is paid for by the erasures before it.
void MappingTable::drop_vacancies(const Entry& newest) {
  if (vacancy_limit_ == 0) {
    evict(ordered_.find(number(newest.host.begin)));
    return;
  }
  vacancy_limit_ = least_vacancy_limit + size();
  if (vacancies_ > vacancy_limit_) drop_all_vacancies();
}

void MappingTable::drop_all_vacancies() {
  for (auto at = ordered_.begin(); at != ordered_.end();) {
    at = (*this)[at->second.id].live ? std::next(at) : evict(at);
  }
}

}  // namespace tofrom
