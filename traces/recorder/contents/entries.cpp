// Keeps the watcher's table in step with the runtime's.
#include <mutex>

#include "traces/recorder/contents/digest.h"
#include "traces/recorder/contents/gomp_table.h"
#include "traces/recorder/contents/report.h"
#include "traces/recorder/contents/sides.h"
#include "traces/recorder/contents/visit.h"
#include "traces/recorder/runtime.h"

namespace tofrom::recorder::contents {
namespace {

// It is never destroyed, as calls go on while the process exits.
constinit List<Extent>* declared_list = nullptr;

// A block holds several variables, and poison that passes from one to another should show.
void give_own_poison(Entry& entry) {
  const uint32_t blocks = std::exchange(entry.poison, next_poison());
  for (uint64_t at = entry.there.begin + -entry.there.begin % word_bytes;
       at + word_bytes <= entry.there.end; at += word_bytes) {
    if (word_at(bytes_at(at)) == blocks) std::memcpy(bytes_at(at), &entry.poison, word_bytes);
  }
}

// libgomp merges the uploads to a new block, so they are told by the items.
void add_gomp_entry(Visit& visit, const Named& item, const GompEntry& found) {
  Entry* entry = found.there != 0 ? add_entry(visit.device, found.host, found.there) : nullptr;
  if (entry == nullptr) return;
  entry->is_input = item.uploads && !item.downloads;
  const bool is_in_new_block = entry->block->there == visit.last_block;
  if (is_in_new_block && entry->poison != 0 && !item.uploads && item.host.covers(found.host) &&
      is_cpu(visit.device))
    give_own_poison(*entry);
  visit.fresh.add(found.host);
  if (!item.uploads || !item.is_chosen || !visit.watches || visit.kind == EventKind::update) return;
  report(evidence(EvidenceKind::uploaded, Moment::after, visit.device, found.host,
                  found.host.bytes(), digest_of_host(found.host).hash));
}

void follow_gomp_table(Visit& visit, const Named& item) {
  const auto remove = [&](Entry& entry) {
    visit.kind == EventKind::disassociate ? drop_entry(entry) : remove_entry(visit, entry);
  };
  for (Extent rest = item.sought(); !rest.empty();) {
    const std::optional<GompEntry> found = first_gomp_entry_in(visit.device, rest);
    if (!found) return;
    if (found->host.empty()) return visit.table->entries.for_each_in(rest, remove);
    const Entry* known = visit.table->entries.first_in(found->host);
    const bool is_same =
        known != nullptr && known->host == found->host && known->there.begin == found->there;
    visit.table->entries.for_each_in(
        {std::min(rest.begin, found->host.begin), is_same ? found->host.begin : found->host.end},
        remove);
    if (!is_same) add_gomp_entry(visit, item, *found);
    rest.begin = found->host.end;
  }
}

uint64_t device_address_of_declared(int device, Extent host) {
  if (runtime.is_llvm) return llvm_address_of(device, host.begin);
  const WatchersLock hold;
  const GompEntry found = first_gomp_entry_in(device, host).value_or(GompEntry{});
  return found.host == host ? found.there : 0;
}

}  // namespace

List<Extent>& declared_variables() {
  alignas(List<Extent>) static constinit std::byte room[sizeof(List<Extent>)];
  if (declared_list == nullptr) declared_list = new (room) List<Extent>();
  return *declared_list;
}

bool is_declared(uint64_t address) {
  return std::ranges::any_of(declared_variables(),
                             [&](Extent host) { return host.holds(address); });
}

void forget_declared_variables() {
  for (Table* table : tables) {
    if (table == nullptr) continue;
    table->declared_known = 0;
    for (const Extent host : declared_variables()) {
      Entry* entry = table->entries.first_in(host);
      if (entry != nullptr && entry->block == nullptr) drop_entry(*entry);
    }
  }
}

// libomptarget must be asked with our lock free, as it calls us with its own held.
void find_declared_variables(Visit& visit) {
  for (Table& table = *visit.table;;) {
    Extent host;
    bool is_first_time = false;
    {
      const WatchersLock hold;
      if (table.declared_known == declared_variables().size()) return;
      host = declared_variables()[table.declared_known++];
      is_first_time = table.declared_met < table.declared_known;
      table.declared_met = std::max(table.declared_met, table.declared_known);
    }
    const uint64_t there = device_address_of_declared(visit.device, host);
    const WatchersLock hold;
    if (there == 0 || table.entries.first_in(host) != nullptr) continue;
    Entry* entry = add_entry(visit.device, host, there, true);
    if (entry == nullptr) continue;
    entry->is_new = false;
    entry->is_chosen = !chooses_variables();
    if (entry->is_chosen && visit.watches)
      start_watching(*entry, is_first_time && entry->block == nullptr);
  }
}

void learn_from_items(Visit& visit) {
  for (const Named& item : visit.items) {
    if (item.role == Named::Role::value) continue;
    visit.table->entries.for_each_in(item.sought(), [&](Entry& entry) {
      entry.is_chosen |= item.is_chosen;
      // What is freed in it may be anyone's.
      if (item.is_oversized) entry.is_lost = true;
      if (item.role == Named::Role::pointer) add_pointer(entry, item.host.begin, item.base);
    });
  }
}

void meet_entries(Visit& visit) {
  for (const Named& item : visit.items) {
    if (!runtime.is_llvm && item.role != Named::Role::value) follow_gomp_table(visit, item);
  }
  learn_from_items(visit);
  for (const Extent host : visit.fresh) {
    Entry* entry = visit.table->entries.first_in(host);
    if (entry == nullptr || !std::exchange(entry->is_new, false) || !visit.watches) continue;
    if (ensure_watched(visit, *entry) && visit.kind != EventKind::kernel)
      entry->settled_in = visit.number;
  }
}

void remove_entry(Visit& visit, Entry& entry) {
  if (visit.watches && entry.copies != nullptr) settle_downloads(visit);
  if (visit.watches && entry.copies != nullptr && entry.settled_in != visit.number) {
    const States states = look(visit, entry, entry.host, Moment::removal);
    report_state(EvidenceKind::device_newer, Moment::removal, entry, states.device_newer);
    report_state(EvidenceKind::unset, Moment::removal, entry, states.unset);
    watch_if_stale(visit, entry, entry.host, states, Staleness::dropped);
  }
  drop_entry(entry);
}

}  // namespace tofrom::recorder::contents
