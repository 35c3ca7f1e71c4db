#include "traces/recorder/contents/host_accesses.h"

#include <mutex>
#include <utility>

#include "traces/recorder/contents/digest.h"
#include "traces/recorder/contents/frames.h"
#include "traces/recorder/contents/page_traps.h"
#include "traces/recorder/contents/report.h"
#include "traces/recorder/contents/table.h"
#include "traces/recorder/contents/watchpoints.h"

namespace tofrom::recorder::contents {
namespace {

/// The latest few of something.
template <class T, size_t limit>
struct Latest {
  T items[limit]{};
  size_t count = 0;

  std::span<T> all() { return {items, count}; }
  bool is_full() const { return count == limit; }
  void add(const T& item) { items[count++] = item; }
  template <class Predicate>
  void remove_if(Predicate goes) {
    count = static_cast<size_t>(std::remove_if(items, items + count, goes) - items);
  }
};

struct QueuedFlight : Flight {
  /// A bit for each queue whose end implies this flight's. Queues that share one end it too soon.
  uint64_t awaited_by = 0;
  bool is_on_stack = false;
};

struct StaleBytes : Suspect {
  /// As they were when they became stale.
  uint32_t first_word = 0;
  uint32_t last_word = 0;
  uint64_t middle = 0;
  uint32_t middle_word = 0;
};

constinit Latest<StaleBytes, 16> stale_bytes{};
constinit Latest<QueuedFlight, page_trap_count> flights{};
/// Drawn from both of those while the watches are on.
constinit Latest<Suspect, 16 + page_trap_count> armed{};
constinit int pauses = 0;
constinit bool watches_are_on = false;
constinit Watching last_watching{};

uint64_t bit_of(Queue queue) {
  return queue == Queue::all ? UINT64_MAX : uint64_t{1} << static_cast<uint32_t>(queue) % 64;
}

raw::Evidence race_with(const Flight& flight, bool is_write, Extent host) {
  return evidence(is_write ? EvidenceKind::wrote_in_flight : EvidenceKind::read_in_flight,
                  Moment::before, flight.device, host,
                  flight.is_download && !flight.changes_host ? 0 : 1,
                  static_cast<uint32_t>(flight.queue));
}

/// Holds the lock, and logs what was found once it has let go.
class Findings {
 public:
  Findings() { accesses_lock.lock(); }
  Findings(const Findings&) = delete;
  ~Findings() {
    accesses_lock.unlock();
    for (const auto& [seen, code] : found_.all())
      report_between_calls(seen, {&code, code != 0 ? 1U : 0U});
  }

  void add(const raw::Evidence& seen, uint64_t code) {
    if (!found_.is_full()) found_.add({seen, code});
  }

