#pragma once

#include <algorithm>

#include "replay/check/ledger.h"
#include "replay/explain/folder.h"
#include "replay/logged_effect.h"
#include "replay/wording.h"

namespace tofrom::explain {

using check::Mapped;

constexpr std::uint64_t mixed(std::uint64_t hash, std::uint64_t value) {
  hash = (hash ^ value) * 0x9e37'79b9'7f4a'7c15;
  return hash ^ (hash >> 32);
}

/// What the narrators of one reading share.
struct Scene {
  const Symbols& symbols;
  check::Call call{};
  std::unique_ptr<check::Ledger> ledger{};
};

/// Tells one subject, from the effects that concern it.
class Narrator {
 public:
  Narrator(Scene& scene, Explanation& out)
      : scene_(scene), symbols_(scene.symbols), call_(scene.call), out_(out) {}

  void begin_process(const Process& process) {
    history_ = {};
    history_.process = process;
    folder_ = {};
    pointed_at_.clear();
    earlier_.clear();
    first_storage_ = Address::null;
    has_other_storage_ = false;
  }

  void add_remaining(const Mapped& entry) {
    ++history_.still_mapped;
    add_holders(entry, history_.holders);
  }

  void end_process() {
    note_other_names();
    history_.steps = std::move(folder_).finish();
    if (history_.steps.empty()) return;
    const auto is_alike = [](const Step& a, const Step& b) {
      return a.site == b.site && a.times == b.times && a.actions.size() == b.actions.size();
    };
    for (History& other : out_.histories) {
      if (other.totals != history_.totals ||
          !std::ranges::equal(other.steps, history_.steps, is_alike))
        continue;
      ++other.processes;
      return;
    }
    out_.histories.push_back(std::move(history_));
  }

  void follow(Mapped& entry) {
    constexpr std::size_t most_pointed_at = 8;
    if (pointed_at_.size() == most_pointed_at) pointed_at_.erase(pointed_at_.begin());
    pointed_at_.push_back(entry.link());
    if (entry.role != check::Role::descriptor) {
      if (first_storage_ == Address::null) first_storage_ = entry.host.begin;
      has_other_storage_ |= entry.host.begin != first_storage_;
    }
    if (entry.created.event == call_.at().event || earlier_.size() > most_other_names) return;
    const std::pair origin(entry.name, entry.created.site);
    if (std::ranges::find(earlier_, origin) == earlier_.end()) earlier_.push_back(origin);
  }

  void add(const Effect& modelled, const Mapped* entry) {
    const std::optional<Effect> known = as_far_as_known(modelled, history_.process);
    if (!known) return;
    const Effect& effect = *known;
    using enum EffectKind;
    const EffectKind kind = effect.kind;
    // A merged upload counts by its parts.
    if (effect.reason == Reason::merged) return;
    history_.totals.add(effect);
    if (kind == merge) history_.totals.to_device.add({1, effect.host.bytes});
    // That no copy was asked for matters only where the entry starts or ends.
    const bool is_descriptor = entry != nullptr && entry->role == check::Role::descriptor;
    const bool is_edge = entry != nullptr && !is_descriptor &&
                         (kind == skip_to_device ? entry->created.event == call_.at().event
                                                 : effect.counts.total() == 0);
    // The pointer of every section is a candidate for attachment, and few are mapped.
    if ((effect.reason == Reason::not_asked_for && !is_edge) ||
        (kind == skip_attach && entry == nullptr && !is_member(effect.name))) {
      return;
    }
    const bool has_counts = entry != nullptr && kind >= create && kind <= declare;
    const bool is_new = kind == create || kind == declare;
    Deed& deed = deed_for({kind, effect.reason, {}, effect.name, has_counts, entry});
    if (has_counts && deed.amount.count == 0)
      deed.counts.before = is_new ? Counts{} : entry->counts;
    deed.counts.after = effect.counts;
    deed.amount.add({1, effect.host.bytes});
  }

  bool has_deeds() const { return !deeds_.empty(); }

  /// Whether the kernel that starts can reach the variable without naming it.
  bool is_reached() const {
    return std::ranges::any_of(pointed_at_, [&](const check::Link& link) {
      const Mapped* entry = link.get();
      return entry != nullptr &&
             (entry->source.life != 0 || entry->role == check::Role::declared) &&
             scene_.ledger->last_use(*entry).event == call_.at().event;
    });
  }

  void add_write(const Observation& seen, const Mapped& entry) {
    const Write on_host = entry.is_filled_by_other ? Write::host_or_other_device : Write::host;
    const Write write = seen.kind == EvidenceKind::host_wrote ? on_host : Write::device;
    deed_for({{}, {}, write, entry.name, false, nullptr}).amount.add({1, seen.host.bytes});
  }

