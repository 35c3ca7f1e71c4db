// The runtime's operations: allocations, frees and transfers.
//
// libomptarget only queues a transfer for a GPU, and waits before it frees a block or returns. So a
// download is looked at then, on every device, and an upload is made once more by the watcher.
#include "traces/recorder/contents/digest.h"
#include "traces/recorder/contents/guards.h"
#include "traces/recorder/contents/host_accesses.h"
#include "traces/recorder/contents/report.h"
#include "traces/recorder/contents/sides.h"
#include "traces/recorder/contents/visit.h"
#include "traces/recorder/runtime.h"

namespace tofrom::recorder::contents {
namespace {

bool maps_data(const Visit& visit) {
  return visit.kind == EventKind::enter || visit.kind == EventKind::kernel;
}

// Pinned and shared memory is the host's as well.
bool takes_poison(const Visit& visit) {
  if (!visit.watches) return false;
  if (visit.kind == EventKind::allocate)
    return !chooses_variables() && !has(row_of(visit.call->header.entry).traits, Trait::unpooled);
  return maps_data(visit) &&
         (!chooses_variables() || std::ranges::any_of(visit.items, &Named::is_chosen));
}

void poison_block(int device, Block& block) {
  const Extent there = block.there;
  if (!reserve_memory(there.bytes())) return;
  block.poison = next_poison();
  if (is_cpu(device)) {
    fill_with(block.poison, bytes_at(there.begin), there.bytes());
    block.has_guards = prepare_guards(there, block.poison);
    return;
  }
  static constinit std::byte pattern[piece_bytes];
  fill_with(block.poison, pattern, std::min(piece_bytes, there.bytes()));
  for (uint64_t at = there.begin; at < there.end; at += piece_bytes)
    write_device(device, at, pattern, std::min(piece_bytes, there.end - at));
}

// A structure's block starts with padding, which up to release 16 is mapped along with it.
Entry* add_llvm_entry(Visit& visit, uint64_t host, Extent there) {
  constexpr uint64_t most_padding = 16;
  for (size_t tries = 0; tries < visit.items.size(); ++tries) {
    const Named& item = visit.items[visit.next_item++ % visit.items.size()];
    const uint64_t padding = there.bytes() - item.host.bytes();
    if (item.role == Named::Role::value || item.host.empty() || padding >= most_padding ||
        (item.host.begin != host && item.host.begin != host + padding)) {
      continue;
    }
    Entry* entry = add_entry(visit.device, item.host, there.begin + padding);
    if (entry == nullptr) return nullptr;
    entry->is_chosen = item.is_chosen;
    visit.fresh.add(item.host);
    return entry;
  }
  return nullptr;
}

void drop_block(Table& table, Block& block) {
  table.entries_there.for_each_in(block.there, drop_entry);
  table.blocks.remove(block);
  if (block.poison != 0) release_memory(block.there.bytes());
  destroy(&block);
}

void add_block(Visit& visit, Table& table, const raw::Operation& operation) {
  const Extent there = Extent::of(operation.device_address, operation.bytes);
  if (there.begin == 0 || there.empty()) return;
  table.blocks.for_each_in(there, [&](Block& old) { drop_block(table, old); });
  auto* block = create<Block>();
  if (block == nullptr) return;
  block->there = visit.last_block = there;
  table.blocks.add(*block);
  if (!maps_data(visit) || &table != visit.table) return;
  // libomptarget's other blocks include those of an image that it is loading, under its own locks.
  Entry* entry = runtime.is_llvm ? add_llvm_entry(visit, operation.host, there) : nullptr;
  if ((runtime.is_llvm && entry == nullptr) || !takes_poison(visit)) return;
  poison_block(operation.device, *block);
  (entry != nullptr ? entry->poison : staging_poison) = block->poison;
}

// A GPU's driver frees from a thread of its own, where it may not be called.
void remove_block(Visit& visit, Table& table, int device, uint64_t address) {
  Block* block = table.blocks.holding(address);
  if (block == nullptr) return;
  if (visit.kind != EventKind::free && visit.kind != EventKind::shut_down &&
      (visit.call != nullptr || is_cpu(device)))
    table.entries_there.for_each_in(block->there,
                                    [&](Entry& entry) { remove_entry(visit, entry); });
  drop_block(table, *block);
}

Transfer transfer_of(const raw::Operation& operation) {
  return {operation.device, Extent::of(operation.host, operation.bytes),
          Extent::of(operation.device_address, operation.bytes)};
}

/// Calls `visit` with each watched entry that the transfer meets, and the host range that it meets.
template <class Visitor>
void for_each_watched(Visit& visit, const Transfer& transfer, Visitor visitor) {
  tables[transfer.device]->entries_there.for_each_in(transfer.there, [&](Entry& entry) {
    if (ensure_watched(visit, entry))
      visitor(entry, entry.host_of(transfer.there.shared_with(entry.there)));
  });
}

/// The host range that the transfer is for, or an empty one if that is not the user's data.
Extent subject_of(const Visit& visit, const Transfer& transfer) {
  const Entry* entry = tables[transfer.device]->entries_there.holding(transfer.there.begin);
  if (entry != nullptr && !entry->is_chosen) return {};
  if (visit.kind == EventKind::copy)
    return entry != nullptr || !chooses_variables() ? transfer.host : Extent{};
  return entry != nullptr ? entry->host_of(transfer.there) : Extent{};
}

// A program may wait for a GPU in ways that no runtime sees. GCC passes values as small uploads
// from temporaries, which CUDA reads during the call.
void note_flight(const Visit& visit, const Transfer& transfer, bool is_download, uint64_t hash) {
  constexpr uint64_t largest_temporary = 512;
  if (visit.queue() == Queue::none || !is_cpu(transfer.device) ||
      (!is_download && transfer.host.bytes() <= largest_temporary &&
       visit.kind != EventKind::update)) {
    return;
  }
  const auto is_its_item = [&](const Named& item) {
    return item.role == Named::Role::data && item.is_chosen && item.host.overlaps(transfer.host);
  };
  if (visit.kind != EventKind::copy && std::ranges::none_of(visit.items, is_its_item)) return;
  if (hash == 0) hash = digest_of_host(transfer.host).hash;
  add_flight({transfer.device, transfer.host, visit.queue(), is_download,
              is_download && hash != transfer.old_hash, hash});
}

// Memory that the table does not know to be there is not read.
uint64_t hash_of_destination(const Transfer& transfer) {
  Table& table = *tables[transfer.device];
  const Entry* entry = table.entries_there.holding(transfer.there.begin);
  const Block* block = table.blocks.holding(transfer.there.begin);
  const bool is_there = entry != nullptr ? !entry->is_new && entry->there.covers(transfer.there)
                                         : block != nullptr && block->there.covers(transfer.there);
  return is_there ? hash_of_device(transfer.device, transfer.there, block == nullptr) : 0;
}

void before_upload(Visit& visit, const Transfer& transfer) {
  if (!runtime.is_llvm) settle_downloads(visit);
  for_each_watched(visit, transfer, [&](Entry& entry, Extent host) {
    report_state(EvidenceKind::device_newer, Moment::before, entry,
                 look(visit, entry, host, Moment::before).device_newer);
  });
  const Extent subject = subject_of(visit, transfer);
  const uint64_t hash = subject.empty() ? 0 : digest_of_host(transfer.host).hash;
  note_flight(visit, transfer, false, hash);
  if (hash == 0) return;
  report(evidence(EvidenceKind::uploaded, Moment::after, transfer.device, subject,
                  hash == hash_of_destination(transfer) ? 0 : subject.bytes(), hash));
}

void after_upload(Visit& visit, const Transfer& transfer) {
  if (runtime.is_llvm && !is_cpu(transfer.device) &&
      tables[transfer.device]->entries_there.first_in(transfer.there) != nullptr)
    write_device(transfer.device, transfer.there.begin, bytes_at(transfer.host.begin),
                 transfer.host.bytes());
  for_each_watched(visit, transfer, [&](Entry& entry, Extent host) {
    look(visit, entry, host, Moment::before, Look::After::upload);
  });
}

/// Whether the host seems to have set all of an array to the value that it has at `address`.
bool is_cleared(Extent host, uint64_t address) {
  const auto word_for = [&](uint64_t offset) {
    uint64_t word = 0;
    read_host(word, host.begin + std::min(offset / sizeof word, host.bytes() / sizeof word - 1) *
                                     sizeof word);
    return word;
  };
  if (host.bytes() <= 2 * sizeof(uint64_t)) return false;
  const uint64_t value = word_for(address - host.begin);
  return word_for(0) == value && word_for(host.bytes() / 2) == value &&
         word_for(host.bytes()) == value;
}

void before_download(Visit& visit, Transfer transfer) {
  for_each_watched(visit, transfer, [&](Entry& entry, Extent host) {
    note_pointers(visit, entry, host);
    const Spot newer = look(visit, entry, host, Moment::before).host_newer;
    report_state(EvidenceKind::host_newer, Moment::before, entry, newer);
    if (newer.count != 0 && host == transfer.host && !entry.is_lost &&
        !is_cleared(host, newer.hull.begin))
      transfer.overwritten = newer;
  });
  if (subject_of(visit, transfer).empty()) return;
  transfer.old_hash = digest_of_host(transfer.host).hash;
  if (transfer.old_hash != 0) visit.downloads.add(transfer);
}

void settle(Visit& visit, const Transfer& transfer) {
  uint64_t data_replaced = 0;
  Filled whole;
  for_each_watched(visit, transfer, [&](Entry& entry, Extent host) {
    whole = entry.filled();
    const uint64_t replaced =
        look(visit, entry, host, Moment::before, Look::After::download).data_replaced;
    if (host == transfer.host) data_replaced += replaced;
    if (host == entry.host) entry.settled_in = visit.number;
  });
  const auto [hash, poison] = digest_of_host(transfer.host, transfer.there.begin, whole);
  if (hash == 0) return;
  report(evidence(EvidenceKind::downloaded, Moment::after, transfer.device, transfer.host,
                  hash == transfer.old_hash ? 0 : transfer.host.bytes(), hash));
  note_flight(visit, transfer, true, hash);
  if (transfer.overwritten.count != 0) {
    watch_for_host_read(visit, transfer.device, transfer.host, transfer.overwritten,
                        Staleness::overwritten);
  }
  if (poison.count == 0) return;
  report(evidence(EvidenceKind::unset_downloaded, Moment::after, transfer.device, poison.hull,
                  poison.count, data_replaced));
  // A routine's buffer is often the runtime's own.
  if (visit.kind != EventKind::copy)
    watch_for_host_read(visit, transfer.device, transfer.host, poison, Staleness::dropped);
}

}  // namespace

void poison_routines_block(Visit& visit) {
  Block* block = visit.table->blocks.first_in(visit.last_block);
  if (block != nullptr && takes_poison(visit)) poison_block(visit.device, *block);
}

void settle_downloads(Visit& visit) {
  for (const Transfer& transfer : visit.downloads) settle(visit, transfer);
  visit.downloads.clear();
}

void before_operation(Visit& visit, const raw::Operation& operation) {
  Table* table = table_of(operation.device);
  if (table == nullptr) return;
  staging_poison = 0;
  if (operation.kind == OperationKind::allocate) {
    if (is_cpu(operation.device) && maps_data(visit) && takes_poison(visit))
      bytes_to_guard = operation.bytes;
  } else if (operation.kind == OperationKind::free) {
    remove_block(visit, *table, operation.device, operation.device_address);
  } else if (operation.kind == OperationKind::to_device ||
             operation.kind == OperationKind::from_device) {
    const Transfer transfer = transfer_of(operation);
    if (transfer.host.empty()) return;
    visit.has_transferred = true;
    end_host_watches(transfer.host);
    if (visit.watches)
      (operation.kind == OperationKind::to_device ? before_upload(visit, transfer)
                                                  : before_download(visit, transfer));
  }
}

void after_operation(Visit& visit, const raw::Operation& operation) {
  bytes_to_guard = 0;
  Table* table = table_of(operation.device);
  if (table == nullptr) return;
  const Transfer transfer = transfer_of(operation);
  if (operation.kind == OperationKind::allocate) {
    add_block(visit, *table, operation);
  } else if (operation.kind == OperationKind::to_device && visit.watches &&
             !transfer.host.empty()) {
    after_upload(visit, transfer);
  } else if (operation.kind == OperationKind::associate) {
    // libomptarget reports the block, without the offset into it.
    const uint64_t offset = visit.call != nullptr ? visit.call->device_offset : 0;
    if (add_entry(operation.device, transfer.host, transfer.there.begin + offset) != nullptr)
      visit.fresh.add(transfer.host);
  } else if (operation.kind == OperationKind::disassociate) {
    table->entries.for_each_in(Extent::of(operation.host, 1), drop_entry);
  }
}

}  // namespace tofrom::recorder::contents
