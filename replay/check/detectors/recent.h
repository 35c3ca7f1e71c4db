#pragma once

#include <algorithm>
#include <deque>

#include "replay/check/ledger.h"

namespace tofrom::check {

/// The last few things that left a host range with wrong values. The recorder watches no more.
template <class Value>
class Recent {
 public:
  void add(Range range, Value value) {
    constexpr std::size_t limit = 32;
    forget(range);
    if (values_.size() == limit) values_.pop_front();
    values_.emplace_back(range, std::move(value));
  }

  void forget(Range range) {
    if (values_.empty()) return;
    std::erase_if(values_, [&](const auto& each) { return overlaps(each.first, range); });
  }

  Value* find(Range range) {
    const auto found = std::ranges::find_if(
        values_, [&](const auto& each) { return overlaps(each.first, range); });
    return found != values_.end() ? &found->second : nullptr;
  }

 private:
  std::deque<std::pair<Range, Value>> values_;
};

}  // namespace tofrom::check
