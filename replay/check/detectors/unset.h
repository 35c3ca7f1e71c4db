// Device memory that is used before anything was put in it.
#pragma once

#include <map>
#include <optional>
#include <set>

#include "replay/check/detectors/recent.h"
#include "replay/check/inquiry.h"

namespace tofrom::check {

class Unset final : public Detector {
 public:
  static constexpr Kind read{"unset-read", "A kernel reads device memory that was never set"};
  static constexpr Kind copied{"unset-copy-back",
                               "Device memory that was never set is copied over host data"};
  static constexpr std::array kinds{&read, &copied};

  using Detector::Detector;

  void on_create(Mapped& entry) override { poisoned_.forget(entry.host); }

  void on_copy(const Effect& effect, Mapped* entry) override {
    if (entry == nullptr || !moves_data(effect)) return;
    if (effect.kind != EffectKind::from_device) {
      if (in_.contents != Contents::none && encloses(effect.host, entry->host))
        set_since_.try_emplace(entry, in_.now().event);
      return;
    }
    poisoned_.forget(effect.host);
    if (!entry->uploaded && entry->role == Role::data && entry->exposure == Exposure::none &&
        !in_.ledger().last_use(*entry) && !in_.call.is_descriptor(effect.host)) {
      // Kernels often take a scalar by value, though a region around them maps it.
      report_copy(copy_of(*entry, effect.host, effect.host.bytes),
                  effect.host.bytes > largest_scalar ? Severity::error : Severity::note, {});
    }
  }

  void on_evidence(const Observation& evidence, Mapped* entry) override {
    if (in_.has_other_rules) return;
    // No one stores poison, so an access that leaves it there is a read.
    if (evidence.kind == EvidenceKind::host_read) {
      if (const Copy* copy = poisoned_.find(evidence.host))
        report_copy(*copy, Severity::error, in_.place_of(evidence));
    }
    if (entry == nullptr || entry->role == Role::descriptor) return;
    if (evidence.kind == EvidenceKind::kernel_read_unset && evidence.count != 0) {
      // A kernel that wrote poison there had it from another entry.
      const auto taint = taints_.find(entry);
      const bool is_passed_on = taint != taints_.end() &&
                                taint->second.second.kernel.event != in_.now().event &&
                                overlaps(taint->second.first, evidence.host);
      read_.emplace_back(entry, is_passed_on ? std::optional(taint->second.second) : std::nullopt);
      is_at_fault_ = true;
    } else if (evidence.kind == EvidenceKind::overrun) {
      is_at_fault_ = true;
    } else if (evidence.kind == EvidenceKind::poison_spread ||
               (evidence.kind == EvidenceKind::poison_computed &&
                is_beyond_chance(evidence, *entry))) {
      follow_poison(evidence, *entry);
    } else if (evidence.kind == EvidenceKind::device_wrote) {
      has_written_scalar_ |= entry->host.bytes <= largest_scalar;
      if (encloses(evidence.host, entry->host)) set_since_.try_emplace(entry, in_.now().event + 1);
    } else if (evidence.kind == EvidenceKind::unset_downloaded) {
      follow_download(evidence, *entry);
    } else if (evidence.kind == EvidenceKind::downloaded && !taints_.empty()) {
      downloads_.emplace_back(entry, evidence.host);
    }
  }

  void after_call() override {
    if (std::exchange(has_written_scalar_, false)) has_run_.insert(in_.now().site);
    if (downloads_.empty() && copies_.empty() && !is_at_fault_) [[likely]]
      return;
    for (const auto& [entry, origin] : read_) {
      report_read(origin.value_or(origin_of(*entry)), {});
      entry->is_explained = true;
    }
    // What a kernel makes of unset data is no fault of its own.
    for (const Observation& each : in_.evidence) {
      Mapped* written = is_at_fault_ && each.kind == EvidenceKind::device_wrote
                            ? in_.ledger().find(each.device, each.host)
                            : nullptr;
      if (written != nullptr) written->is_explained = true;
    }
    for (const auto& [entry, range] : downloads_) {
      const auto taint = taints_.find(entry);
      if (taint == taints_.end() || !overlaps(taint->second.first, range)) continue;
      if (!entry->is_explained) report_read(taint->second.second, entry->name);
      entry->is_explained = true;
      taints_.erase(taint);
    }
    for (const auto& [entry, copy] : copies_) {
      if (entry->is_explained || is_second_hand(*entry, in_.now().event + 1)) continue;
      poisoned_.add(copy.range, copy);
      report_copy(copy, copy.hits_data ? Severity::error : Severity::note, {});
    }
    read_.clear();
    downloads_.clear();
    copies_.clear();
    is_at_fault_ = false;
  }

  void on_removal(Mapped& entry) override {
    if (!taints_.empty()) taints_.erase(&entry);
    if (!set_since_.empty()) set_since_.erase(&entry);
  }

 private:
  /// A kernel, and the unset entry that it read.
  struct Origin {
    Stamp kernel;
    NameId name{};
    Stamp created;
    bool was_uploaded = false;
    bool is_explained = false;
  };

  struct Copy {
    Stamp at;
    NameId name{};
    Stamp created;
    Range range;
    std::uint64_t bytes = 0;
    std::uint64_t entry_bytes = 0;
    bool hits_data = false;
    bool is_explained = false;
  };

  // Poison travels in NaNs, also through the host and a kernel's arguments. In an entry that has
  // been set from end to end, it is owed to an earlier error.
  bool is_second_hand(const Mapped& entry, std::uint64_t event) const {
    const auto since = set_since_.find(&entry);
    return in_.has_error() && since != set_since_.end() && since->second <= event;
  }

