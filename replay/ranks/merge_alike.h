#pragma once

#include <map>
#include <type_traits>
#include <utility>
#include <vector>

namespace tofrom::ranks {

/// Appends the elements of `later`, but has `merge` add each to the one of the same key, if there
/// is one. Where several have one key, they are paired in order.
template <class Element, class KeyOf, class Merge>
void merge_alike(std::vector<Element>& into, std::vector<Element>&& later, KeyOf key_of,
                 Merge merge) {
  std::multimap<std::invoke_result_t<KeyOf, const Element&>, std::size_t> unpaired;
  for (std::size_t i = 0; i < into.size(); ++i) unpaired.emplace(key_of(into[i]), i);
  for (Element& element : later) {
    const auto [first, end] = unpaired.equal_range(key_of(element));
    if (first == end) {
      into.push_back(std::move(element));
    } else {
      merge(into[unpaired.extract(first).mapped()], std::move(element));
    }
  }
}

}  // namespace tofrom::ranks
