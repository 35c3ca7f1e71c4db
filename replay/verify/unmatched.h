#pragma once

#include <absl/container/btree_map.h>

#include <algorithm>
#include <optional>
#include <utility>
#include <vector>

#include "engine/address.h"
#include "engine/engine.h"

namespace tofrom {

/// Things that wait for their counterpart, by device address. Null is an unknown address, which any
/// other may stand for.
template <class Thing>
class Unmatched {
 public:
  bool empty() const { return things_.empty(); }
  void clear() { things_.clear(); }
  void add(Address address, const Thing& thing) {
    if (things_.size() == std::size_t{1} << 21)
      throw LimitError("more than 2^21 asynchronous operations are under way at once");
    things_.emplace(address, thing);
  }

  /// Removes the oldest that `matches` at this address, or else at an unknown one.
  template <class Matches>
  std::optional<Thing> take(Address address, Matches matches) {
    const auto everything = std::pair(things_.begin(), things_.end());
    for (const auto& [first, last] :
         {things_.equal_range(address),
          address == Address::null ? everything : things_.equal_range(Address::null)}) {
      const auto found =
          std::find_if(first, last, [&](const auto& each) { return matches(each.second); });
      if (found != last) return things_.extract(found).mapped();
    }
    return std::nullopt;
  }

  /// Those that are left, earliest event first.
  std::vector<Thing> in_order() const {
    std::vector<Thing> all;
    all.reserve(things_.size());
    for (const auto& [address, thing] : things_) all.push_back(thing);
    std::stable_sort(all.begin(), all.end(), [](const Thing& a, const Thing& b) {
      return a.event_number < b.event_number;
    });
    return all;
  }

 private:
  absl::btree_multimap<Address, Thing> things_;
};

}  // namespace tofrom
