#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>

namespace tofrom::recorder::contents {

using std::size_t;
using std::uint32_t;
using std::uint64_t;

/// The addresses from `begin` up to `end`, on either side.
struct Extent {
  uint64_t begin = 0;
  uint64_t end = 0;

  static Extent of(uint64_t begin, uint64_t bytes) {
    return {begin, begin + std::min(bytes, UINT64_MAX - begin)};
  }

  uint64_t bytes() const { return end - begin; }
  bool empty() const { return end <= begin; }
  bool holds(uint64_t address) const { return begin <= address && address < end; }
  bool covers(Extent other) const { return begin <= other.begin && other.end <= end; }
  bool overlaps(Extent other) const { return !shared_with(other).empty(); }
  Extent shared_with(Extent other) const {
    return {std::max(begin, other.begin), std::min(end, other.end)};
  }
  bool operator==(const Extent&) const = default;
};

/// Some bytes, which need not be adjacent.
struct Spot {
  uint64_t count = 0;
  /// From the first to the last.
  Extent hull;
  /// The bytes of the words that hold them, or 0 if those were not counted.
  uint64_t in_words = 0;

  /// In order of address.
  void add(uint64_t more, Extent part) {
    if (more == 0) return;
    hull = {count == 0 ? part.begin : hull.begin, part.end};
    count += more;
  }
  /// As when they are some of the members in an array of structures.
  bool has_gaps() const {
    return hull.bytes() >= 32 && 4 * std::max(count, in_words) <= 3 * hull.bytes();
  }
};

inline std::byte* bytes_at(uint64_t address) { return reinterpret_cast<std::byte*>(address); }

/// Rules out small numbers, negative ones and nearly all that are floating-point.
inline bool may_be_address(uint64_t word) { return word >= 1U << 22 && word >> 48 == 0; }
/// Memory that once held a pointer may now hold the user's data, which a trace must not.
inline bool is_pointer_value(uint64_t word) { return word == 0 || may_be_address(word); }

}  // namespace tofrom::recorder::contents
