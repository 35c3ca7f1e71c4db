// Catches the host's first access to a large range, on any thread, by protecting its pages.
//
// Only ranges that a correct program leaves alone may be trapped, and only their whole pages are.
// Such a program then never faults, and passes no trapped page to a system call.
#pragma once

#include "traces/recorder/contents/extent.h"

namespace tofrom::recorder::contents {

inline constexpr size_t page_trap_count = 16;

struct PageFault {
  /// 0 if there was none.
  uint64_t address = 0;
  uint64_t code = 0;
  bool is_write = false;
};

// One thread at a time may use these. `host` must be writable, and on no stack.
void set_page_trap(size_t index, Extent host);
PageFault lift_page_trap(size_t index);

/// From any thread, at any time.
void open_trapped_pages();

}  // namespace tofrom::recorder::contents
