// Leaving a data region: libomptarget's targetDataEnd and postProcessingTargetDataEnd.
#include "engine/step.h"

namespace tofrom {

bool Step::exit() { return exit_list<false>(event_.items); }

bool Step::exit_components(const Item& item) { return exit_list<true>(item.components); }

template <bool from_mapper>
bool Step::exit_list(Items items) {
  bool any_mapper = false;
  for (std::size_t i = items.size(); i-- != 0;) {
    const Item& item = items[i];
    if (has(item.type, MapType::literal | MapType::private_ | MapType::attach)) continue;
    if (!from_mapper && has(item.type, MapType::mapper)) {
      any_mapper = true;
      if (!exit_components(item)) return false;
    } else if (!exit_item(item, from_mapper,
                          from_mapper && i == 0 && !rules_.mapper_head_is_counted)) {
      return false;
    }
  }
  if (any_mapper) put_mappers_first();
  return true;
}

// Each list queues its work when it ends, so mappers' lists settle first.
void Step::put_mappers_first() {
  auto& departures = state_.unsettled.departures;
  std::stable_partition(departures.begin(), departures.end(),
                        [](const Unsettled::Departure& left) { return left.from_mapper; });
}

bool Step::exit_item(const Item& item, bool from_mapper, bool is_head) {
  const Match match = lookup(item.range());
  if (!serves(item, match.overlap)) {
    if (has(item.type, MapType::present) && !state_.unified_memory) {
      return abort(Reason::present_modifier, item.range(), item.name);
    }
    emit(has(item.type, MapType::from) ? EffectKind::skip_from_device : EffectKind::skip,
         why_missing(match.overlap), item.range(), item.name);
    return true;
  }
  Entry& entry = *match.entry;
  const bool is_owner = item.member_of == 0 || has(item.type, MapType::pointer_and_object);
  const bool counted = is_owner && !is_head;
  std::uint32_t& count = own_count(entry, item);
  const bool finite = count != Counts::infinite;
  const bool deletes =
      has(item.type, MapType::delete_) && finite && (counted || rules_.delete_resets_uncounted);
  if (deletes) count = 1;
  const bool is_last = count == 1 && entry.counts.total() == 1;

  if (counted) {
    if (finite && count != 0) --count;
    Reason reason = is_last ? Reason::last_reference : Reason::still_referenced;
    if (deletes) reason = Reason::delete_modifier;
    if (!finite) reason = Reason::infinite_count;
    emit(EffectKind::release, reason, item.range(), item.name, entry);
  } else {
    Reason reason = is_head ? Reason::mapper_head : Reason::member;
    if (deletes) reason = Reason::delete_modifier;
    emit(EffectKind::find, reason, item.range(), item.name, entry);
  }
  download_on_exit(item, entry, is_last);
  ++entry.leaving;
  state_.unsettled.departures.push_back(
      {table().id_of(entry), item.name, is_owner, has(item.type, MapType::from), from_mapper});
  return true;
}

// An inner exit leaves the host alone because an enclosing region still owns the device copy;
// `always` asks for the bytes sooner. Only the item's range moves, though the entry may be larger.
void Step::download_on_exit(const Item& item, Entry& entry, bool is_last) {
  const auto skip = [&](Reason reason) {
    emit(EffectKind::skip_from_device, reason, item.range(), item.name, entry);
  };
  if (!has(item.type, MapType::from)) {
    skip(Reason::not_asked_for);
  } else if (item.bytes == 0) {
    skip(Reason::zero_length);
  } else if (!is_last && !has(item.type, MapType::always)) {
    const bool infinite = entry.counts.dynamic == Counts::infinite;
    skip(infinite ? Reason::infinite_count : Reason::still_referenced);
  } else {
    wait_for_signal(entry, item.name);
    Effect& copy =
        emit(EffectKind::from_device, is_last ? Reason::last_reference : Reason::always_modifier,
             item.range(), item.name, entry);
    // Another thread may revive the entry and upload to it before this copy has finished.
    if (is_last) signal(entry, copy);
  }
}

// Only the last item to leave an entry, of all threads' calls, may delete it, and only if no
// thread has taken a new reference in the meantime.
void Step::settle() {
  for (const Unsettled::Departure& departure : state_.unsettled.departures) {
    Entry& entry = table()[departure.entry];
    if (!entry.live || entry.leaving == 0) continue;  // Disassociated under a split call.
    --entry.leaving;
    if (departure.restores_pointers && entry.has_shadows) {
      emit(EffectKind::restore, Reason::host_pointers_kept, entry.host, departure.name, entry);
    }
    if (entry.counts.total() != 0) continue;
    if (entry.leaving == 0 && departure.may_delete) {
      remove(entry, departure.name);
    } else if (entry.leaving == 0) {
      emit(EffectKind::skip_delete, Reason::last_user_is_member, entry.host, entry.name, entry);
    } else if (departure.may_delete && !state_.split_calls.empty()) {
      emit(EffectKind::skip_delete, Reason::other_thread_leaving, entry.host, entry.name, entry);
    }
  }
  for (const Unsettled::PrivateBlock& block : state_.unsettled.private_blocks) {
    emit(EffectKind::free, Reason::kernel_ended, block.host, block.name, {block.block, 0});
    device_->allocator.free(block.block, block.host.bytes);
  }
}

void Step::remove(Entry& entry, NameId name) {
  const std::uint64_t block_bytes = entry.offset + entry.host.bytes;
  emit(EffectKind::free, Reason::last_reference, {entry.host.begin, block_bytes},
       entry.name != NameId::none ? entry.name : name, {entry.block, 0});
  device_->allocator.free(entry.block, block_bytes);
  if (entry.revealed) device_->known.forget(entry.block);
  table().erase(entry);
}

}  // namespace tofrom
