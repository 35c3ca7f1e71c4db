#include "replay/changes/edited_call.h"

#include <algorithm>

namespace tofrom {

void EditedCall::start(const WholeCall& call) {
  items.start(call.number, *call.record);
  evidence = call.original->evidence;
  effects.assign(call.effects.begin(), call.effects.end());
  spared_items = 0;
  has_lost_part_ = false;
  transfers_.clear();
}

// A merged upload follows its parts, and shrinks to those that are left.
std::span<const Effect> EditedCall::finish() {
  if (!has_lost_part_) return effects;
  for (auto merged = effects.begin(); merged != effects.end(); ++merged) {
    if (merged->reason != Reason::merged) continue;
    const Range chunk{Address{merged->device_address.offset}, merged->host.bytes};
    std::uint64_t begin = UINT64_MAX;
    std::uint64_t end = 0;
    for (const Effect& part : std::span(effects.begin(), merged)) {
      const std::uint64_t offset = part.device_address.offset;
      if (part.kind != EffectKind::merge ||
          part.device_address.block != merged->device_address.block ||
          !chunk.holds(Address{offset}))
        continue;
      begin = std::min(begin, offset);
      end = std::max(end, offset + part.host.bytes);
    }
    merged->device_address.offset = begin;
    merged->host.bytes = end - begin;
    if (end <= begin) drop(*merged);
  }
  return effects;
}

// Of several with one range the first counts, as a pointer is set after its data is copied.
const Observation* EditedCall::evidence_of(const Effect& copy) {
  const auto key = [](const Observation* seen) {
    return std::tuple(seen->kind, seen->host.begin, seen->host.bytes);
  };
  if (transfers_.empty()) {
    for (const Observation& seen : evidence) {
      if (seen.kind == EvidenceKind::uploaded || seen.kind == EvidenceKind::downloaded)
        transfers_.push_back(&seen);
    }
    std::ranges::sort(transfers_, {},
                      [&](const Observation* seen) { return std::pair(key(seen), seen); });
  }
  const Observation wanted{.kind = copy.kind == EffectKind::from_device ? EvidenceKind::downloaded
                                                                        : EvidenceKind::uploaded,
                           .host = copy.host};
  const auto found = std::ranges::lower_bound(transfers_, key(&wanted), {}, key);
  return found != transfers_.end() && key(*found) == key(&wanted) ? *found : nullptr;
}

}  // namespace tofrom
