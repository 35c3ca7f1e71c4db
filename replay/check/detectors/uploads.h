// Kernels that run on data which the host has changed since it was uploaded.
#pragma once

#include <map>

#include "replay/check/inquiry.h"

namespace tofrom::check {

class Uploads final : public Detector {
 public:
  static constexpr Kind skipped{
      "skipped-upload", "Data that the host has changed is present, and so is not uploaded"};
  static constexpr Kind missing{"missing-upload",
                                "A kernel uses data that the host has changed, with no update"};
  static constexpr std::array kinds{&skipped, &missing};

  using Detector::Detector;

  void on_skip(const Effect& effect, Mapped* entry) override {
    if (in_.contents == Contents::none || effect.kind != EffectKind::skip_to_device ||
        entry == nullptr || effect.host.bytes == 0 || in_.evidence.empty()) {
      return;
    }
    const Item* item = in_.call.item_for(effect.host, MapType::to).item;
    skips_.push_back({in_.now(), effect.host, effect.name, effect.reason, in_.is_explicit(item),
                      item != nullptr && !has(item->type, MapType::from)});
  }

  // An upload puts right what no kernel was known to have read.
  void on_copy(const Effect& effect, Mapped* entry) override {
    if (states_.empty() || !moves_data(effect)) return;
    const auto found = states_.find(entry);
    if (found == states_.end() || !overlaps(found->second.stale, effect.host)) return;
    if (effect.kind == EffectKind::from_device) conclude(*entry, found->second);
    states_.erase(found);
  }

  void on_evidence(const Observation& evidence, Mapped* entry) override {
    if (entry == nullptr || entry->role == Role::descriptor ||
        entry->exposure == Exposure::asked_for)
      return;
    if (evidence.kind == EvidenceKind::uploaded) return follow_upload(evidence, *entry);
    if (evidence.kind == EvidenceKind::host_newer && evidence.when != Moment::before) {
      follow_staleness(evidence, *entry);
      return;
    }
    const auto found = states_.find(entry);
    if (found == states_.end() || in_.now().kind != EventKind::kernel) return;
    State& state = found->second;
    if (!state.kernel) return;
    if (evidence.kind == EvidenceKind::device_wrote) state.is_output = true;
    if (!overlaps(evidence.host, state.stale)) return;
    if (evidence.kind == EvidenceKind::kernel_read_stale && !in_.has_other_rules) {
      state.is_touched = true;
      if (evidence.count == 0) return;
      state.kernel = in_.now();
      report(*entry, state, Severity::error, true);
    } else if (evidence.kind == EvidenceKind::device_wrote && evidence.when == Moment::kernel) {
      state.is_written = true;
    }
  }

  void after_call() override {
    skips_.clear();
    if (in_.now().kind == EventKind::update && in_.call.event().items.empty())
      empty_update_ = in_.now();
  }

  void on_removal(Mapped& entry) override {
    if (states_.empty()) return;
    if (auto state = states_.extract(&entry)) conclude(entry, state.mapped());
  }
  void on_remaining(Mapped& entry) override { on_removal(entry); }

 private:
  struct Skip {
    Stamp at;
    Range range;
    NameId name{};
    Reason reason{};
    bool is_explicit = false;
    bool is_input_only = false;
  };

  struct State {
    Range stale;
    /// The bytes of those words that differ.
    std::uint64_t changed = 0;
    /// The first upload that would have brought the new values.
    Skip skip;
    /// The first kernel since that could use them.
    Stamp kernel;
    Stamp uploaded;
    bool is_named = false;
    /// A watch saw a load of the old values, or a store that changed nothing.
    bool is_touched = false;
    /// A kernel has since written over the old values; or anywhere in the entry.
    bool is_written = false;
    bool is_output = false;
    bool follows_download = false;
    bool is_reported = false;
  };

  /// The last upload of an entry.
  struct Filling {
    std::uint64_t life = 0;
    std::uint64_t hash = 0;
    /// The host has since put other values in the range, to start another device's copy with.
    bool was_staged = false;
  };

  void follow_upload(const Observation& evidence, const Mapped& entry) {
    fillings_[entry] = {entry.life, evidence.value};
    if (entry.created.event != in_.now().event) return;
    in_.ledger().for_each_in(evidence.host, [&](const Mapped& other) {
      Filling& filling = fillings_[other];
      filling.was_staged |= other.device != entry.device && other.host == evidence.host &&
                            filling.hash != evidence.value;
    });
  }

