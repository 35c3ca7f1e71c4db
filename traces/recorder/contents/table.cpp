#include "traces/recorder/contents/table.h"

#include <mutex>

#include "traces/recorder/contents/look.h"
#include "traces/recorder/contents/pool.h"
#include "traces/recorder/contents/sides.h"
#include "traces/recorder/runtime.h"

namespace tofrom::recorder::contents {

Table* table_of(int device) {
  if (device < 0 || device >= std::min<int>(runtime.device_count, watched_devices)) return nullptr;
  if (tables[device] == nullptr && is_reachable(device)) {
    auto* table = create<Table>();
    const std::scoped_lock hold(entries_lock);
    tables[device] = table;
  }
  return tables[device];
}

// Device memory that is in no block may have been freed behind the runtime's back.
Entry* add_entry(int device, Extent host, uint64_t there, bool is_declared) {
  Table& table = *tables[device];
  const Extent room = Extent::of(there, host.bytes());
  Block* block = table.blocks.holding(there);
  if (host.empty() || (block != nullptr ? !block->there.covers(room) : !is_declared))
    return nullptr;
  table.entries.for_each_in(host, drop_entry);
  table.entries_there.for_each_in(room, drop_entry);
  auto* entry = create<Entry>();
  if (entry == nullptr) return nullptr;
  entry->device = device;
  entry->host = host;
  entry->there = room;
  entry->block = block;
  entry->poison = block != nullptr ? block->poison : 0;
  table.entries_there.add(*entry);
  interest.add(host);
  const std::scoped_lock hold(entries_lock);
  table.entries.add(*entry);
  return entry;
}

void drop_entry(Entry& entry) {
  Table& table = *tables[entry.device];
  entries_lock.lock();
  table.entries.remove(entry);
  entries_lock.unlock();
  interest.remove(entry.host);
  table.entries_there.remove(entry);
  if (entry.frame.slot != 0) table.stack_entries.remove(entry);
  table.pointers.for_each_in(entry.host, [&](Pointer& pointer) {
    table.pointers.remove(pointer);
    destroy(&pointer);
  });
  stop_watching(entry);
  destroy(&entry);
}

void add_pointer(Entry& entry, uint64_t place, uint64_t bias) {
  const Extent extent = Extent::of(place, pointer_bytes);
  if (!entry.host.covers(extent)) return;
  Table& table = *tables[entry.device];
  Pointer* pointer = table.pointers.first_in(extent);
  if (pointer == nullptr) {
    pointer = create<Pointer>();
    if (pointer == nullptr) return;
    pointer->place = extent;
    table.pointers.add(*pointer);
  }
  pointer->bias = bias;
  entry.has_pointers = true;
}

}  // namespace tofrom::recorder::contents
