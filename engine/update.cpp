// `target update` and `acc update`. Counts never change here.
#include "engine/step.h"

namespace tofrom {

bool Step::update_list(Items items) {
  constexpr MapType ignored = MapType::literal | MapType::private_ | MapType::descriptor;
  for (const Item& item : items) {
    if (has(item.type, ignored) || is_unknown_presence(item)) continue;
    if (has(item.type, MapType::pointer)) {
      if (!update_pointer(item)) return false;
      continue;
    }
    uploaded_ = false;
    bool went_on = false;
    if (has(item.type, MapType::mapper)) {
      went_on = update_list(item.components);
    } else if (has(item.type, MapType::strided)) {
      went_on = rules_.strides_are_exact ? update_elements(item) : update_strided(item);
    } else {
      went_on = update_range(item, item.range());
    }
    if (!went_on) return false;
  }
  return true;
}

// After the data of a pointer member, the pointer goes too, and never by way of a queue.
bool Step::update_pointer(const Item& item) {
  if (!has(item.type, MapType::always) || !std::exchange(uploaded_, false)) return true;
  const Address data = (&item - 1)->storage().begin;
  const Entry* target = overlapping({data, 1});
  const DeviceAddress value = target != nullptr ? target->device_address(data) : DeviceAddress{};
  Entry* holder = overlapping(item.storage());
  if (holder == nullptr) return abort(Reason::pointer_absent, item.storage(), item.name);
  Effect& write =
      emit(EffectKind::to_device, Reason::pointer_translated, item.storage(), item.name, *holder);
  write.queue = Queue::none;
  write.flags = EffectFlag::pointer_write;
  write.value = value;
  return true;
}

// This follows libomptarget, not the specification: it drops a dimension for each pair that is
// contiguous without making the pieces larger, and multiplies lower bounds by the stride.
bool Step::update_strided(const Item& item) {
  const std::size_t given = item.words.size() / 3;
  if (given == 0) return true;
  const auto offset = [&](std::size_t d) { return item.words[3 * d]; };
  const auto count = [&](std::size_t d) { return item.words[3 * d + 1]; };
  const auto stride = [&](std::size_t d) { return item.words[3 * d + 2]; };

  std::size_t kept = given;
  for (std::size_t d = 1; d < given; ++d) {
    if (count(d) * stride(d) == stride(d - 1)) --kept;
  }
  absl::InlinedVector<std::uint64_t, 8> counts;
  for (std::size_t d = 0; d < kept; ++d) counts.push_back(count(d));
  counts.back() = std::min<std::uint64_t>(counts.back(), 1);

  const std::uint64_t piece_bytes = count(given - 1) * stride(given - 1);
  return for_each_index(counts, [&](std::span<const std::uint64_t> index) {
    Address begin = item.base;
    for (std::size_t d = 0; d < kept; ++d) begin = begin + (offset(d) + index[d]) * stride(d);
    return update_range(item, {begin, piece_bytes});
  });
}

// The last dimension given is one element. A stride includes its dimension's step, and only in the
// innermost can the two be told apart; so an outer lower bound is right only with a step of 1.
bool Step::update_elements(const Item& item) {
  const std::size_t given = item.words.size() / 3;
  if (given < 2) return update_strided(item);
  const std::size_t inner = given - 2;
  const std::uint64_t element_bytes = item.words.back();
  const bool is_row = item.words[3 * inner + 2] == element_bytes;
  absl::InlinedVector<std::uint64_t, 8> counts;
  for (std::size_t d = 0; d <= inner; ++d) counts.push_back(item.words[3 * d + 1]);
  const std::uint64_t elements = is_row && counts.back() != 0 ? std::exchange(counts.back(), 1) : 1;
  return for_each_index(counts, [&](std::span<const std::uint64_t> index) {
    Address begin = item.base;
    for (std::size_t d = 0; d <= inner; ++d) {
      const std::uint64_t stride = item.words[3 * d + 2];
      begin = begin + item.words[3 * d] * (d == inner ? element_bytes : stride) + index[d] * stride;
    }
    return update_range(item, {begin, elements * element_bytes});
  });
}

bool Step::update_range(const Item& item, Range range) {
  const auto skip = [&](Reason reason) {
    explain(has(item.type, MapType::to) ? EffectKind::skip_to_device : EffectKind::skip_from_device,
            reason, range, item.name);
    return true;
  };
  const bool must_be_present = has(item.type, MapType::present) &&
                               !(state_.unified_memory && rules_.unified_update_is_present);
  if (range.bytes == 0 && rules_.update_skips_empty) {
    if (range.begin == Address::null) {
      uploaded_ = must_be_present && has(item.type, MapType::to);
      return skip(Reason::absent_argument);
    }
    if (!must_be_present || !has(event_.traits, Trait::openacc)) return skip(Reason::zero_length);
  }
  const Match match = lookup(item, range);
  if (match.overlap == Overlap::none) {
    return must_be_present ? abort(Reason::present_modifier, range, item.name)
                           : skip(why_missing(match.overlap));
  }
  if (match.overlap != Overlap::contained) {
    const Partial policy = must_be_present ? model_.partial_present_update : model_.partial_update;
    if (policy == Partial::ignore) return skip(why_missing(match.overlap));
    if (policy == Partial::abort) {
      return abort(must_be_present ? Reason::present_modifier : Reason::partly_present, range,
                   item.name);
    }
  }
  if (event_.queue < Queue::none) return abort(Reason::bad_queue);
  Entry& entry = *match.entry;
  if (entry.has_shadows && model_.copies_by_word) {
    // The runtime numbers the words from the item's start, and so guards the wrong ones.
    copy_by_word(item.type, item.name, entry, range, entry.host.begin);
    return true;
  }
  if (rules_.update_downloads_first) update_host(item, range, entry);
  if (has(item.type, MapType::to)) {
    emit(EffectKind::to_device, Reason::requested, range, item.name, entry);
    uploaded_ = true;
    if (entry.has_shadows && rules_.update_resends_attached) {
      // An entry's own shadows may lie outside it.
      const bool sends_all = !rules_.shadows_follow_item && !rules_.shadows_outlive_entry;
      apart().resend_attached(
          entry, sends_all ? Range{Address::null, UINT64_MAX} : shadow_range(entry, range),
          item.name);
    }
  }
  if (!rules_.update_downloads_first) update_host(item, range, entry);
  return true;
}

void Step::update_host(const Item& item, Range range, Entry& entry) {
  if (!has(item.type, MapType::from)) return;
  emit(EffectKind::from_device, Reason::requested, range, item.name, entry);
  explain_restore(entry, range, item.name);
}

}  // namespace tofrom
