// Data constructs, which GCC's calls mark and LLVM's do not; and what else only a look ahead shows.
#pragma once

#include <absl/hash/hash.h>

#include <algorithm>

#include "traces/lowering/clauses.h"

namespace tofrom::lowering {

/// A thread's open data constructs. Closed ones keep their memory for the next.
class Regions {
 public:
  struct Region {
    /// See `Survey::mark_of`.
    std::size_t mark = 0;
    std::int32_t device = 0;
    std::vector<Item> items;
  };

  Region& open() {
    if (size_ == regions_.size()) regions_.emplace_back();
    return regions_[size_++];
  }
  const Region* innermost() const { return size_ != 0 ? &regions_[size_ - 1] : nullptr; }
  void close() { --size_; }

 private:
  std::vector<Region> regions_;
  std::size_t size_ = 0;
};

/// What a first pass over LLVM's calls has found.
class Survey {
 public:
  explicit Survey(const Spellings& spellings) : spellings_(spellings) {}

  void look_at(const Event& event) {
    if (event.kind == EventKind::register_image) {
      for (const Item& variable : event.items) {
        if (has(variable.type, MapType::link)) link_pointers_.insert(variable.begin);
      }
    }
    if (event.kind <= EventKind::kernel && !link_pointers_.empty()) find_linked(event);
    if (event.kind == EventKind::enter) latest_enters_[mark_of(event)] = event.site;
    if (event.kind == EventKind::exit &&
        (spellings_.has_line(event.site) || any_item_has(event, MapType::to))) {
      const auto start = latest_enters_.find(mark_of(event));
      if (start != latest_enters_.end()) region_sites_.insert(start->second);
    }
  }

  bool starts_region(const Event& enter) const {
    return region_sites_.contains(enter.site) ||
           any_item_has(enter, MapType::from | MapType::returns_address);
  }

  /// The same for both ends of a `target data`. They give the same line, and apart from `present`
  /// the same list.
  std::size_t mark_of(const Event& event) const {
    if (spellings_.has_line(event.site)) return static_cast<std::size_t>(event.site);
    std::size_t hash = 0;
    for (const Item& item : event.items) {
      hash = absl::HashOf(hash, without(item.type, MapType::present), item.name, item.member_of);
    }
    return hash;
  }

  /// The `link` variable that LLVM's `pointer` is for, as GCC declares it; null if never mapped.
  const Item* variable_behind(Address pointer) const {
    const auto found = linked_.find(pointer);
    return found != linked_.end() ? &found->second : nullptr;
  }

 private:
  static bool any_item_has(const Event& event, MapType types) {
    return std::ranges::any_of(event.items,
                               [&](const Item& item) { return has(item.type, types); });
  }

  // An image names only the pointer. The variable is all that is ever mapped through it.
  void find_linked(const Event& event) {
    for (const Item& item : event.items) {
      if (!has(item.type, MapType::pointer_and_object) || item.pointer == Address::null ||
          !link_pointers_.contains(item.base)) {
        continue;
      }
      Item& variable = linked_[item.base];
      const Range range = covering(covering(variable.range(), item.range()), {item.pointer, 0});
      variable = {range.begin, range.begin, range.bytes, MapType::link, 0, item.name};
    }
  }

  const Spellings& spellings_;
  absl::flat_hash_set<SiteId> region_sites_;
  /// By mark.
  absl::flat_hash_map<std::size_t, SiteId> latest_enters_;
  absl::flat_hash_set<Address> link_pointers_;
  absl::flat_hash_map<Address, Item> linked_;
};

}  // namespace tofrom::lowering
