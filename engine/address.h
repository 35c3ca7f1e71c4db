#pragma once

#include <cstdint>

namespace tofrom {

/// An address as the recorded program saw it. Arithmetic wraps, as it does in the runtimes.
enum class Address : std::uint64_t { null = 0 };

constexpr std::uint64_t number(Address address) { return static_cast<std::uint64_t>(address); }
constexpr Address operator+(Address a, std::uint64_t bytes) { return Address{number(a) + bytes}; }
constexpr Address operator-(Address a, std::uint64_t bytes) { return Address{number(a) - bytes}; }
constexpr std::uint64_t operator-(Address a, Address b) { return number(a) - number(b); }

/// The half-open range [begin, begin + bytes).
struct Range {
  Address begin{};
  std::uint64_t bytes = 0;

  constexpr Address end() const { return begin + bytes; }
  /// For a size that is wrong, such as a negative one, and runs off the address space.
  constexpr Address clipped_end() const { return end() < begin ? Address{UINT64_MAX} : end(); }
  constexpr bool holds(Address address) const { return address - begin < bytes; }
  bool operator==(const Range&) const = default;
};

/// A block of one device's memory. Blocks that share an id one after another are those that the
/// model expects at the same real address.
enum class BlockId : std::uint32_t {
  /// No block that the model knows: the offset is the real address itself.
  absolute = 0
};

/// A place in device memory. The model never knows where a block really is.
struct DeviceAddress {
  BlockId block{};
  std::uint64_t offset = 0;

  static constexpr DeviceAddress absolute(Address address) {
    return {BlockId::absolute, number(address)};
  }
  constexpr DeviceAddress operator+(std::uint64_t bytes) const { return {block, offset + bytes}; }
  constexpr DeviceAddress operator-(std::uint64_t bytes) const { return {block, offset - bytes}; }
  bool operator==(const DeviceAddress&) const = default;
};

inline constexpr std::uint64_t pointer_bytes = 8;

}  // namespace tofrom
