// What the host does between calls: to data that is newer on a device, and to data in flight.
#pragma once

#include <sys/types.h>

#include <span>

#include "engine/event.h"
#include "traces/evidence.h"
#include "traces/recorder/contents/extent.h"
#include "traces/recorder/guest.h"

namespace tofrom::recorder::contents {

/// No other lock of ours is taken under it but the pool's.
inline constinit SpinLock accesses_lock;

// Nothing is watched while any thread is in the runtime. The first reports what has been seen.
void pause_host_watches();
struct Watching {
  /// Counts the site's earlier calls.
  uint64_t round = 0;
  /// 0 for none.
  pid_t thread = 0;
};
void resume_host_watches(Watching watching);
void forget_pauses_of_other_threads(int own_pauses);

/// The host should not read the first or the last of `spot`, nor `middle` unless that is 0. They
/// replace any others of `looked_at`.
void suspect_host_read(EvidenceKind kind, int device, Extent looked_at, const Spot& spot,
                       uint64_t middle, uint64_t rank);

/// A transfer that an async queue has yet to make, as far as the program knows.
struct Flight {
  int device = 0;
  Extent host;
  Queue queue{};
  bool is_download = false;
  bool changes_host = false;
  /// Of the host's bytes, which the transfer has in fact read or written already.
  uint64_t hash = 0;
};
void add_flight(const Flight& flight);
/// Work on `queue`, or the host itself if that is none, waits for `awaited`.
void wait_for_flights(Queue queue, Queue awaited);

/// Ends every watch on `host`, as a transfer is about to use it.
void end_host_watches(Extent host);
/// The same, as the program is freeing it. `callers` gives the site.
void end_watches_on_freed(Extent host, std::span<const uint64_t> (*callers)());

}  // namespace tofrom::recorder::contents
