// Guard zones, for devices whose memory comes from malloc. A block ends where a long run of
// untouched pages begins. A kernel that strays there does not fault, but makes a page resident.
#pragma once

#include <optional>

#include "traces/recorder/contents/extent.h"
#include "traces/recorder/guest.h"

namespace tofrom::recorder::contents {

inline constinit SpinLock guards_lock;

/// Once the runtime and its plugins are loaded.
void take_over_device_allocation();

/// The size of the block that the runtime is about to allocate on this thread, if it is to be
/// guarded.
inline TOFROM_THREAD_LOCAL size_t bytes_to_guard = 0;

/// Poisons the margins that alignment leaves around a block. False if it has no guards.
bool prepare_guards(Extent block, uint32_t poison);

/// Even to read such an address would leave a mark.
bool is_near_guarded_block(uint64_t address);

struct Overrun {
  /// At least; or 0 for an access before the block.
  uint64_t bytes_past;
  bool is_write;
};
/// Clears the marks that it finds.
std::optional<Overrun> find_overrun(Extent block, uint32_t poison);

}  // namespace tofrom::recorder::contents
