#include "engine/search_tree.h"

#include <utility>

namespace tofrom {

SearchTree::Side SearchTree::side_of(Range range, Index node) const {
  const Range other = nodes_[node].range;
  if (range.bytes == 0 && other.bytes == 0) return here;
  if (range.end() <= other.begin) return left;
  return range.begin >= other.end() ? right : here;
}

/// Rotates the child on `side` into the place of the node at `link`.
void SearchTree::lift(Index& link, Side side) {
  const Index parent = link;
  link = nodes_[parent].below[side];
  nodes_[parent].below[side] = std::exchange(nodes_[link].below[1 - side], parent);
}

// Every round starts again at the root, and lifts the grandchild that lies towards the range by
// two levels: first over its parent, whichever way the path bends.
SearchTree::Side SearchTree::bring_up(Range range) {
  for (;;) {
    const Side first = side_of(range, root_);
    if (first == here || nodes_[root_].below[first] == none) return first;
    Index& child = nodes_[root_].below[first];
    const Side second = side_of(range, child);
    const bool is_last = second == here || nodes_[child].below[second] == none;
    if (!is_last) lift(child, second);
    lift(root_, first);
    if (is_last) return second;
  }
}

std::optional<EntryId> SearchTree::find(Range range) {
  if (root_ == none || bring_up(range) != here) return std::nullopt;
  return nodes_[root_].id;
}

void SearchTree::insert(Range range, EntryId id) {
  Node node{range, id};
  if (root_ != none) {
    const Side side = bring_up(range);
    if (side == here) return;
    node.below[side] = std::exchange(nodes_[root_].below[side], none);
    node.below[1 - side] = root_;
  }
  if (unused_.empty()) {
    root_ = static_cast<Index>(nodes_.size());
    nodes_.push_back(node);
  } else {
    root_ = unused_.back();
    unused_.pop_back();
    nodes_[root_] = node;
  }
}

// The right subtree goes to the far end of the left one.
void SearchTree::erase(Range range) {
  if (!find(range)) return;
  unused_.push_back(root_);
  const auto [lower, higher] = nodes_[root_].below;
  root_ = lower;
  Index* end = &root_;
  while (higher != none && *end != none) end = &nodes_[*end].below[right];
  if (higher != none) *end = higher;
}

std::optional<EntryId> SearchTree::first_where(absl::FunctionRef<bool(EntryId)> wanted) const {
  for (std::vector<Index> waiting{root_}; !waiting.empty();) {
    const Index index = waiting.back();
    waiting.pop_back();
    if (index == none) continue;
    const Node& node = nodes_[index];
    if (node.id != code && wanted(node.id)) return node.id;
    waiting.insert(waiting.end(), {node.below[right], node.below[left]});
  }
  return std::nullopt;
}

}  // namespace tofrom
