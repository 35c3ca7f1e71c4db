// Taking and dropping references, in each way of Counting.
#include "engine/step.h"

namespace tofrom {
namespace {

bool is_infinite(const Entry& counter) { return counter.counts.dynamic == Counts::infinite; }

/// Where there is one count, its two parts only say who holds it.
void subtract(Counts& counts, bool hold_first, std::uint32_t references) {
  std::uint32_t& first = hold_first ? counts.hold : counts.dynamic;
  std::uint32_t& second = hold_first ? counts.dynamic : counts.hold;
  if (first >= references) [[likely]] {
    first -= references;
  } else {
    second -= std::min(second, references - std::exchange(first, 0));
  }
}

}  // namespace

void Step::retain(Entry& entry, const Item& item, Range range, Reason reason) {
  Entry& counter = table().counter_of(entry);
  if (!counts_first_time(counter)) {
    explain(EffectKind::find, Reason::counted_already, range, item.name, entry);
    return;
  }
  std::uint32_t& count = own_count(counter, item.type);
  if (count < Counts::infinite - 1) ++count;
  explain(EffectKind::retain, reason, range, item.name, entry);
}

void Step::add_entered(Entry& entry, const Item& item, std::uint32_t references, Reason reason) {
  Entry& counter = table().counter_of(entry);
  if (!is_infinite(counter)) counter.counts.dynamic += references;
  counter.entered += references;
  explain(EffectKind::retain, reason, item.storage(), item.name, entry);
}

bool Step::counts_first_time(Entry& counter) {
  if (!counts_once()) return true;
  if (counter.counted) return false;
  counter.counted = true;
  state_.counted.push_back(table().id_of(counter));
  return true;
}

void Step::forget_counted() {
  if (!counts_once()) return;
  for (const EntryId id : state_.counted) table()[id].counted = table()[id].was_cut_short = false;
  state_.counted.clear();
}

// An item that holds no reference is the last if its structure's own item is about to be.
Step::Released Step::release_own_kind(Entry& entry, const Item& item, Reason uncounted) {
  const bool counted = uncounted == Reason::requested;
  std::uint32_t& count = own_count(entry, item.type);
  const bool finite = count != Counts::infinite;
  const bool empties = has(item.type, MapType::delete_) && finite;
  const bool deletes = empties && (counted || rules_.delete_resets_uncounted);
  if (deletes) count = 1;
  const bool is_last = (count == 1 || empties) && entry.counts.total() == count;
  if (!counted) {
    explain(EffectKind::find, deletes ? Reason::delete_modifier : uncounted, item.range(),
            item.name, entry);
    return {is_last, false};
  }
  if (finite && count != 0 && !(is_last && rules_.last_decrement_waits)) --count;
  Reason reason = is_last ? Reason::last_reference : Reason::still_referenced;
  if (deletes) reason = Reason::delete_modifier;
  explain(EffectKind::release, finite ? reason : Reason::infinite_count, item.range(), item.name,
          entry);
  return {is_last, is_last};
}

Step::Released Step::release_any_kind(Entry& counter, MapType type, Range range, NameId name) {
  if (is_infinite(counter)) {
    if (has(type, MapType::hold) && counter.counts.hold != 0) --counter.counts.hold;
    explain(EffectKind::release, Reason::infinite_count, range, name, counter);
    return {};
  }
  const bool deletes = has(type, MapType::delete_);
  const bool is_first = counts_first_time(counter);
  const bool copies_anyway = deletes && model_.deletion == Deletion::with_own_copy;
  if (!is_first &&
      (!deletes || model_.deletion == Deletion::if_first || counter.counts.total() == 0)) {
    explain(EffectKind::find, Reason::counted_already, range, name, counter);
    return {counter.counts.total() == 0 && (!counter.was_cut_short || copies_anyway), false};
  }
  const bool cuts_short =
      deletes && model_.deletion != Deletion::if_first && (!is_first || counter.counts.total() > 1);
  if (cuts_short && counts_once()) counter.was_cut_short = true;
  subtract(counter.counts, has(type, MapType::hold), deletes ? UINT32_MAX : 1);
  const bool is_last = counter.counts.total() == 0 && counter.live;
  Reason reason = is_last ? Reason::last_reference : Reason::still_referenced;
  if (deletes) reason = Reason::delete_modifier;
  explain(EffectKind::release, counter.live ? reason : Reason::entry_gone, range, name, counter);
  return {is_last && (!cuts_short || copies_anyway), is_last};
}

// OpenACC 3.3, 2.6.7.
Step::Released Step::release_entered(Entry& counter, const Item& item) {
  const bool finalizes = has(item.type, MapType::delete_);
  std::uint32_t references = finalizes ? counter.entered : std::min(counter.entered, 1U);
  counter.entered -= references;
  if (model_.counting == Counting::virtual_share && (finalizes || references == 0)) ++references;
  if (!is_infinite(counter)) subtract(counter.counts, false, references);
  const bool is_last = counter.counts.total() == 0;
  if (explains_) [[unlikely]] {
    Reason reason = is_last ? Reason::last_reference : Reason::still_referenced;
    if (finalizes) reason = Reason::finalize;
    if (references == 0) reason = Reason::no_dynamic_reference;
    explain(references != 0 ? EffectKind::release : EffectKind::find,
            is_infinite(counter) ? Reason::infinite_count : reason, item.storage(), item.name,
            counter);
  }
  return {is_last, is_last};
}

}  // namespace tofrom
