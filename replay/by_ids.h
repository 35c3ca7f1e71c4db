#pragma once

#include <absl/container/node_hash_map.h>

#include <array>
#include <tuple>
#include <vector>

#include "replay/sorting.h"

namespace tofrom {

/// A map for keys of a few small numbers, such as a site and a name, which a loop brings again and
/// again. The latest are found without hashing. Values stay where they are.
template <class Value, class... Ids>
class ByIds {
 public:
  using Key = std::tuple<Ids...>;
  using Node = std::pair<const Key, Value>;

  ByIds() = default;
  ByIds(const ByIds&) = delete;

  /// Adds it if it is new.
  Value& at(Ids... ids) {
    std::size_t place = 0;
    ((place = place * 37 + static_cast<std::size_t>(ids)), ...);
    Node*& recent = recent_[place % recent_.size()];
    if (recent == nullptr || recent->first != Key(ids...)) [[unlikely]]
      recent = &search({ids...});
    return recent->second;
  }

  void clear() {
    if (!values_.empty()) recent_ = {};
    values_.clear();
  }

  std::size_t size() const { return values_.size(); }
  auto begin() const { return values_.begin(); }
  auto end() const { return values_.end(); }

  std::vector<const Node*> in_order() const {
    std::vector<const Node*> nodes;
    nodes.reserve(values_.size());
    for (const Node& node : values_) nodes.push_back(&node);
    sort_by(nodes, [](const Node* node) { return node->first; });
    return nodes;
  }

 private:
  [[gnu::noinline]] Node& search(const Key& key) { return *values_.try_emplace(key).first; }

  absl::node_hash_map<Key, Value> values_;
  std::array<Node*, 128> recent_{};
};

}  // namespace tofrom
