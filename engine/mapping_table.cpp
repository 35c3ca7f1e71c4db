#include "engine/mapping_table.h"

#include <algorithm>

namespace tofrom {

static_assert(sizeof(Entry) == 64);

// Leaves no vacancy in a range that it finds free, which `insert` relies on.
Match MappingTable::search(Range range) {
  auto next = ordered_.upper_bound(range.begin);
  if (next != ordered_.begin()) {
    const auto previous = std::prev(next);
    Entry& entry = (*this)[previous->second];
    if (range.begin < entry.host.end()) {
      if (entry.live) {
        const bool fits = range.bytes <= entry.host.end() - range.begin;
        return {fits ? Overlap::contained : Overlap::extends_after, &entry};
      }
      next = evict(previous);
    }
  }
  while (next != ordered_.end() && next->first - range.begin < range.bytes) {
    Entry& entry = (*this)[next->second];
    if (entry.live) return {Overlap::extends_before, &entry};
    next = evict(next);
  }
  return {};
}

Entry* MappingTable::beginning_at(Address begin) {
  const auto found = by_begin_.find(begin);
  if (found == by_begin_.end()) return nullptr;
  Entry& entry = (*this)[found->second];
  return entry.live ? &entry : nullptr;
}

Entry* MappingTable::next_after(Address address) {
  for (auto next = ordered_.upper_bound(address); next != ordered_.end(); next = evict(next)) {
    if (Entry& entry = (*this)[next->second]; entry.live) return &entry;
  }
  return nullptr;
}

Entry* MappingTable::last() {
  for (; !ordered_.empty(); evict(std::prev(ordered_.end()))) {
    if (Entry& entry = (*this)[ordered_.rbegin()->second]; entry.live) return &entry;
  }
  return nullptr;
}

Entry& MappingTable::add_to_indexes(Address begin, Overlap overlap) {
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
  by_begin_.emplace(begin, id);
  ordered_.emplace(begin, id);
  return (*this)[id];
}

MappingTable::Ordered::iterator MappingTable::evict(Ordered::iterator vacancy) {
  by_begin_.erase(vacancy->first);
  unused_.push_back(vacancy->second);
  --vacancies_;
  return ordered_.erase(vacancy);
}

// Vacancies may grow to the number of live entries, so memory follows those and each pass over
// the tree is paid for by the erasures before it.
void MappingTable::drop_vacancies(const Entry& newest) {
  if (vacancy_limit_ == 0) {
    evict(ordered_.find(newest.host.begin));
    return;
  }
  vacancy_limit_ = std::max(least_vacancy_limit, size());
  if (vacancies_ > vacancy_limit_) drop_all_vacancies();
}

void MappingTable::drop_all_vacancies() {
  for (auto at = ordered_.begin(); at != ordered_.end();) {
    at = (*this)[at->second].live ? std::next(at) : evict(at);
  }
}

}  // namespace tofrom
