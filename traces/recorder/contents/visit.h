// One call, as the watcher sees it.
#pragma once

#include "traces/recorder/call.h"
#include "traces/recorder/contents/limits.h"
#include "traces/recorder/contents/look.h"
#include "traces/recorder/contents/pool.h"
#include "traces/recorder/contents/watchpoints.h"

namespace tofrom::recorder::contents {

/// A list item, whichever compiler made it.
struct Named {
  enum class Role : std::uint8_t {
    data,
    /// `host` is the pointer's own place.
    pointer,
    /// Passed by value, which is `host.begin`.
    value,
  };

  Role role{};
  bool uploads = false;
  bool downloads = false;
  bool is_chosen = false;
  Extent host;
  /// For data, where its array starts. For a pointer, its bias.
  uint64_t base = 0;
  bool is_oversized = false;

  /// A zero-length section stands for the entry that holds it.
  Extent sought() const { return host.empty() ? Extent::of(host.begin, 1) : host; }
  Extent part_of(const Entry& entry) const {
    return host.empty() ? entry.host : host.shared_with(entry.host);
  }
};

struct Transfer {
  int device = 0;
  Extent host;
  Extent there;
  /// Of the destination before it, or 0 if that is fresh.
  uint64_t old_hash = 0;
  /// The host's own newer bytes, which a download replaces.
  Spot overwritten{};
};

struct HeldPointer {
  uint64_t place = 0;
  uint64_t value = 0;
};

struct Visit {
  /// Null for an operation that lies in no call.
  const Call* call = nullptr;
  EventKind kind = EventKind::background;
  /// Null if the call's device is not watched.
  Table* table = nullptr;
  int device = host_device;
  uint64_t number = 0;
  SiteCost* cost = nullptr;
  uint64_t round = 0;
  /// By the limit on time; and also by the site's cost, which spares only looks that no transfer or
  /// deletion calls for.
  bool watches = false;
  bool looks = false;
  bool arms = false;
  /// To what a write that is found now is owed.
  Moment writes = Moment::before;

  List<Named> items;
  /// Where the search for the item of the next allocation starts.
  size_t next_item = 0;
  List<Queue> waits;
  /// The host ranges of the entries that it made.
  List<Extent> fresh;
  Extent last_block;
  List<Transfer> downloads;
  bool has_transferred = false;
  List<HeldPointer> pointers;

  // For a kernel.
  bool is_counted_kernel = false;
  List<Extent> reach;
  List<Taint> taints;
  List<Suspect> suspects;
  /// A host address inside the stale bytes of some entry, or 0.
  uint64_t inner_stale = 0;

  /// The start of the data construct around this one's.
  Visit* outer_region = nullptr;

  Queue queue() const { return call != nullptr ? call->header.queue : Queue::none; }
};

// items.cpp
void add_item(Visit& visit, const raw::Item& item, size_t index);
void report_oversized_items(Visit& visit);

// entries.cpp
void forget_declared_variables();
/// Takes the watcher's lock itself.
void find_declared_variables(Visit& visit);
bool is_declared(uint64_t address);
List<Extent>& declared_variables();
/// Brings the table up to date for the call's items, once their uploads are done.
void meet_entries(Visit& visit);
void learn_from_items(Visit& visit);
void remove_entry(Visit& visit, Entry& entry);

// looks.cpp
/// Starts to watch it if that has become possible, and otherwise says that it is not.
bool ensure_watched(Visit& visit, Entry& entry);
States look(Visit& visit, Entry& entry, Extent host, Moment now, Look::After after = {});
void report_state(EvidenceKind kind, Moment when, const Entry& entry, const Spot& spot);
/// How telling it would be if the host read a byte.
enum class Staleness : std::uint8_t { dropped, not_copied_back, left_on_device, overwritten };
void watch_for_host_read(const Visit& visit, int device, Extent looked_at, const Spot& spot,
                         Staleness staleness, uint64_t middle = 0);
/// For a look that has just found `states`.
void watch_if_stale(Visit& visit, Entry& entry, Extent looked_at, const States& states,
                    Staleness staleness);
void look_after_call(Visit& visit);
void note_pointers(Visit& visit, Entry& entry, Extent named);
void report_overwritten_pointers(const Visit& visit);

// kernels.cpp
void before_kernel(Visit& visit);
void check_guards(Visit& visit);

// kernel_accesses.cpp
void take_over_thread_creation();
void watch_kernel(Visit& visit, bool is_running);
void report_kernel_accesses(Visit& visit);

// transfers.cpp
void before_operation(Visit& visit, const raw::Operation& operation);
void after_operation(Visit& visit, const raw::Operation& operation);
void settle_downloads(Visit& visit);
/// Once a routine that allocates has returned.
void poison_routines_block(Visit& visit);
/// The poison of the block that this thread has just allocated, until it has uploaded to it.
inline TOFROM_THREAD_LOCAL uint32_t staging_poison = 0;

/// The watcher's lock, over its tables and scratch memory. The runtime's own may be held outside
/// it.
inline constinit pthread_mutex_t watchers_mutex = PTHREAD_MUTEX_INITIALIZER;
class WatchersLock {
 public:
  WatchersLock() { pthread_mutex_lock(&watchers_mutex); }
  WatchersLock(const WatchersLock&) = delete;
  ~WatchersLock() { pthread_mutex_unlock(&watchers_mutex); }
};

}  // namespace tofrom::recorder::contents
