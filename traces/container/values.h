// Columns of 64-bit values. A value that was seen lately is stored as its distance back, in one
// byte. The others are split into byte planes, where their common high bytes compress to nothing.
#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <vector>

#include "traces/container/chunk.h"

namespace tofrom::container {

/// One column of distances, then a plane for each byte.
inline constexpr std::size_t columns_of_values = 9;

/// Fills `planes`, least significant first. A plane of zeros stays empty.
template <class Integer>
void split_planes(const std::vector<Integer>& values, std::span<Column> planes) {
  Integer used = 0;
  for (const Integer value : values) used |= value;
  for (std::size_t p = 0; p < sizeof(Integer); ++p) {
    planes[p].resize(((used >> (8 * p)) & 0xff) != 0 ? values.size() : 0);
    const Integer* in = values.data();
    for (char& byte : planes[p]) byte = static_cast<char>(*in++ >> (8 * p));
  }
}

/// Fills `values` from the planes that start at column `first`.
template <class Integer>
void join_planes(ChunkReader& chunk, std::size_t first, std::span<Integer> values);

class ValueEncoder {
 public:
  void start_record() { record_start_ = values_.size(); }
  std::size_t count_in_record() const { return values_.size() - record_start_; }
  std::size_t count() const { return values_.size(); }

  /// Returns 0 for the value 0, and otherwise its place among this record's values, from 1.
  std::uint32_t add(std::uint64_t value) {
    if (value == 0) return 0;
    std::uint32_t& latest = latest_[(value * 0x9e37'79b9'7f4a'7c15) >> (64 - hash_bits)];
    const bool seen = latest - 1 < values_.size() && values_[latest - 1] == value;
    if (!seen || latest <= record_start_) {
      const std::size_t distance = values_.size() + 1 - latest;
      const bool near = seen && distance <= UINT8_MAX;
      distances_.push_back(static_cast<char>(near ? distance : 0));
      if (!near) fresh_.push_back(value);
      values_.push_back(value);
      latest = static_cast<std::uint32_t>(values_.size());
    }
    return static_cast<std::uint32_t>(latest - record_start_);
  }

  /// Moves what has been added into `columns_of_values` columns.
  void flush(std::span<Column> columns);

 private:
  static constexpr int hash_bits = 12;

  std::vector<std::uint64_t> values_;
  std::size_t record_start_ = 0;
  Column distances_;
  std::vector<std::uint64_t> fresh_;
  /// One more than the index at which a value with this hash was last added.
  std::array<std::uint32_t, std::size_t{1} << hash_bits> latest_{};
};

class ValueDecoder {
 public:
  /// Zeros follow the values, so that a reader may look this far ahead without a check.
  static constexpr std::size_t padding = 256;

  /// Decodes the columns that start at `first`.
  void decode(ChunkReader& chunk, std::size_t first);
  std::span<const std::uint64_t> values() const {
    return {values_.data() + padding, distances_.size()};
  }

 private:
  std::vector<std::uint8_t> distances_;
  std::vector<std::uint64_t> fresh_;
  std::vector<std::uint64_t> values_;
};

}  // namespace tofrom::container