  void fold() {
    const std::uint64_t number = call_.at().event;
    const Event& event = call_.event();
    const std::uint64_t call = static_cast<unsigned>(event.kind) << 8 | bits(event.phases);
    Step& step = folder_.step_for(
        mixed(mixed(signature_, std::uint64_t{static_cast<std::uint32_t>(event.site)} << 32 | call),
              std::uint64_t{static_cast<std::uint32_t>(event.device)} << 32 |
                  static_cast<std::uint32_t>(event.queue)));
    if (step.times++ == 0) start(step, number);
    step.last_event = number;
    for (std::size_t i = 0; i < std::min(deeds_.size(), step.actions.size()); ++i) {
      step.actions[i].amount.add(deeds_[i].amount);
      step.actions[i].last = deeds_[i].counts;
    }
    deeds_.clear();
    details_.clear();
    if (!later_deeds_.empty()) later_deeds_.clear();
    signature_ = 0;
  }

 private:
  static constexpr std::size_t most_other_names = 6;

  /// What a deed's key is made of, and the entry of its first effect.
  struct Detail {
    EffectKind kind{};
    Reason reason{};
    std::optional<Write> seen;
    NameId name{};
    bool has_counts = false;
    const Mapped* entry = nullptr;
  };

  void note_other_names() {
    if (earlier_.empty()) return;
    std::string list;
    for (std::size_t i = 0; i < std::min(earlier_.size(), most_other_names); ++i) {
      list += fmt::format("{}'{}', at {}", i == 0 ? "" : "; ",
                          variable_of(symbols_[earlier_[i].first].text),
                          place_of(symbols_[earlier_[i].second]));
    }
    if (earlier_.size() > most_other_names) list += "; and more";
    out_.notes.add(has_other_storage_
                       ? "this name stands for several pieces of storage, as a parameter's may, so "
                         "their steps are mixed here. It takes in what was mapped as " +
                             list
                       : "its storage was mapped before that as " + list);
  }

  bool is_member(NameId name) const {
    return std::ranges::any_of(symbols_[name].text,
                               [](char c) { return c == '.' || c == '>' || c == '%'; });
  }

  Deed& deed_for(const Detail& detail) {
    constexpr std::size_t few = 16;
    const std::uint64_t key =
        std::uint64_t{static_cast<std::uint32_t>(detail.name)} << 32 |
        (detail.has_counts ? 1U << 24 : 0U) |
        (detail.entry != nullptr && detail.entry->role == check::Role::descriptor ? 1U << 25 : 0U) |
        (detail.seen ? static_cast<unsigned>(*detail.seen) + 1 : 0U) << 16 |
        static_cast<unsigned>(detail.kind) << 8 | static_cast<unsigned>(detail.reason);
    for (std::size_t i = 0; i < std::min(deeds_.size(), few); ++i) {
      if (deeds_[i].key == key) return deeds_[i];
    }
    if (deeds_.size() >= few) {
      const auto [place, is_new] = later_deeds_.try_emplace(key, deeds_.size());
      if (!is_new) return deeds_[place->second];
    }
    signature_ = mixed(signature_, key);
    details_.push_back(detail);
    return deeds_.emplace_back(Deed{key, {}, {}});
  }

  [[gnu::noinline]] void start(Step& step, std::uint64_t number) {
    const Event& event = call_.event();
    step.site = symbols_.shared(event.site);
    step.call = describe_call(event);
    step.first_event = number;
    for (std::size_t i = 0; i < deeds_.size(); ++i) {
      const Detail& detail = details_[i];
      Action& action = step.actions.emplace_back();
      action.kind = detail.kind;
      action.reason = detail.reason;
      action.seen = detail.seen;
      action.variable = symbols_[detail.name].text;
      action.is_descriptor =
          detail.entry != nullptr && detail.entry->role == check::Role::descriptor;
      if (detail.has_counts) action.first = deeds_[i].counts;
      const bool is_skip =
          detail.kind == EffectKind::skip_to_device || detail.kind == EffectKind::skip_from_device;
      if (is_skip && detail.entry != nullptr &&
          (detail.reason == Reason::already_present || detail.reason == Reason::still_referenced)) {
        add_holders(*detail.entry, action.holders);
        // The call's own reference is no reason.
        if (detail.kind == EffectKind::skip_to_device && action.holders.size() > 1)
          std::erase(action.holders, *step.site);
      }
    }
  }

  void add_holders(const Mapped& entry, std::vector<Symbol>& sites) const {
    for (const check::Holder& holder : entry.holders) {
      const Symbol& site = symbols_[holder.at.site];
      if (std::ranges::find(sites, site) == sites.end()) sites.push_back(site);
    }
  }

  const Scene& scene_;
  const Symbols& symbols_;
  const check::Call& call_;
  Explanation& out_;

  // The current process.
  History history_;
  Folder folder_;
  /// Its latest entries, which kernels may reach without naming them.
  std::vector<check::Link> pointed_at_;
  /// The other names under which its storage was mapped, and where.
  std::vector<std::pair<NameId, SiteId>> earlier_;
  Address first_storage_{};
  bool has_other_storage_ = false;

  // The current call.
  std::vector<Deed> deeds_;
  std::vector<Detail> details_;
  absl::flat_hash_map<std::uint64_t, std::size_t> later_deeds_;
  std::uint64_t signature_ = 0;
};

}  // namespace tofrom::explain
