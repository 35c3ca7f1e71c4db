// What a scenario's directives say beyond their list items, so that any compiler's calls can be
// made of them.
//
// A call has the list items as they were written. Before one there may be notes, which are
// `literal` items: its variable, each pointer on the way to it, and a range that a compiler takes
// for its own. The `native_bits` of all these hold Facts, unless they hold OpenACC's flags.
//
// A converted scenario stores all this, so it is part of the trace format: add Facts at the end,
// and change neither the meaning of one nor `turn_shift`.
#pragma once

#include <cstdint>

#include "engine/event.h"
#include "traces/text/vocabulary.h"

namespace tofrom::lowering {

enum class Fact : std::uint32_t {
  none = 0,
  // The kinds of note.
  variable = 1U << 0,
  /// A pointer or descriptor, with its value. `base` is the start of the object that holds it.
  /// If only part of one of a descriptor's elements is meant, `words` is that element's range.
  followed = 1U << 1,
  /// For a section of a member, that member. For one with gaps, what is moved if they go unseen.
  mistaken = 1U << 2,

  /// The item is a member of a structure at its `base`.
  member = 1U << 3,
  fortran = 1U << 4,
  /// The variable is outside any function.
  global = 1U << 5,
  floating = 1U << 6,
  /// Not an allocatable. It is also on what a mapper pushes for such a component.
  fortran_pointer = 1U << 7,
  fortran_target = 1U << 8,
  /// No `declare mapper` asked for the item's mapper.
  implicit_mapper = 1U << 9,
  // An update's section with `words`, which are Clang's dimensions.
  has_gaps = 1U << 10,
  has_stride = 1U << 11,
  /// The stride is a constant, which is all that Clang 22 sees.
  has_constant_stride = 1U << 12,
  /// Its constants alone show that it is not contiguous, whatever its strides.
  has_evident_gaps = 1U << 13,
  /// OpenACC: a data construct around the kernel names it.
  visible = 1U << 14,
  /// OpenACC: a scalar or pointer that `kernels` uses, and no clause names.
  kernels_scalar = 1U << 15,
  /// The pointer that is followed is a member, or an element of one.
  in_structure = 1U << 16,
};

}  // namespace tofrom::lowering

template <>
inline constexpr bool tofrom::is_flags<tofrom::lowering::Fact> = true;

namespace tofrom::lowering {

/// Above the Facts is the place of the item's variable in LLVM's call, from 1, if that differs from
/// the order of writing.
inline constexpr int turn_shift = 32;

inline constexpr MapType motion = MapType::to | MapType::from;

constexpr MapType only(MapType type, MapType kept) { return MapType{bits(type) & bits(kept)}; }

inline Fact facts_of(const Item& item) {
  return (item.native_bits & text::acc_flags_mark) == 0 ? static_cast<Fact>(item.native_bits)
                                                        : Fact::none;
}

inline bool is_note(const Item& item) {
  return has(facts_of(item), Fact::variable | Fact::followed | Fact::mistaken);
}

}  // namespace tofrom::lowering
