// The looks that a call takes, and what it reports of them.
#include "traces/recorder/contents/host_accesses.h"
#include "traces/recorder/contents/report.h"
#include "traces/recorder/contents/sides.h"
#include "traces/recorder/contents/visit.h"

namespace tofrom::recorder::contents {
namespace {

void look_at_outcome(Visit& visit, Entry& entry, Extent host) {
  if (entry.settled_in == visit.number || !ensure_watched(visit, entry)) return;
  if (host == entry.host) entry.settled_in = visit.number;
  const States states = look(visit, entry, host, Moment::after);
  report_state(EvidenceKind::host_newer, Moment::after, entry, states.host_newer);
  report_state(EvidenceKind::device_newer, Moment::after, entry, states.device_newer);
  watch_if_stale(
      visit, entry, host, states,
      visit.kind == EventKind::exit ? Staleness::not_copied_back : Staleness::left_on_device);
}

// A kernel may fill its copy of a table of pointers, and the host rightly keeps its own. The target
// may be unmapped first.
bool holds_device_address(Entry& entry, uint64_t host) {
  const Extent place = Extent::of(host / pointer_bytes * pointer_bytes, pointer_bytes);
  if (!entry.host.covers(place)) return false;
  std::byte scratch[pointer_bytes];
  const std::byte* there =
      view_device(entry.device, entry.there_of(place), entry.block == nullptr, scratch);
  const uint64_t word = there != nullptr ? word_at<uint64_t>(there) : 0;
  if (tables[entry.device]->blocks.holding(word) != nullptr) entry.device_address = word;
  return word != 0 && word == entry.device_address;
}

}  // namespace

bool ensure_watched(Visit& visit, Entry& entry) {
  if (entry.is_new) return false;
  if (entry.copies == nullptr && entry.is_chosen) start_watching(entry, false);
  if (entry.copies == nullptr && std::exchange(entry.excused_in, visit.number) != visit.number)
    report(evidence(EvidenceKind::unwatched, Moment::before, entry.device, entry.host));
  return entry.copies != nullptr;
}

States look(Visit& visit, Entry& entry, Extent host, Moment now, Look::After after) {
  // A look at a few bytes costs a system call, and a kernel's checks some more.
  constexpr uint64_t least_cost = 16 << 10;
  if (visit.cost != nullptr) visit.cost->bytes_looked_at += std::max(host.bytes(), least_cost);
  // Each try has a small chance of a false match, which a long loop would make certain.
  const bool tries_arithmetic = visit.round < 4;
  const std::span<const Taint> taints(visit.taints.begin(),
                                      visit.writes == Moment::kernel ? visit.taints.size() : 0);
  return look_at(entry, {host, visit.writes, now, after, taints, tries_arithmetic});
}

void report_state(EvidenceKind kind, Moment when, const Entry& entry, const Spot& spot) {
  if (spot.count != 0)
    report(evidence(kind, when, entry.device, spot.hull, spot.count, spot.in_words));
}

// The latest call's come first, after any that are in flight.
void watch_for_host_read(const Visit& visit, int device, Extent looked_at, const Spot& spot,
                         Staleness staleness, uint64_t middle) {
  const uint64_t rank = (UINT64_MAX / 4 - visit.number) * 4 + static_cast<uint64_t>(staleness);
  suspect_host_read(staleness == Staleness::overwritten ? EvidenceKind::host_read_overwritten
                                                        : EvidenceKind::host_read,
                    device, looked_at, spot, middle, rank);
}

// Programs print the element at half the length, as a spot check.
void watch_if_stale(Visit& visit, Entry& entry, Extent looked_at, const States& states,
                    Staleness staleness) {
  if (entry.is_lost || !states.is_stale_on_host() ||
      holds_device_address(entry, states.device_newer.hull.begin))
    return;
  constexpr uint64_t element = 8;
  const Extent middle = Extent::of(looked_at.begin + looked_at.bytes() / 2, element);
  const bool is_inside = visit.arms && states.device_newer.hull.covers(middle);
  watch_for_host_read(visit, entry.device, looked_at, states.device_newer, staleness,
                      is_inside ? look_at(entry, {middle}).device_newer.hull.begin : 0);
}

void look_after_call(Visit& visit) {
  // The transfers of an update have had their looks.
  if (!visit.looks || (visit.kind == EventKind::update && visit.has_transferred)) return;
  for (const Extent host : visit.reach) {
    if (Entry* entry = visit.table->entries.first_in(host))
      look_at_outcome(visit, *entry, host.shared_with(entry->host));
  }
  if (visit.reach.size() != 0) return;
  for (const Named& item : visit.items) {
    if (item.role == Named::Role::value) continue;
    visit.table->entries.for_each_in(
        item.sought(), [&](Entry& entry) { look_at_outcome(visit, entry, item.part_of(entry)); });
  }
}

// libomptarget restores every pointer of an entry, whichever part is named.
void note_pointers(Visit& visit, Entry& entry, Extent named) {
  if (!entry.has_pointers || entry.is_lost || entry.noted_in == visit.number) return;
  constexpr uint64_t small_bytes = 64 << 10;
  if (entry.host.bytes() <= small_bytes) named = entry.host;
  if (named == entry.host) entry.noted_in = visit.number;
  tables[entry.device]->pointers.for_each_in(named, [&](const Pointer& pointer) {
    HeldPointer held{pointer.place.begin};
    if (read_host(held.value, held.place)) visit.pointers.add(held);
  });
}

void report_overwritten_pointers(const Visit& visit) {
  for (const auto& [place, was] : visit.pointers) {
    uint64_t now = 0;
    if (!read_host(now, place) || now == was || !is_pointer_value(now) || !is_pointer_value(was))
      continue;
    report(evidence(EvidenceKind::pointer_overwritten, Moment::after, visit.device,
                    Extent::of(place, pointer_bytes), was, now));
  }
}

}  // namespace tofrom::recorder::contents
