#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "devices/survey.h"

namespace tofrom::devices {

/// Stands in for the recorded program's memory. Ranges overlap and are aligned as they were, up to
/// a page, and every page is resident from the start.
class HostMemory {
 public:
  /// Unless it `is_real` it takes nothing, and each address stands for itself.
  explicit HostMemory(const Needs& needs, bool is_real = true);
  HostMemory(const HostMemory&) = delete;
  ~HostMemory();

  /// The index of the extent that holds `address`, or else of the next one.
  std::size_t extent_at(Address address) const;
  std::span<const Extent> extents() const { return extents_; }
  std::span<Byte> memory_of(std::size_t extent) const {
    const Span addresses = extents_[extent].addresses;
    return {at(Address{addresses.begin}), addresses.bytes()};
  }

  /// Whether the survey saw a copy of the pages under `range`.
  bool holds(Range range) const;
  /// For an address that it holds.
  Byte* at(Address address) const {
    if (all_.empty()) return reinterpret_cast<Byte*>(number(address));
    const std::size_t extent = extent_at(address);
    return all_.data() + offsets_[extent] + (number(address) - extents_[extent].addresses.begin);
  }
  std::span<Byte> all() const { return all_; }

 private:
  std::span<const Extent> extents_;
  std::vector<std::uint64_t> offsets_;
  std::span<Byte> all_;
};

/// How much more memory this process can use, given the machine's, its control group's and its own
/// limits.
std::uint64_t available_host_bytes();

}  // namespace tofrom::devices
