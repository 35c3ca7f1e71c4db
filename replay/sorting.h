// For long lists of results, which are dear to move and to compare.
#pragma once

#include <algorithm>
#include <cstddef>
#include <functional>
#include <utility>
#include <vector>

namespace tofrom {

/// A stable sort that works each key out once, and moves each value once.
template <class Value, class KeyOf, class Less = std::less<>>
void sort_by(std::vector<Value>& values, KeyOf key_of, Less less = {}) {
  using Keyed = std::pair<std::decay_t<std::invoke_result_t<KeyOf, const Value&>>, Value*>;
  std::vector<Keyed> keyed;
  keyed.reserve(values.size());
  for (Value& value : values) keyed.emplace_back(std::invoke(key_of, value), &value);
  if (std::ranges::is_sorted(keyed, less, &Keyed::first)) return;
  std::ranges::stable_sort(keyed, less, &Keyed::first);
  std::vector<Value> sorted;
  sorted.reserve(values.size());
  for (const Keyed& each : keyed) sorted.push_back(std::move(*each.second));
  values = std::move(sorted);
}

/// Sorts by key, and has `add(first, later)` sum the values of each key into the first.
template <class Value, class KeyOf, class Add>
void sum_by(std::vector<Value>& values, KeyOf key_of, Add add) {
  sort_by(values, key_of);
  std::size_t kept = 0;
  for (Value& value : values) {
    if (kept != 0 && key_of(values[kept - 1]) == key_of(value)) {
      add(values[kept - 1], value);
    } else if (Value& place = values[kept++]; &place != &value) {
      place = std::move(value);
    }
  }
  values.erase(values.begin() + static_cast<std::ptrdiff_t>(kept), values.end());
}

}  // namespace tofrom
