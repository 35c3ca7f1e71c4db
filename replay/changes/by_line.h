// For sums that are kept by ids, and shown by line.
#pragma once

#include <algorithm>
#include <functional>
#include <map>
#include <tuple>
#include <vector>

#include "traces/symbols.h"

namespace tofrom {

// A template, or a header that several files include, has several sites on one line.
inline auto line_of(const Symbol& site) { return std::tuple(site.file, site.line, site.offset); }
using Line = decltype(line_of({}));

template <class Key, class Value, class Weight>
std::vector<Value> weightiest_first(std::map<Key, Value>& values, Weight weight) {
  std::vector<Value> list;
  list.reserve(values.size());
  for (auto& [key, value] : values) list.push_back(std::move(value));
  std::ranges::stable_sort(list, std::greater(), weight);
  return list;
}

}  // namespace tofrom
