// Turns what GCC's compilers say into the engine's vocabulary.
#pragma once

#include <span>

#include "engine/event.h"
#include "traces/raw_log.h"

namespace tofrom::gomp {

/// Fills in `event.items` from `given`, the items of a directive or an image as they were logged.
/// The event has its kind, its traits and an item for each; their names and device addresses stay.
void decode(std::span<const raw::Item> given, Event& event);

}  // namespace tofrom::gomp