  Origin origin_of(const Mapped& entry) const {
    return {in_.now(), entry.name, entry.created, static_cast<bool>(entry.uploaded),
            entry.is_explained || is_second_hand(entry, in_.now().event)};
  }

  Copy copy_of(const Mapped& entry, Range range, std::uint64_t bytes) const {
    return {in_.now(), entry.name,       entry.created, range,
            bytes,     entry.host.bytes, false,         entry.is_explained};
  }

  // One value in 2^14 looks as if it had been computed from poison. A sum in an unset scalar is so
  // every time, and so the first time.
  bool is_beyond_chance(const Observation& computed, const Mapped& entry) const {
    constexpr std::uint64_t least_bytes = 32;
    const bool is_unset_scalar = computed.count == entry.host.bytes && !entry.uploaded &&
                                 Address{computed.value} == entry.host.begin;
    return computed.count >= least_bytes || (is_unset_scalar && !has_run_.contains(in_.now().site));
  }

  // A kernel may copy unset cells that nothing uses, so this counts once it reaches the host.
  void follow_poison(const Observation& evidence, Mapped& written) {
    const Mapped* source = in_.ledger().find(evidence.device, {Address{evidence.value}, 0});
    const auto earlier = taints_.find(source != nullptr ? source : &written);
    if (source == nullptr && earlier == taints_.end() && written.uploaded) return;
    const Origin origin = earlier != taints_.end()
                              ? earlier->second.second
                              : origin_of(source != nullptr ? *source : written);
    taints_[&written] = {evidence.host, origin};
  }

  // Memory that the host never set is mostly zeros, and half of a round double is. Programs rightly
  // fetch a buffer that is filled only so far, whatever it held.
  void follow_download(const Observation& evidence, Mapped& entry) {
    constexpr std::uint64_t too_long_for_chance = 256;
    Copy copy = copy_of(entry, evidence.host, evidence.count);
    const bool is_tail = evidence.count == evidence.host.bytes &&
                         evidence.host.begin != entry.host.begin &&
                         entry.host.end() - evidence.host.end() < sizeof(std::uint32_t);
    copy.hits_data =
        2 * evidence.value >= evidence.count &&
        ((evidence.count >= too_long_for_chance && !is_tail) || in_.contents == Contents::writes);
    copies_.emplace_back(&entry, copy);
  }

  [[gnu::cold]] void report_read(const Origin& origin, NameId result) {
    if (origin.is_explained) return;
    Draft draft = in_.report(read, Severity::error, origin.kernel, origin.name);
    if (!draft) return;
    draft.say("the kernel reads {}{}, which was never set on the device",
              origin.was_uploaded ? "a part of " : "", draft.name());
    const bool is_own = origin.created.site == origin.kernel.site;
    if (!is_own) {
      draft.note(origin.created, "it was mapped here{}",
                 origin.was_uploaded ? "" : ", with no copy to the device");
    }
    if (result != NameId::none)
      draft.note(in_.now(), "what it made of that comes back here, in {}", in_.quoted(result));
    draft.advise("copy it to the device, or set it there first",
                 is_own ? "target map(to: {})" : "target update to({})",
                 is_own ? "parallel copyin({})" : "update device({})",
                 in_.spelling(origin.name, origin.created));
    const bool is_output = std::ranges::any_of(in_.call.event().items, [&](const Item& item) {
      return item.name == origin.name && has(item.type, MapType::from);
    });
    if (is_own && is_output) {
      draft.advise("copy it to the device too, or set it there first", "target map(tofrom: {})",
                   "parallel copy({})", in_.spelling(origin.name, origin.created));
    }
  }

  [[gnu::cold]] void report_copy(const Copy& copy, Severity severity, const Stamp& host_read) {
    if (copy.is_explained) return;
    Draft draft = in_.report(copied, severity, copy.at, copy.name);
    if (!draft) return;
    if (copy.bytes >= copy.entry_bytes) {
      draft.say("{} was never set on the device, and is copied over the host's values",
                draft.name());
    } else {
      draft.say("{} of {} were never set on the device, and are copied over the host's values",
                byte_size(copy.bytes), draft.name());
    }
    draft.note_access(host_read, "the host reads them here");
    const std::string item = in_.spelling(copy.name, copy.created);
    const char* advice = "copy it to the device first, or copy back only what the kernel writes";
    if (copy.created.site != copy.at.site) {
      draft.note(copy.created, "it was mapped here, with no copy to the device")
          .advise(advice, "target update to({})", "update device({})", item);
    } else if (copy.at.kind == EventKind::kernel) {
      draft.advise(advice, "target map(tofrom: {})", "parallel copy({})", item);
    } else {
      draft.advise(advice, "target data map(tofrom: {})", "data copy({})", item);
    }
  }

  /// Entries that hold values made from poison.
  std::map<const Mapped*, std::pair<Range, Origin>> taints_;
  /// The first event whose kernel would find the entry set from end to end.
  absl::flat_hash_map<const Mapped*, std::uint64_t> set_since_;
  Recent<Copy> poisoned_;
  /// The kernels that have written a scalar.
  std::set<SiteId> has_run_;
  // The current call.
  std::vector<std::pair<Mapped*, std::optional<Origin>>> read_;
  std::vector<std::pair<Mapped*, Range>> downloads_;
  std::vector<std::pair<Mapped*, Copy>> copies_;
  bool is_at_fault_ = false;
  bool has_written_scalar_ = false;
};

}  // namespace tofrom::check
