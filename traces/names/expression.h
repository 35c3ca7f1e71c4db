// DWARF expressions, evaluated against a waiting process.
#pragma once

#include <elfutils/libdw.h>

#include <array>
#include <cstdint>
#include <optional>
#include <span>

#include "traces/name_request.h"
#include "traces/names/address_space.h"

namespace tofrom::names {

/// Nothing where the process or its debug information does not tell.
using Known = std::optional<std::uint64_t>;

/// What an expression may refer to.
struct Frame {
  AddressSpace* space = nullptr;
  std::uint64_t load_bias = 0;
  /// Within the call instruction, as linked.
  std::uint64_t code = 0;
  std::array<Known, raw::register_count> registers{};
  Known call_frame_address{};
  Known base{};
};

struct Location {
  /// The address, or with `is_value` the contents of something that has none.
  std::uint64_t number = 0;
  bool is_value = false;
  /// Where the address was last read from: the hidden pointer to a dummy argument, for one.
  Known holder{};
};

std::optional<Location> evaluate(std::span<const Dwarf_Op> expression, const Frame& frame,
                                 Known object = {});
/// Picks the expression for the frame's code, if the attribute is a list.
std::optional<Location> evaluate(Dwarf_Attribute* attribute, const Frame& frame, Known object = {});

}  // namespace tofrom::names
