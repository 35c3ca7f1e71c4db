// What `record --contents` saw of a program's data. Header-only, as the recorder shares it.
#pragma once

#include <cstdint>

#include "engine/address.h"
#include "engine/event.h"

namespace tofrom {

/// Traces store these numbers: add new kinds at the end. docs/contents.md says when each is made.
enum class EvidenceKind : std::uint8_t {
  /// Nothing is known about `host`, or with no range about this call: a limit was in the way.
  unwatched,

  // One side's bytes changed since the last look, and not by a transfer. The range may reach up to
  // 1 KiB into bytes that had changed earlier.
  host_wrote,
  device_wrote,

  // States. `count` bytes are in that state, and `host` runs from the first to the last of them.
  /// The host changed them since they were mapped or copied, and the device has other values.
  host_newer,
  device_newer,
  /// The device's copy still holds the poison of fresh memory.
  unset,

  // Transfers. `value` is the hash of the bytes, and `count` is 0 if the destination had them.
  uploaded,
  downloaded,
  /// `count` bytes of poison came back. `value` of them replaced something other than zeros.
  unset_downloaded,

  // A kernel wrote `count` bytes that derive from the poison of the entry at `value`, or 0.
  /// They are that poison, or a NaN with its payload.
  poison_spread,
  /// They are integers close to it, or multiples of it. Chance gives one in 2^14 such values.
  poison_computed,

  // `host` is a pointer's own place, and `value` what it holds.
  /// The host's pointer is no longer `count`, which it was when the device's was set.
  pointer_moved,
  /// The device's copy holds an address in host data that is mapped.
  pointer_unattached,
  /// The call replaced the host's pointer, which was `count`.
  pointer_overwritten,

  /// A kernel went `count` bytes or more past the entry, or before it if `count` is 0. `value` is 1
  /// if it is known to have written there.
  overrun,
  /// Only the first `count` bytes of the item lie in its allocation, or in any memory.
  oversized,
  /// `host`, a whole entry, lost its memory at `site`.
  host_freed,
  frame_ended,

  // Accesses to one watched word, which is `host`.
  /// The host read it at `site`, while the device had or had dropped a newer value, or after poison
  /// came back to it. `count` is 0 if that might have been a store of the same value.
  host_read,
  /// The host did so at `site` while the Queue in `value` had a transfer of it to make.
  read_in_flight,
  wrote_in_flight,
  /// A kernel read the device's copy, which was older than the host's; or was poison.
  kernel_read_stale,
  kernel_read_unset,
  /// A kernel followed a host pointer to it. `value` is that pointer's place, or 0 for an argument.
  kernel_touched_host,
  /// As `host_read`, after a copy back replaced the host's own newer value.
  host_read_overwritten,
};
inline constexpr EvidenceKind last_evidence_kind = EvidenceKind::host_read_overwritten;

/// When, within its call, a piece of evidence was true.
enum class Moment : std::uint8_t {
  /// Before the call changed the range. For a write: at some time since the last look.
  before,
  /// A kernel's uploads are done, and it is about to start.
  launch,
  /// While the kernel ran.
  kernel,
  /// The call's transfers are done.
  after,
  /// The entry is about to be deleted, and the device's copy with it.
  removal,
};

/// A conclusion about the data behind a host range. The engine never sees these.
struct Observation {
  EvidenceKind kind{};
  Moment when{};
  std::int32_t device = 0;
  Range host{};
  std::uint64_t count = 0;
  std::uint64_t value = 0;
  SiteId site{};

  bool operator==(const Observation&) const = default;
};

/// Whether so few bytes of a range have changed that it was not cleared or filled, which changes at
/// least one in eight.
constexpr bool is_sparse(std::uint64_t changed, std::uint64_t all) { return changed <= all / 16; }

/// How much evidence a process has.
enum class Contents : std::uint8_t {
  none,
  /// The system refused watchpoints, so most accesses to single words went unseen.
  writes,
  accesses,
};

}  // namespace tofrom
