// What the host wrote, and a copy back replaced. Hosts rightly clear a buffer that is about to be
// filled, and work in place on what they have fetched. So an error needs a read afterwards, and a
// write that looks like neither.
#pragma once

#include <map>

#include "replay/check/detectors/recent.h"
#include "replay/check/inquiry.h"

namespace tofrom::check {

class Overwrites final : public Detector {
 public:
  static constexpr Kind lost{"lost-host-write", "A copy back overwrites what the host has written"};
  static constexpr std::array kinds{&lost};

  using Detector::Detector;

  void on_evidence(const Observation& evidence, Mapped* entry) override {
    if (in_.has_other_rules) return;
    if (evidence.kind == EvidenceKind::host_read_overwritten) {
      if (evidence.count != 0) follow_read(evidence);
    } else if (evidence.kind == EvidenceKind::unwatched && in_.call.starts_kernel()) {
      unwatched_kernel_ = in_.now().event;
    } else if (entry == nullptr) {
      return;
    } else if (evidence.kind == EvidenceKind::device_wrote) {
      Range& results = pasts_[entry].results;
      results = hull_of(results, evidence.host);
    } else if (evidence.kind == EvidenceKind::host_wrote) {
      Past& past = pasts_[entry];
      if (std::exchange(past.written_in, in_.now().event) != in_.now().event) past.written = 0;
      past.written += evidence.host.bytes;
    } else if (evidence.kind == EvidenceKind::host_newer && evidence.when == Moment::launch) {
      pasts_[entry].stale_at_launch = evidence.host;
    } else if (evidence.kind == EvidenceKind::host_newer && evidence.when == Moment::before) {
      pasts_[entry].doomed = evidence;
    }
  }

  void on_copy(const Effect& effect, Mapped* entry) override {
    if (pasts_.empty() || !moves_data(effect)) return;
    const auto found = pasts_.find(entry);
    if (found == pasts_.end()) return;
    Past& past = found->second;
    if (effect.kind == EffectKind::from_device && overlaps(past.doomed.host, effect.host)) {
      copies_.push_back({entry, std::exchange(past.doomed, {}), effect, entry->downloaded,
                         entry->is_filled_by_other});
    } else if (encloses(effect.host, past.stale_at_launch)) {
      past.stale_at_launch = {};
    }
  }

  void after_call() override {
    if (copies_.empty()) [[likely]]
      return;
    for (const Copy& copy : copies_) judge(copy, *copy.entry, pasts_[copy.entry]);
    copies_.clear();
  }

  void on_removal(Mapped& entry) override {
    if (!pasts_.empty()) pasts_.erase(&entry);
  }

 private:
  struct Past {
    /// All that kernels have written.
    Range results;
    Range stale_at_launch;
    /// The host's newer bytes, which the current call is about to copy over.
    Observation doomed;
    /// The bytes of the host's writes that one call found.
    std::uint64_t written = 0;
    std::uint64_t written_in = 0;
  };

  struct Copy {
    Mapped* entry = nullptr;
    Observation doomed;
    Effect effect;
    /// The copy back before it.
    Stamp fetched;
    bool is_filled_by_other = false;
  };

  struct Loss {
    Stamp at;
    NameId name{};
    bool ends_construct = false;
    /// The last that had the entry, and whether that came after the host's write.
    Stamp kernel;
    bool is_kernel_later = false;
    /// The host seems to have meant to keep all that it wrote; or what lies outside `results`.
    bool is_meant = false;
    bool is_meant_outside = false;
    Range results;
  };

  void judge(const Copy& copy, const Mapped& entry, Past& past) {
    const Range range = copy.effect.host;
    const auto [changed, count] = std::pair(copy.doomed.host, copy.doomed.count);
    const Stamp kernel = in_.ledger().last_use(entry);
    const bool is_kernel_later = overlaps(past.stale_at_launch, changed);
    if (encloses(range, past.stale_at_launch)) past.stale_at_launch = {};
    losses_.forget(range);
    if (copy.is_filled_by_other || entry.is_explained || entry.role == Role::descriptor ||
        in_.call.is_descriptor(range) || entry.exposure == Exposure::asked_for ||
        (kernel && kernel.event <= unwatched_kernel_)) {
      return;
    }
    const bool ends_construct =
        in_.now().kind == EventKind::exit &&
        (has(in_.now().traits, Trait::region) || in_.now().site == entry.created.site);
    // An update asks for the device's values, whatever the host has put in their place.
    const bool is_patch = in_.now().kind != EventKind::update &&
                          past.written_in == in_.now().event && count <= past.written &&
                          is_sparse(past.written, range.bytes);
    const bool only_reverts =
        ends_construct && copy.fetched.event > kernel.event && range.bytes <= largest_scalar;
    // A later kernel may have stored what the device had already, which leaves no trace.
    const bool is_hosts_share = is_sparse(count, range.bytes)
                                    ? !is_kernel_later && in_.now().kind != EventKind::update
                                    : !overlaps(changed, past.results);
    const Loss loss{.at = in_.now(),
                    .name = copy.effect.name != NameId::none ? copy.effect.name : entry.name,
                    .ends_construct = ends_construct,
                    .kernel = kernel,
                    .is_kernel_later = is_kernel_later,
                    .is_meant = kernel && !is_kernel_later && (is_patch || only_reverts),
                    .is_meant_outside = is_hosts_share && past.results.bytes != 0 && !copy.fetched,
                    .results = past.results};
    losses_.add(changed, loss);
    // A kernel that had the old values has a finding of its own.
    if (!is_kernel_later) report(loss, Severity::note, {});
  }

  void follow_read(const Observation& evidence) {
    const Loss* loss = losses_.find(evidence.host);
    if (loss == nullptr || (loss->is_kernel_later && in_.has_error())) return;
    if (loss->is_meant || (loss->is_meant_outside && !overlaps(loss->results, evidence.host)))
      report(*loss, Severity::error, in_.place_of(evidence));
  }

  [[gnu::cold]] void report(const Loss& loss, Severity severity, const Stamp& read) {
    Draft draft = in_.report(lost, severity, loss.at, loss.name);
    if (!draft) return;
    draft
        .say("the host has changed {}, and the copy back {} overwrites that", draft.name(),
             loss.ends_construct ? "at the end of this construct" : "here")
        .note_access(read, "the host reads the device's value here, and not its own")
        .note_elsewhere(loss.kernel, "the host wrote it {} this kernel",
                        loss.is_kernel_later ? "before" : "after")
        .advise(
            "make the change after the copy back, or in a kernel; or update just those elements "
            "on the device");
  }

  std::map<const Mapped*, Past> pasts_;
  Recent<Loss> losses_;
  std::uint64_t unwatched_kernel_ = 0;
  /// Of the current call.
  std::vector<Copy> copies_;
};

}  // namespace tofrom::check
