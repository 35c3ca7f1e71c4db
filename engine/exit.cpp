// Leaving: `exit data`, and the end of a construct.
#include "engine/step.h"

namespace tofrom {

// Pointers are detached first, so that a copy back brings no device address.
bool Step::exit(Items items) {
  if (rules_.attachment == Attachment::counted) {
    for (const Item& item : items) {
      if (!has(item.type, MapType::attach)) continue;
      const Range pointer{item.base, pointer_bytes};
      if (!model_.idle_exit_detaches && apart().drops_nothing(item, items)) {
        explain(EffectKind::skip_detach, Reason::no_dynamic_reference, pointer, item.name);
      } else if (!count_detach(pointer, item.pointer, item.type, item.name, overlapping(pointer))) {
        return false;
      }
    }
  }
  return exit_list<false>(items);
}

bool Step::exit_components(const Item& item) {
  list_start_ = state_.unsettled.removals.size();
  return exit_list<true>(item.components) &&
         (model_.removal != Removal::after_list || apart().remove_listed());
}

template <bool from_mapper>
bool Step::exit_list(Items items) {
  const bool skips_attach = shares_blocks() ? !attach_takes_reference() : rules_.knows_attach;
  const MapType ignored =
      MapType::literal | MapType::private_ | flag_if(skips_attach, MapType::attach);
  constexpr MapType descriptive = MapType::pointer | MapType::descriptor;
  bool any_mapper = false;
  for (std::size_t turn = 0; turn < items.size(); ++turn) {
    const std::size_t i = rules_.exits_in_reverse ? items.size() - 1 - turn : turn;
    const Item& item = items[i];
    if (has(item.type, ignored | descriptive | MapType::mapper)) {
      if (has(item.type, ignored) || (has(item.type, MapType::pointer) && !shares_blocks()) ||
          (has(item.type, descriptive) && has(event_.traits, Trait::declaration))) {
        continue;
      }
      if (!from_mapper && has(item.type, MapType::mapper)) {
        any_mapper = true;
        if (!apart().exit_components(item)) return false;
        continue;
      }
    }
    if (has_members(items, i) && shares_blocks()) continue;
    const bool is_head = from_mapper && i == 0 && !rules_.mapper_head_is_counted;
    if (!(is_misread(items, i) ? exit_item(apart().as_seen(items, i), from_mapper, is_head)
                               : exit_item(item, from_mapper, is_head))) {
      return false;
    }
  }
  if (any_mapper) apart().put_mappers_first();
  return true;
}

// Each list queues its work when it ends, so mappers' lists settle first.
void Step::put_mappers_first() {
  auto& departures = state_.unsettled.departures;
  std::stable_partition(departures.begin(), departures.end(),
                        [](const Unsettled::Departure& left) { return left.from_mapper; });
}

bool Step::exit_item(const Item& item, bool from_mapper, bool is_head) {
  const Range range = item.storage();
  const Match match = lookup(item, range);
  if (!serves(item, match.overlap)) [[unlikely]] {
    const Partial policy = match.overlap == Overlap::none ? Partial::ignore : model_.partial_exit;
    if (policy == Partial::abort) return abort(Reason::partly_present, range, item.name);
    if (policy == Partial::ignore) {
      if (has(item.type, MapType::present) && !state_.unified_memory) {
        return abort(Reason::present_modifier, range, item.name);
      }
      if (model_.absent_exit_aborts && range.bytes != 0 && !has(item.type, MapType::pointer)) {
        return abort(Reason::not_present, range, item.name);
      }
      explain(has(item.type, MapType::from) ? EffectKind::skip_from_device : EffectKind::skip,
              why_missing(match.overlap), range, item.name);
      if (model_.removal == Removal::after_list && state_.unified_memory)
        apart().leave_unified(item, match);
      return true;
    }
  }
  Entry& entry = *match.entry;
  if (entry.origin == Origin::link) [[unlikely]] {
    if (!apart().leave_placeholder(item, entry)) return false;
  }
  Entry& counter = table().counter_of(entry);
  bool is_owner = true;
  Released released;
  if (model_.counting >= Counting::dynamic_share) {
    if (event_.queue < Queue::none) [[unlikely]]
      return abort(Reason::bad_queue);
    if (model_.counting == Counting::dynamic_share && counter.counts.total() < counter.entered)
      return abort(Reason::runtime_fault, range, item.name);
    released = release_entered(counter, item);
  } else if (model_.counting == Counting::once_per_construct) {
    released = release_any_kind(counter, item.type, range, item.name);
  } else {
    is_owner =
        item.member_of == 0 || has(item.type, MapType::pointer_and_object) || shares_blocks();
    const Reason uncounted = is_owner ? Reason::requested : Reason::member;
    released = release_own_kind(counter, item, is_head ? Reason::mapper_head : uncounted);
  }
  download_on_exit(item, entry, released.is_last);
  if (model_.removal == Removal::after_list) {
    apart().leave_for_list(item, counter, released.is_last, is_head);
    return true;
  }
  if (!released.removes && model_.removal != Removal::by_last_user) return true;
  if (removes_at_once()) {
    if (counter.origin == Origin::shared_block && block_of(counter.block).references > 1 &&
        apart().strands_block(counter)) {
      return crash(Reason::runtime_fault, range, item.name);
    }
    remove(counter, item.name, event_.queue);
    return true;
  }
  const Unsettled::Departure departure{table().id_of(counter),        item.name,   is_owner,
                                       has(item.type, MapType::from), from_mapper, range};
  if (departs_at_once_) {
    depart(counter, departure);
  } else {
    ++counter.leaving;
    state_.unsettled.departures.push_back(departure);
  }
  return true;
}

// libgomp expects a block to go with its entry, if the list that made them counted no other. It
// stays if OpenMP took away the reference of a construct that is still open.
bool Step::strands_block(const Entry& entry) {
  if (model_.counting != Counting::dynamic_share || event_.queue != Queue::none) return false;
  return !block_of(entry.block).has_list ||
         std::ranges::count_if(device().item_entries[entry.block],
                               [](EntryHandle each) { return static_cast<bool>(each); }) == 1;
}

// The count of an unmapped `link` variable is a marker, which libgomp's OpenMP lowers like any
// other. The next marker down is that of an infinite count.
bool Step::leave_placeholder(const Item& item, Entry& placeholder) {
  if (model_.counting >= Counting::dynamic_share)
    return crash(Reason::runtime_fault, item.storage(), item.name);
  if (placeholder.counts.dynamic != Counts::infinite) return true;
  if (has(item.type, MapType::delete_)) {
    placeholder.counts = {.dynamic = 1};
  } else {
    placeholder.origin = Origin::declared;
  }
  return true;
}

// An inner exit leaves the host alone because an enclosing region still owns the device copy;
// `always` asks for the bytes sooner. `Reason::requested` means that there is a download.
Reason Step::why_no_download(MapType type, const Entry& counter, bool is_last) const {
  if (!has(type, MapType::from)) return Reason::not_asked_for;
  if (is_last || has(type, MapType::always)) return Reason::requested;
  if (!counter.live) return Reason::entry_gone;
  return counter.counts.dynamic == Counts::infinite ? Reason::infinite_count
                                                    : Reason::still_referenced;
}

// Only the item's range moves, though the entry may be larger; unless it goes word by word.
void Step::download_on_exit(const Item& item, Entry& entry, bool is_last) {
  Reason obstacle = why_no_download(item.type, entry, is_last);
  if (item.bytes == 0 && obstacle != Reason::not_asked_for && !rules_.maps_copy_empty &&
      !(has(item.type, MapType::empty_object) && shares_blocks())) {
    obstacle = Reason::zero_length;
  }
  if (!model_.members_copy_back && item.member_of != 0 && obstacle == Reason::requested) {
    obstacle = Reason::member_not_copied;
  }
  if (obstacle != Reason::requested) {
    explain(EffectKind::skip_from_device, obstacle, item.storage(), item.name, entry);
  } else if (entry.has_shadows && model_.copies_by_word) {
    apart().copy_by_word(MapType::from, item.name, entry, entry.host, entry.host.begin);
  } else {
    wait_for_signal(entry, item.name);
    Effect& copy =
        emit(EffectKind::from_device, is_last ? Reason::last_reference : Reason::always_modifier,
             item.range(), item.name, entry);
    // Another thread may revive the entry and upload to it before this copy has finished.
    if (is_last && rules_.last_download_is_ordered) signal(entry, copy);
  }
}

// With `Blocks::per_construct` the end of a construct looks nothing up: each item goes back to the
// entry that it had at the start.
bool Step::drop_references() {
  Unsettled& call = state_.unsettled;
  for (const Reference& held : call.references) {
    if (!held.entry || !has(held.type, MapType::attach)) continue;
    Entry* holder = entry_of(held.entry);
    if (holder == nullptr) return abort(Reason::not_attached, held.host, held.name);
    const MapType force =
        flag_if(attach_takes_reference() && table().counter_of(*holder).counts.total() == 1,
                MapType::delete_);
    if (!count_detach(held.host, Address{held.address.offset}, force, held.name, holder))
      return false;
  }
  for (const Reference& held : call.references) {
    if (!held.entry || (has(held.type, MapType::attach) && !attach_takes_reference())) continue;
    Entry gone;
    Entry* counter = entry_of(held.entry);
    if (counter != nullptr && attach_takes_reference()) counter = &table().counter_of(*counter);
    Released released = counter != nullptr
                            ? release_any_kind(*counter, held.type, held.host, held.name)
                            : Released{};
    if (counter == nullptr) [[unlikely]] {
      // A `link` variable's placeholder may have taken the place of what an earlier item removed.
      released.is_last =
          model_.counting == Counting::once_per_construct &&
          std::any_of(std::as_const(call.references).data(), &held,
                      [&](const Reference& earlier) { return earlier.entry == held.entry; });
      counter = &gone;
    }
    const Reason obstacle = why_no_download(held.type, *counter, released.is_last);
    const bool downloads = obstacle == Reason::requested;
    if (downloads || explains_) {
      const Reason cause = released.is_last ? Reason::last_reference : Reason::always_modifier;
      emit(downloads ? EffectKind::from_device : EffectKind::skip_from_device,
           downloads ? cause : obstacle, held.host, held.name, held.address, counter->counts);
    }
    if (released.removes) remove(*counter, held.name, Queue::none);
  }
  if (call.block != BlockId::absolute)
    drop_block(std::exchange(call.block, {}), event_.queue, nullptr);
  return true;
}

bool Step::settle() {
  if (model_.removal == Removal::after_list) return apart().remove_listed();
  for (const Unsettled::Departure& departure : state_.unsettled.departures) {
    Entry& entry = table()[departure.entry];
    if (!entry.live || entry.leaving == 0) continue;  // Disassociated under a split call.
    --entry.leaving;
    depart(entry, departure);
  }
  return true;
}

// Only the last item to leave an entry, of all threads' calls, may delete it, and only if no
// thread has taken a new reference in the meantime.
void Step::depart(Entry& entry, const Unsettled::Departure& departure) {
  if (departure.restores_pointers) explain_restore(entry, departure.host, departure.name);
  if (entry.counts.total() != 0) return;
  if (entry.leaving == 0 && departure.may_delete) {
    if (rules_.shadows_outlive_entry) apart().forget_shadows(entry, departure.host);
    remove(entry, departure.name, event_.queue);
  } else if (entry.leaving == 0) {
    explain(EffectKind::skip_delete, Reason::last_user_is_member, entry.host, entry.name, entry);
  } else if (departure.may_delete && !state_.open_calls.empty()) {
    explain(EffectKind::skip_delete, Reason::other_thread_leaving, entry.host, entry.name, entry);
  }
}

}  // namespace tofrom
