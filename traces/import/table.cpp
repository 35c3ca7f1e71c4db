// The entries that the engine will have, once the current call has been written.
#include "traces/import/rebuilder.h"

namespace tofrom::logs {

Mapped* Rebuilder::overlapping(std::int32_t device, Range range) {
  const auto after = table_.upper_bound({device, range.begin});
  if (after != table_.begin()) {
    Mapped& before = std::prev(after)->second;
    if (before.device == device && before.host.holds(range.begin)) return &before;
  }
  const bool reaches =
      after != table_.end() && after->first.first == device && range.holds(after->first.second);
  return reaches ? &after->second : nullptr;
}

// A section of no length also finds an entry that lies further on in its array.
void Rebuilder::aim_at_entry(Fact& fact) const {
  const auto after = table_.upper_bound({fact.device, fact.host.begin});
  for (const auto near : {after != table_.begin() ? std::prev(after) : table_.end(), after}) {
    if (near == table_.end()) continue;
    const Mapped& entry = near->second;
    if (entry.device != fact.device || entry.on_device(fact.host.begin) != fact.device_address)
      continue;
    if (entry.host.holds(fact.host.begin)) return;
    fact.host.begin = entry.host.begin;
    fact.device_address = entry.device_address;
    return;
  }
}

// Data that the log did not see mapped is declared or associated, or older than the log. Its entry
// is as large as what has been seen of it.
Mapped* Rebuilder::locate(const Fact& fact) {
  Fact known = fact;
  Range& range = known.host;
  if (known.device_address == Address::null) known.device_address = range.begin;
  while (Mapped* entry = overlapping(fact.device, range)) {
    if (!entry->is_adopted) return entry;
    const bool is_in_step = fact.device_address == Address::null ||
                            entry->on_device(range.begin) == known.device_address;
    if (range.bytes == 0 || (is_in_step && lies_within(range, entry->host))) return entry;
    if (is_in_step) {
      const Address begin = std::min(range.begin, entry->host.begin);
      known.device_address = known.device_address - (range.begin - begin);
      range = {begin, std::max(range.end(), entry->host.end()) - begin};
    }
    evict(*entry);
  }
  if (range.bytes == 0 || range.begin == Address::null || known.device_address == Address::null)
    return nullptr;
  Mapped& entry = insert(known);
  entry.is_adopted = true;
  writer_.adopt(entry);
  return &entry;
}

// For an entry of the log's own, a line is missing, or two processes wrote the log.
void Rebuilder::evict(Mapped& entry) {
  if (entry.call == call_) {
    // That may remove it, so the caller looks again.
    write_call();
    return;
  }
  if (entry.is_adopted) {
    writer_.abandon(entry);
  } else {
    entry.is_removed = true;
    entry.last_piece = 0;
    Draft removal{entry.device, {}, {{&entry, entry.host, {}, entry.name}}, {}};
    writer_.unmap(removal, {}, false);
  }
  erase(entry);
}

Mapped& Rebuilder::insert(const Fact& fact) {
  const Table::key_type key{fact.device, fact.host.begin};
  Mapped* entry = nullptr;
  if (spare_.empty()) {
    entry = &table_[key];
  } else {
    spare_.back().key() = key;
    entry = &table_.insert(std::move(spare_.back())).position->second;
    spare_.pop_back();
  }
  return *entry = {fact.device, fact.host, fact.device_address, fact.name, fact.padding};
}

void Rebuilder::erase(const Mapped& entry) {
  spare_.push_back(table_.extract({entry.device, entry.host.begin}));
}

}  // namespace tofrom::logs
