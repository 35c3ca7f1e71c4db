#pragma once

#include <absl/container/btree_map.h>
#include <absl/container/inlined_vector.h>

#include <cstdint>

#include "engine/address.h"

namespace tofrom {

/// What the runtime remembers about an attached pointer or Fortran descriptor.
struct Shadow {
  /// The pointer or descriptor itself, on the host.
  Range host;
  /// The value that it was given on the device.
  DeviceAddress value;
  /// Tells apart the allocations that have used `value.block`.
  std::uint32_t allocation = 0;
  /// How often it is attached. Without counters, 1.
  std::uint32_t count = 1;
  /// Stands for the rest of a descriptor: bounds, strides and type.
  std::uint64_t descriptor_hash = 0;
};

/// The shadows of one entry, in the order in which libomptarget sends them again: up to two in
/// the order last written, more by address (its container is an llvm::SmallSet of 2).
class Shadows {
 public:
  Shadow* find(Address pointer) {
    for (Shadow& shadow : few_) {
      if (shadow.host.begin == pointer) return &shadow;
    }
    return many_.empty() ? nullptr : find_among_many(pointer);
  }

  /// Adds `shadow`, in place of any other at its address.
  [[gnu::noinline]] void put(const Shadow& shadow) {
    if (many_.empty()) {
      if (const Shadow* old = find(shadow.host.begin)) few_.erase(old);
      if (few_.size() < 2) {
        few_.push_back(shadow);
        return;
      }
      for (const Shadow& other : few_) many_.emplace(other.host.begin, other);
      few_.clear();
    }
    many_.insert_or_assign(shadow.host.begin, shadow);
  }

  bool any_begins_in(Range range) const {
    for (const Shadow& shadow : few_) {
      if (range.holds(shadow.host.begin)) return true;
    }
    const auto first = many_.lower_bound(range.begin);
    return first != many_.end() && range.holds(first->first);
  }

  template <class Visit>
  void for_each(Visit visit) const {
    for (const Shadow& shadow : few_) visit(shadow);
    for (const auto& [pointer, shadow] : many_) visit(shadow);
  }

  template <class Visit>
  void for_each_outside(Range range, Visit visit) const {
    for (const Shadow& shadow : few_) {
      if (!range.holds(shadow.host.begin)) visit(shadow);
    }
    for (auto at = many_.begin(); at != many_.end() && at->first < range.begin; ++at)
      visit(at->second);
    for (auto at = many_.rbegin(); at != many_.rend() && at->first >= range.clipped_end(); ++at)
      visit(at->second);
  }

  [[gnu::noinline]] void clear() {
    few_.clear();
    many_.clear();
  }

  std::size_t attached() const {
    std::size_t pointers = 0;
    for_each([&](const Shadow& shadow) { pointers += shadow.count != 0 ? 1 : 0; });
    return pointers;
  }

 private:
  [[gnu::noinline]] Shadow* find_among_many(Address pointer) {
    const auto found = many_.find(pointer);
    return found == many_.end() ? nullptr : &found->second;
  }

  absl::InlinedVector<Shadow, 1> few_;
  absl::btree_map<Address, Shadow> many_;
};

}  // namespace tofrom