  void follow_staleness(const Observation& evidence, Mapped& entry) {
    const bool is_launch = evidence.when == Moment::launch;
    if (!is_launch && in_.now().kind == EventKind::kernel) return;
    if (in_.has_other_rules && entry.uploaded.event == in_.now().event) return;
    State& state = states_[&entry];
    state.stale = evidence.host;
    state.changed = std::max(evidence.count, evidence.value);
    state.uploaded = entry.uploaded;
    for (const Skip& skip : skips_) {
      if (!state.skip.is_explicit && skip.is_explicit && overlaps(skip.range, evidence.host))
        state.skip = skip;
    }
    const bool is_named = entry.named.event == in_.now().event;
    if (!is_launch || (state.kernel && (state.is_named || !is_named))) return;
    state.kernel = in_.now();
    state.is_named = is_named;
    state.follows_download = entry.downloaded.event > entry.uploaded.event;
    if (state.skip.is_input_only && !entry.is_filled_by_other &&
        (is_named || entry.role == Role::declared))
      report(entry, state, Severity::error, false);
  }

  // No read was proven. Hosts rightly clear an output, go on to change what they have fetched, and
  // change members that a kernel has no use for. That leaves a pure input, and an update in place.
  void conclude(const Mapped& entry, State& state) {
    if (!state.kernel) return;
    const bool could_see_reads = in_.contents == Contents::accesses && !in_.has_other_rules;
    const bool is_used = state.is_named || (entry.role == Role::declared && !could_see_reads);
    const bool is_in_place =
        state.is_written &&
        (could_see_reads ? state.is_touched : static_cast<bool>(state.uploaded));
    const bool is_likely =
        is_used && !state.follows_download && !entry.is_filled_by_other &&
        (is_in_place || !state.is_output) &&
        (state.skip.is_explicit || is_likely_used(entry, state, could_see_reads));
    report(entry, state, is_likely ? Severity::error : Severity::note, false);
  }

  /// Whether a kernel that has the entry can be taken to use its stale part. A small one may be a
  /// member of a structure. If a watch saw nothing, any part may be the next batch, the host's
  /// share of the work, or members that only the host uses.
  bool is_likely_used(const Mapped& entry, const State& state, bool could_see_reads) {
    if (entry.slots) return false;
    if (could_see_reads && !state.is_touched) return 4 * state.changed > 3 * entry.host.bytes;
    const std::string written = in_.spelling(entry);
    return 2 * state.stale.bytes > entry.host.bytes ||
           (written.ends_with(']') && !written.ends_with(":1]"));
  }

  [[gnu::cold]] void report(const Mapped& entry, State& state, Severity severity, bool saw_read) {
    if (std::exchange(state.is_reported, true)) return;
    if (fillings_[entry].life == entry.life && fillings_[entry].was_staged)
      severity = Severity::note;
    const Skip& skip = state.skip;
    const Stamp& at = skip.at ? skip.at : state.kernel;
    const NameId name = skip.at ? skip.name : entry.name;
    Draft draft = in_.report(skip.at ? skipped : missing, severity, at, entry, name);
    if (!draft) return;
    const char* verb = saw_read ? "reads" : "is given";
    if (skip.at) {
      draft.say("the host has changed {}, but it is not copied to the device here: {}",
                draft.name(), explanation(skip.reason));
      draft.note_elsewhere(state.kernel, "this kernel {} the old values", verb);
    } else {
      draft.say("the host has changed {}, and this kernel {} the device's old values", draft.name(),
                verb);
    }
    if (entry.role == Role::declared) {
      draft.finding().related.push_back(
          {SharedSymbol(in_.symbols[entry.name].line != 0 ? in_.symbols[entry.name]
                                                          : in_.symbols[at.site]),
           fmt::format("it is declared for the device, so it is always present, and only {} "
                       "copies it",
                       draft.term("'target update' or 'always'", "'update'"))});
    } else if (skip.at) {
      draft.note_holders(entry.holders);
    }
    if (!skip.at || state.uploaded.site != entry.created.site)
      draft.note(state.uploaded, "it was last copied to the device here");
    const std::string whole = in_.spelling(entry, name, at);
    const bool is_part =
        is_small_part(state.stale, entry.host) || is_sparse(state.changed, entry.host.bytes);
    draft.advise(
        is_part ? "copy the new values first, and only those, as kernels may have written the rest"
                : "copy the new values first",
        "target update to({})", "update device({})", is_part ? part_of(whole) : whole);
    if (entry.role == Role::declared && empty_update_.event > state.uploaded.event) {
      draft
          .note(empty_update_, "this update has no items left: GCC drops a whole declared variable")
          .advise("update a section of it, or call acc_update_device");
    }
  }

  std::map<const Mapped*, State> states_;
  PerEntry<Filling> fillings_;
  Stamp empty_update_;
  /// Of the current call.
  std::vector<Skip> skips_;
};

}  // namespace tofrom::check
