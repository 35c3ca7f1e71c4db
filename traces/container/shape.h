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

/// A shape as the reader keeps it: a whole Record, and the places in it that change from one call
/// to the next. To decode a call is to fill those in.
class Shape {
 public:
  /// Takes one definition off the front of `bytes`. `symbols` translates the file's numbers.
  Shape(std::string_view& bytes, std::span<const std::uint32_t> symbols);
  Shape(const Shape&) = delete;

  const ShapeHeader& header() const { return header_; }
  bool is_skipped() const { return header_.kind >= first_optional_kind; }

  /// Both arrays must have a first element, even if the record takes none.
  const Record& fill(const std::uint64_t* addresses, const std::uint64_t* sizes) {
    first_group_.fill(addresses, sizes);
    for (const Group& group : more_groups_) group.fill(addresses, sizes);
    // The low half, as the container is little-endian.
    for (const Slot slot : narrow_slots_) std::memcpy(slot.field, sizes + slot.index, 4);
    return record_;
  }

  void fill_times(const std::uint64_t* times) {
    for (std::uint64_t* field : time_fields_) *field = *times++;
  }

 private:
  class Coder;

  struct Slot {
    void* field;
    std::size_t index;
  };

  /// Enough slots for most calls; spare ones point at `unused_`. Loading all values before storing
  /// any matters where the processor may not speculate past a store, as in many virtual machines.
  struct Group {
    static constexpr std::size_t addresses = 5;
    static constexpr std::size_t size = addresses + 2;

    std::array<Slot, size> slots;

    void fill(const std::uint64_t* address_values, const std::uint64_t* size_values) const {
      std::array<void*, size> fields;
      std::array<std::uint64_t, size> values;
#pragma GCC unroll 8
      for (std::size_t i = 0; i < size; ++i) {
        fields[i] = slots[i].field;
        values[i] = (i < addresses ? address_values : size_values)[slots[i].index];
      }
#pragma GCC unroll 8
      for (std::size_t i = 0; i < size; ++i) std::memcpy(fields[i], &values[i], sizeof values[i]);
    }
  };

  void form_groups(const std::vector<Slot>& addresses, const std::vector<Slot>& sizes);

  ShapeHeader header_{};
  Group first_group_{};
  std::vector<Group> more_groups_;
  std::vector<Slot> narrow_slots_;
  std::uint64_t unused_ = 0;
  Record record_;
  std::vector<std::uint64_t*> time_fields_;
};

}  // namespace tofrom::container
