// Comparing an entry's two sides with what they were.
#pragma once

#include <span>

#include "traces/evidence.h"
#include "traces/recorder/contents/poison.h"
#include "traces/recorder/contents/table.h"

namespace tofrom::recorder::contents {

struct States {
  Spot host_newer;
  Spot device_newer;
  Spot unset;
  /// After a download: the bytes of poison that took the place of something other than zeros.
  uint64_t data_replaced = 0;

  /// Whether the host's copy is merely out of date, and holds no values of its own there.
  bool is_stale_on_host() const {
    return device_newer.count != 0 && !host_newer.hull.overlaps(device_newer.hull);
  }
};

struct Look {
  enum class After : std::uint8_t { nothing, upload, download };

  /// Within the entry.
  Extent host;
  /// The moment to give for writes that it finds, and for pointers that have moved.
  Moment writes = Moment::before;
  Moment now = Moment::before;
  /// A transfer makes the present values those to compare with from now on.
  After after = After::nothing;
  /// What to search a kernel's writes for.
  std::span<const Taint> taints{};
  bool tries_arithmetic = false;
};

/// Takes the first look, unless memory is short. `began_equal` is for a declared variable, whose
/// device copy still has the value that the host's had at first.
void start_watching(Entry& entry, bool began_equal);
void stop_watching(Entry& entry);

/// For an entry that is watched. Reports writes, poison that has spread and pointers that have
/// moved.
States look_at(Entry& entry, const Look& look);

/// After a look has found `newer`: one of those bytes that about `before` others precede, or 0.
uint64_t newer_on_host_after(Entry& entry, const Spot& newer, uint64_t before);

/// Since its last transfer, for an entry in a block of a CPU device.
bool has_changed_on_device(const Entry& entry, Extent there);

/// What the two sides of a pointer held after its last transfer.
struct PointerValues {
  uint64_t host;
  uint64_t device;
};
PointerValues bases_at(const Entry& entry, uint64_t place);

}  // namespace tofrom::recorder::contents
