// `Removal::after_list`, as the end of targetDataEnd has it in libomptarget 14 and 15.
#include "engine/step.h"

namespace tofrom {

void Step::leave_for_list(const Item& item, Entry& entry, bool is_last, bool is_head) {
  const bool deletes =
      is_last && (item.member_of == 0 || has(item.type, MapType::pointer_and_object));
  if (has(item.type, MapType::from)) explain_restore(entry, item.range(), item.name);
  if (!deletes) return;
  auto& removals = state_.unsettled.removals;
  if (is_head) {
    const Address begin = item.begin;
    // The head comes last in its list, and spares what begins where it does.
    removals.erase(
        std::remove_if(removals.begin() + static_cast<std::ptrdiff_t>(list_start_), removals.end(),
                       [&](const auto& other) { return other.host.begin == begin; }),
        removals.end());
    return;
  }
  if (rules_.last_decrement_waits) forget_shadows(entry, item.range());
  removals.push_back({item.range(), item.type, item.name});
}

// Each item looks its entry up again, which an earlier one may have removed.
bool Step::remove_listed() {
  auto& removals = state_.unsettled.removals;
  for (const Unsettled::LastUser& item : std::span(removals).subspan(list_start_)) {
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