 private:
  struct Found {
    raw::Evidence seen;
    uint64_t code;
  };
  Latest<Found, page_trap_count + watchpoint_count> found_;
};

template <class Predicate>
void drop_flights(Predicate goes) {
  flights.remove_if([&](const QueuedFlight& flight) {
    if (!goes(flight)) return false;
    interest.remove(flight.host);
    return true;
  });
}

template <class Predicate>
void drop_stale_bytes_if(Predicate goes) {
  stale_bytes.remove_if([&](const StaleBytes& suspect) {
    if (!goes(suspect)) return false;
    interest.remove(Extent::of(suspect.bytes.begin, 1));
    return true;
  });
}

void drop_stale_bytes(Extent host) {
  drop_stale_bytes_if([&](const Suspect& stale) { return host.holds(stale.bytes.begin); });
  for (StaleBytes& stale : stale_bytes.all()) {
    if (host.holds(stale.middle)) stale.middle = 0;
    if (!host.holds(stale.bytes.end - 1)) continue;
    stale.middle = 0;
    stale.bytes.end = stale.bytes.begin + 1;
    stale.last_word = stale.first_word;
  }
}

// A write that no watch caught still shows in the hash.
template <class Predicate>
void land_flights(Findings& findings, Predicate lands) {
  drop_flights([&](const QueuedFlight& flight) {
    if (!lands(flight)) return false;
    const uint64_t hash = digest_of_host(flight.host).hash;
    if (hash != 0 && hash != flight.hash) findings.add(race_with(flight, true, flight.host), 0);
    return true;
  });
}

void judge(Findings& findings, const Suspect& suspect) {
  const Access access = suspect.access;
  raw::Evidence seen = suspect.seen;
  const bool is_store = access.kind == Access::Kind::store;
  if (seen.kind == EvidenceKind::host_read || seen.kind == EvidenceKind::host_read_overwritten) {
    const size_t before = stale_bytes.count;
    drop_stale_bytes_if([&](const Suspect& stale) { return stale.bytes.end == suspect.bytes.end; });
    seen.count = access.kind != Access::Kind::load_or_idle_store ? 1 : 0;
    if (!is_store && stale_bytes.count != before) findings.add(seen, access.code);
    return;
  }
  if (is_store) seen.kind = EvidenceKind::wrote_in_flight;
  drop_flights([&](const Flight& flight) {
    if (!flight.host.holds(suspect.bytes.begin)) return false;
    findings.add(seen, access.code);
    return true;
  });
}

void turn_off(Findings& findings) {
  if (!std::exchange(watches_are_on, false)) return;
  PageFault faults[page_trap_count];
  for (size_t i = 0; i < flights.count; ++i) faults[i] = lift_page_trap(i);
  for (Suspect& suspect : armed.all()) {
    disarm(suspect);
    if (suspect.access.kind != Access::Kind::none) judge(findings, suspect);
  }
  armed.count = 0;
  for (const PageFault& fault : faults) {
    drop_flights([&](const Flight& flight) {
      if (!flight.host.holds(fault.address)) return false;
      findings.add(race_with(flight, fault.is_write, Extent::of(fault.address, 1)), fault.code);
      return true;
    });
  }
}

// Overwritten bytes are seldom a fault, so a suspect beside up to two of them still counts as
// alone.
void watch_more_of_lone_suspect() {
  const auto is_likely = [](const Suspect& each) {
    return armed.count == 1 || each.seen.kind != EvidenceKind::host_read_overwritten;
  };
  if (armed.count >= watchpoint_count || std::ranges::count_if(armed.all(), is_likely) != 1) return;
  const Suspect& only = *std::ranges::find_if(armed.all(), is_likely);
  if (only.bytes.bytes() <= 1) return;
  armed.add(only.from(only.bytes.end - 1));
  const auto index = static_cast<size_t>(&only - armed.items);
  if (index >= stale_bytes.count) return;
  const StaleBytes& stale = stale_bytes.items[index];
  if (stale.middle != 0 && word_around(stale.middle) == stale.middle_word)
    armed.add(only.from(stale.middle));
}

// A download that changes nothing is harmless to read, so it gets no trap. A signal could not be
// delivered on a trapped stack.
void turn_on() {
  if (pauses != 0 || last_watching.thread == 0 || !is_recording()) return;
  watches_are_on = true;
  // The host may have made them its own while they had no watchpoint.
  drop_stale_bytes_if([](const StaleBytes& stale) {
    return word_around(stale.bytes.begin) != stale.first_word ||
           word_around(stale.bytes.end - 1) != stale.last_word;
  });
  for (const Suspect& suspect : stale_bytes.all()) armed.add(suspect);
  for (size_t i = 0; i < flights.count; ++i) {
    const QueuedFlight& flight = flights.items[i];
    const uint64_t age = flights.count - i;
    armed.add({race_with(flight, false, Extent::of(flight.host.begin, 1)), flight.host,
               flight.changes_host ? age : page_trap_count + age,
               flight.is_download ? Suspect::Sought::load : Suspect::Sought::store});
  }
  watch_more_of_lone_suspect();
  arm(armed.all(), last_watching.round, last_watching.thread);
  for (size_t i = 0; i < flights.count; ++i) {
    const QueuedFlight& flight = flights.items[i];
    if (flight.changes_host && !flight.is_on_stack) set_page_trap(i, flight.host);
  }
}

}  // namespace

void pause_host_watches() {
  Findings findings;
  ++pauses;
  turn_off(findings);
}

void resume_host_watches(Watching watching) {
  const std::scoped_lock hold(accesses_lock);
  --pauses;
  last_watching = watching;
  turn_on();
}

void forget_pauses_of_other_threads(int own_pauses) { pauses = own_pauses; }

void suspect_host_read(EvidenceKind kind, int device, Extent looked_at, const Spot& spot,
                       uint64_t middle, uint64_t rank) {
  const std::scoped_lock hold(accesses_lock);
  drop_stale_bytes(looked_at);
  if (stale_bytes.is_full()) drop_stale_bytes(Extent::of(stale_bytes.items[0].bytes.begin, 1));
  const Extent bytes = spot.hull;
  const Extent byte = Extent::of(bytes.begin, 1);
  interest.add(byte);
  stale_bytes.add({{evidence(kind, Moment::before, device, byte), bytes, rank,
                    Suspect::Sought::load, spot.has_gaps()},
                   word_around(bytes.begin),
                   word_around(bytes.end - 1),
                   middle,
                   middle != 0 ? word_around(middle) : 0});
}

void add_flight(const Flight& flight) {
  const bool is_on_stack = flight.changes_host && may_be_on_a_stack(flight.host.begin);
  const std::scoped_lock hold(accesses_lock);
  if (flights.is_full()) {
    const Extent oldest = flights.items[0].host;
    drop_flights([&](const Flight& other) { return other.host == oldest; });
  }
  interest.add(flight.host);
  flights.add({flight, bit_of(flight.queue), is_on_stack});
}

void wait_for_flights(Queue queue, Queue awaited) {
  const auto is_awaited = [&](const QueuedFlight& flight) {
    return (flight.awaited_by & bit_of(awaited)) != 0;
  };
  Findings findings;
  if (queue == Queue::none) return land_flights(findings, is_awaited);
  for (QueuedFlight& flight : flights.all()) {
    if (is_awaited(flight)) flight.awaited_by |= bit_of(queue);
  }
}

void end_host_watches(Extent host) {
  Findings findings;
  drop_stale_bytes(host);
  land_flights(findings, [&](const Flight& flight) { return flight.host.overlaps(host); });
}

void end_watches_on_freed(Extent host, std::span<const uint64_t> (*callers)()) {
  const auto is_in_it = [&](const Flight& flight) { return flight.host.overlaps(host); };
  raw::Evidence race{};
  {
    Findings findings;
    if (std::ranges::none_of(flights.all(), is_in_it) &&
        std::ranges::none_of(stale_bytes.all(), [&](const Suspect& suspect) {
          return host.holds(suspect.bytes.begin);
        })) {
      return;
    }
    turn_off(findings);
    drop_stale_bytes(host);
    drop_flights([&](const Flight& flight) {
      if (is_in_it(flight)) race = race_with(flight, true, flight.host);
      return is_in_it(flight);
    });
    turn_on();
  }
  if (race.bytes != 0) report_between_calls(race, callers());
}

}  // namespace tofrom::recorder::contents
