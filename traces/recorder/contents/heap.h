#pragma once

#include "traces/recorder/contents/extent.h"

namespace tofrom::recorder::contents {

/// The size that the program asked malloc for, if a block starts at `address` and is remembered.
/// Otherwise 0.
uint64_t size_of_allocation_at(uint64_t address);

}  // namespace tofrom::recorder::contents
