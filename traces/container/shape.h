#pragma once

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

  const Record& fill(const std::uint64_t* addresses, const std::uint64_t* sizes) {
    for (const Slot slot : address_slots_) std::memcpy(slot.field, addresses + slot.index, 8);
    for (const Slot slot : size_slots_) std::memcpy(slot.field, sizes + slot.index, 8);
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

  ShapeHeader header_{};
  std::vector<Slot> address_slots_;
  std::vector<Slot> size_slots_;
  std::vector<Slot> narrow_slots_;
  Record record_;
  std::vector<std::uint64_t*> time_fields_;
};

}  // namespace tofrom::container
