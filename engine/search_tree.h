#pragma once

#include <absl/functional/function_ref.h>

#include <array>
#include <cstdint>
#include <optional>
#include <vector>

#include "engine/address.h"
#include "engine/ordered_index.h"

namespace tofrom {

/// A splay tree that changes shape exactly as libgomp's does, given the same searches.
///
/// A search ends at the first range that it meets, so the shape decides which of several entries
/// is found. Any two empty ranges meet, and an empty one meets another only strictly inside it.
class SearchTree {
 public:
  /// Stands for a kernel's code or an image's settings, which have a place in the tree but no
  /// entry.
  static constexpr EntryId code{UINT32_MAX};

  [[gnu::noinline]] std::optional<EntryId> find(Range range);
  /// Does nothing if `range` meets one in the tree.
  [[gnu::noinline]] void insert(Range range, EntryId id);
  /// Takes out what `find(range)` would give, if anything.
  [[gnu::noinline]] void erase(Range range);

  /// Tries each node before its left subtree, and that before its right one.
  std::optional<EntryId> first_where(absl::FunctionRef<bool(EntryId)> wanted) const;

 private:
  using Index = std::uint32_t;
  static constexpr Index none = 0;

  enum Side : std::uint8_t { left, right, here };

  struct Node {
    Range range;
    EntryId id{};
    std::array<Index, 2> below{};
  };

  Side side_of(Range range, Index node) const;
  void lift(Index& link, Side side);
  /// Returns the side of the new root on which `range` lies. The tree must not be empty.
  Side bring_up(Range range);

  std::vector<Node> nodes_{Node{}};
  std::vector<Index> unused_;
  Index root_ = none;
};

}  // namespace tofrom
