// libgomp tells a plugin of blocks, not of the entries in them. Its routines could, but each lookup
// reshapes its search tree, and the shape can decide a count. So the tree is read where it lies.
#pragma once

#include <optional>

#include "traces/recorder/contents/extent.h"

namespace tofrom::recorder::contents {

struct GompEntry {
  Extent host;
  uint64_t there = 0;
};

/// The lowest entry that overlaps `host`: an empty one if there is none, and nothing if the tree
/// cannot be read.
std::optional<GompEntry> first_gomp_entry_in(int device, Extent host);

}  // namespace tofrom::recorder::contents
