// `target update`: libomptarget's targetDataUpdate. Counts never change here.
#include "engine/step.h"

namespace tofrom {

bool Step::update_list(Items items) {
  for (const Item& item : items) {
    if (has(item.type, MapType::literal | MapType::private_)) continue;
    bool went_on = false;
    if (has(item.type, MapType::mapper)) {
      went_on = update_list(item.components);
    } else if (has(item.type, MapType::strided)) {
      went_on = update_strided(item);
    } else {
      went_on = update_range(item, item.range());
    }
    if (!went_on) return false;
  }
  return true;
}

// This follows the runtime, not the specification: it drops a dimension for each pair that is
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

bool Step::update_range(const Item& item, Range range) {
  const Match match = lookup(range);
  if (match.overlap != Overlap::contained) {
    if (has(item.type, MapType::present)) return abort(Reason::present_modifier, range, item.name);
    emit(has(item.type, MapType::to) ? EffectKind::skip_to_device : EffectKind::skip_from_device,
         why_missing(match.overlap), range, item.name);
    return true;
  }
  const Entry& entry = *match.entry;
  if (has(item.type, MapType::to)) {
    emit(EffectKind::to_device, Reason::requested, range, item.name, entry);
    if (entry.has_shadows && rules_.update_resends_attached) {
      table().shadows(entry).for_each([&](const Shadow& shadow) {
        // A pointer outside its holder is one in unified memory; see enter_pointer_and_object.
        const bool on_host = state_.unified_memory && !entry.host.holds(shadow.host.begin);
        Effect& resend =
            emit(EffectKind::to_device, Reason::reattached, shadow.host, item.name, entry);
        if (on_host) resend.device_address = DeviceAddress::absolute(shadow.host.begin);
        resend.flags = EffectFlag::staged;
        resend.value = shadow.value;
      });
    }
  }
  if (has(item.type, MapType::from)) {
    emit(EffectKind::from_device, Reason::requested, range, item.name, entry);
    if (entry.has_shadows) {
      emit(EffectKind::restore, Reason::host_pointers_kept, entry.host, item.name, entry);
    }
  }
  return true;
}

}  // namespace tofrom
