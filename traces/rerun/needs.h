// What a process needs of the runner, found by reading its calls once before any is issued.
#pragma once

#include <cstdint>
#include <map>
#include <set>

#include "engine/event.h"

namespace tofrom::rerun {

/// Packs the stretches of memory that a trace names into one, and keeps their order, their overlaps
/// and their alignment up to a granule.
class HostLayout {
 public:
  /// `granule` is a power of two.
  explicit HostLayout(std::uint64_t granule) : granule_(granule) {}

  /// A range that no program could have had stands only for its start.
  void add(Range range);
  /// Gives each stretch its place. Throws Error if they do not fit.
  void settle();

  /// For an address that was added.
  std::uint64_t offset_of(Address address) const;
  bool covers(Range range) const;
  /// A free granule lies before and after each stretch.
  std::uint64_t bytes() const { return bytes_; }

 private:
  struct Stretch {
    std::uint64_t last = 0;
    std::uint64_t offset = 0;
  };
  /// By first address.
  using Stretches = std::map<std::uint64_t, Stretch>;

  Stretches::const_iterator holding(Address address) const;

  std::uint64_t granule_;
  std::uint64_t bytes_ = 0;
  Stretches stretches_;
};

/// For the runner. No runtime looks at more of an address than this.
inline constexpr std::uint64_t host_granule_bytes = std::uint64_t{1} << 20;

struct Needs {
  HostLayout host;
  /// How many devices the process had.
  std::int32_t device_count = device_limit;
  /// Those that it named, the host apart.
  std::set<std::int32_t> devices{};

  void add(const Event& event);
  /// How many of the devices that it had, and named, the runtime must have in their place.
  std::int32_t used_devices() const;
};

/// The bytes from `side.begin` on that hold every row of a rectangle, or all of a plain copy.
std::uint64_t extent_of(const Item& side);

}  // namespace tofrom::rerun
