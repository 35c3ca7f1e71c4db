// What one visit to a call site tells about the names of its items.
#pragma once

#include <vector>

#include "traces/name_request.h"
#include "traces/names/matching.h"

namespace tofrom::names {

struct Visit {
  std::vector<Clue> clues;
  /// For each item.
  std::vector<Candidates> candidates;
  /// No other visit could say otherwise about the items that have one name.
  bool is_certain = false;
};

/// Has no items if the site has no debug information.
Visit inspect(const raw::NameRequest& request, AddressSpace& space, SourceFiles& sources);

}  // namespace tofrom::names
