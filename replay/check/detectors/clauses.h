// One piece of storage under two clauses of one directive, where one keeps the other from copying.
#pragma once

#include <algorithm>

#include "replay/check/inquiry.h"

namespace tofrom::check {

class Clauses final : public Detector {
 public:
  static constexpr Kind conflict{"conflicting-clauses",
                                 "One array is under two clauses, and one of them has no effect"};
  static constexpr std::array kinds{&conflict};

  using Detector::Detector;

  void on_skip(const Effect& effect, Mapped* entry) override {
    if (entry == nullptr || effect.host.bytes == 0 || entry->role != Role::data) return;
    const bool is_upload = effect.kind == EffectKind::skip_to_device;
    if (is_upload ? entry->created.event == in_.now().event
                  : effect.kind == EffectKind::skip_from_device && may_leave(*entry)) {
      skipped_.push_back({effect, entry});
    }
  }

  void after_call() override {
    if (skipped_.empty()) [[likely]]
      return;
    for (const auto& [effect, entry] : skipped_) judge(effect, *entry);
    skipped_.clear();
  }

 private:
  // Each item may take one reference.
  bool may_leave(const Mapped& entry) const {
    const std::size_t items = in_.call.event().items.size();
    return items == 0 || entry.counts.total() < items;
  }

  void judge(const Effect& effect, Mapped& entry) {
    const bool is_upload = effect.kind == EffectKind::skip_to_device;
    if (!is_upload && !entry.is_leaving) return;
    const Call::Listed listed =
        in_.call.item_for(effect.host, is_upload ? MapType::to : MapType::from);
    if (listed.mapper != nullptr || !in_.is_explicit(listed.item) ||
        in_.call.is_descriptor(effect.host)) {
      return;
    }
    // Another item may have copied some or all of it, which only the contents tell.
    const Stamp& copied = is_upload ? entry.uploaded : entry.downloaded;
    const bool has_evidence = in_.contents != Contents::none && !in_.has_other_rules;
    if (!has_evidence || (is_upload && copied.event != in_.now().event)
            ? copied.event == in_.now().event
            : !(is_upload ? in_.saw(EvidenceKind::unset, effect.host, Moment::launch)
                          : in_.saw(EvidenceKind::device_newer, effect.host, Moment::removal))) {
      return;
    }
    Draft draft = in_.blame(conflict, in_.now(), entry, effect.name);
    if (!draft) return;
    draft.say("{} names the same storage as {} on this directive, and is not copied {}: {}",
              draft.name(), rival_of(listed.item, entry), is_upload ? "to the device" : "back",
              explanation(effect.reason));

    const std::string item = in_.spelling(effect.name, in_.now());
    const char* advice = "list the storage once, with one clause that does both";
    if (in_.now().kind == EventKind::kernel) {
      draft.advise(advice, "target map(tofrom: {})", "parallel copy({})", item);
    } else if (is_upload) {
      draft.advise(advice, "target enter data map(to: {})", "enter data copyin({})", item);
    } else {
      draft.advise(advice, "target data map(tofrom: {})", "data copy({})", item);
    }
  }

  std::string rival_of(const Item* item, const Mapped& entry) const {
    for (const Item& other : in_.call.event().items) {
      if (item != nullptr && &other != item && overlaps(other.range(), entry.host) &&
          !has(other.type, MapType::attach | MapType::pointer) &&
          in_.variable(other.name) != in_.variable(item->name)) {
        return in_.quoted(other.name);
      }
    }
    return "another clause";
  }

  std::vector<std::pair<Effect, Mapped*>> skipped_;
};

}  // namespace tofrom::check
