// What is left unwatched: by the user's wish, to spare memory, and to spare time.
#pragma once

#include <string_view>

#include "traces/recorder/contents/extent.h"

namespace tofrom::recorder::contents {

/// Before any of the others.
void read_limits();

/// Whether mappings that are never touched cost the program nothing.
bool has_address_space_to_spare();
bool is_time_to_watch();
bool chooses_variables();
/// Whether an expression such as `grid.now[0:n]` names one of the variables that the user chose.
bool is_chosen(std::string_view expression);
void choose_item(uint64_t caller, size_t index);
bool is_chosen_item(uint64_t caller, size_t index);

// The rest need the watcher's lock.

/// False if the program might then run out.
bool reserve_memory(uint64_t bytes);
void release_memory(uint64_t bytes);

/// What one call site has cost so far.
struct SiteCost {
  uint64_t caller = 0;
  uint64_t visits = 0;
  uint64_t bytes_looked_at = 0;

  // The intervals are prime, so as not to keep step with a program's own.
  bool is_due_a_look() const { return bytes_looked_at < uint64_t{1} << 30 || visits % 17 == 0; }
  bool is_due_watchpoints() const { return visits <= 128 || visits % 61 == 0; }
};
SiteCost& cost_of(uint64_t caller);

}  // namespace tofrom::recorder::contents
