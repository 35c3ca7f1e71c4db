// `Removal::after_list`, as the end of targetDataEnd has it in libomptarget 14 and 15.
#include "engine/step.h"

namespace tofrom {

void Step::leave_for_list(const Item& item, Entry& entry, bool is_last, bool is_head) {
  bool deletes = is_last && (item.member_of == 0 || has(item.type, MapType::pointer_and_object));
  bool restores = has(item.type, MapType::from) && entry.has_shadows && explains_;
  auto& removals = state_.unsettled.removals;
  if (is_head && std::exchange(deletes, false)) {
    // The head comes last in its list, and spares what begins where it does.
    for (Unsettled::LastUser& other : std::span(removals).subspan(list_start_))
      other.deletes &= other.host.begin != item.begin;
  }
  // Release 14 deals with the pointers at once.
  if (rules_.last_decrement_waits) {
    if (std::exchange(restores, false)) explain_restore(entry, item.range(), item.name);
    if (deletes) forget_shadows(entry, item.range());
  }
  if (!deletes && !restores) return;
  removals.push_back(
      {item.range(), item.type, item.name, deletes, restores ? handle_of(entry) : EntryHandle{}});
}

// An item in unified memory restores pointers too, if the entry that its lookup last examined has
// ever held one.
void Step::leave_unified(const Item& item, Match match) {
  Entry* entry = match.overlap != Overlap::none ? match.entry : last_examined(item.begin);
  if (entry != nullptr) leave_for_list(item, *entry, false, false);
}

// Each item looks its entry up again, which an earlier one may have removed.
bool Step::remove_listed() {
  auto& removals = state_.unsettled.removals;
  for (const Unsettled::LastUser& item : std::span(removals).subspan(list_start_)) {
    if (Entry* holder = entry_of(item.restores)) restore_pointers(*holder, item.host, item.name);
    if (!item.deletes) continue;
    Entry* entry = overlapping(item.host);
    if (entry == nullptr) {
      // Release 15 takes a neighbour for the entry, and does nothing if that is in use.
      const Entry* neighbour =
          rules_.last_decrement_waits ? nullptr : last_examined(item.host.begin);
      if (neighbour != nullptr && neighbour->counts.total() != 0) continue;
      return abort(Reason::entry_gone, item.host, item.name);
    }
    std::uint32_t& count = own_count(*entry, item.type);
    if (rules_.last_decrement_waits && count != 0 && count != Counts::infinite) --count;
    if (entry->counts.total() != 0) continue;
    if (!rules_.last_decrement_waits) forget_shadows(*entry, item.host);
    remove(*entry, item.name, event_.queue);
  }
  removals.resize(list_start_);
  return true;
}

}  // namespace tofrom
