#pragma once

#include <array>
#include <cstdint>
#include <cstring>
#include <span>
#include <string_view>
#include <vector>

#include "traces/container/layout.h"
#include "traces/record.h"

namespace tofrom::container {

struct StoredShape {
  ShapeHeader header;
  std::string_view words;
};

/// Takes one definition off the front of `bytes`.
StoredShape take_shape(std::string_view& bytes);

/// A shape as the reader keeps it: a whole Record, and the places in it that change from one call
/// to the next. To decode a call is to fill those in.
class Shape {
 public:
  /// `symbols` translates the file's numbers.
  Shape(StoredShape stored, std::span<const std::uint32_t> symbols, bool with_times);
  Shape(const Shape&) = delete;

  const ShapeHeader& header() const { return header_; }
  const Record& record() const { return record_; }

  /// Moves `times` on. False for a record of a kind that readers may skip.
  bool fill(const std::uint64_t* addresses, const std::uint64_t* sizes,
            const std::uint64_t*& times) {
    for (const Slot& slot : first_addresses_) slot.fill(addresses);
    first_size_.fill(sizes);
    if (!has_more_) [[likely]]
      return true;
    for (const Slot& slot : address_slots_) slot.fill(addresses);
    for (const Slot& slot : size_slots_) slot.fill(sizes);
    if (!has_rare_) return true;
    // The low half, as the container is little-endian.
    for (const Slot& slot : narrow_slots_) std::memcpy(slot.field, sizes + slot.index, 4);
    if (with_times_) {
      for (std::size_t i = 0; i < time_fields_.size(); ++i) *time_fields_[i] = times[i];
      times += header_.times;
    }
    return !is_skipped();
  }

 private:
  class Coder;

  struct Slot {
    void* field;
    std::size_t index;

    void fill(const std::uint64_t* values) const { std::memcpy(field, values + index, 8); }
  };

  bool is_skipped() const { return header_.kind >= first_optional_kind; }
  Slot take_slot(std::vector<Slot>& slots);

  ShapeHeader header_{};
  bool with_times_;
  bool has_more_ = false;
  bool has_rare_ = false;
  /// As many as a call with one item has, to fill with no loop. Those it lacks lead to `unused_`.
  std::array<Slot, 3> first_addresses_{};
  Slot first_size_{};
  Record record_;
  std::uint64_t unused_ = 0;
  std::vector<Slot> address_slots_;
  std::vector<Slot> size_slots_;
  std::vector<Slot> narrow_slots_;
  std::vector<std::uint64_t*> time_fields_;
};

}  // namespace tofrom::container
