// The runtimes' own words for an item. They are found by asking the decoders, so that the two ways
// cannot disagree.
#pragma once

#include <cstdint>

#include "engine/event.h"
#include "traces/gomp_abi.h"

namespace tofrom::rerun {

std::uint64_t llvm_type_of(const Item& item);
std::uint64_t llvm_entry_flags_of(const Item& variable);

struct GompKind {
  gomp::Kind kind{};
  /// False if libgomp has no kind for all that the item asks, and this is the nearest.
  bool is_exact = true;
};

/// For an item that is not a structure.
GompKind gomp_kind_of(const Item& item, const Event& call);

}  // namespace tofrom::rerun
