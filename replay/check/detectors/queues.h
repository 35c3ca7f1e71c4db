// Work on one piece of data that no `wait` puts in order.
#pragma once

#include <algorithm>
#include <map>
#include <optional>

#include "replay/check/inquiry.h"

namespace tofrom::check {

class Queues final : public Detector {
 public:
  static constexpr Kind race{"queue-race", "Data is used while a queue or a kernel has work on it"};
  static constexpr std::array kinds{&race};

  using Detector::Detector;

  void on_other(const Effect& effect, Mapped* /*entry*/) override {
    if (effect.kind != EffectKind::wait || effect.reason != Reason::queue_has_work) return;
    Clock& waiter = clocks_[{effect.device, in_.call.event().queue}];
    waiter[effect.queue] = in_.now().event;
    if (const auto other = clocks_.find({effect.device, effect.queue}); other != clocks_.end()) {
      for (const auto& [queue, event] : other->second)
        waiter[queue] = std::max(waiter[queue], event);
    }
    if (in_.call.event().queue != Queue::none) return;
    for (auto& [begin, works] : pending_)
      std::erase_if(works, [&](const Work& work) { return is_done(work, Queue::none); });
    std::erase_if(pending_, [](const auto& each) { return each.second.empty(); });
  }

  void on_reference(const Effect& effect, Mapped& entry) override {
    if (is_active() && effect.kind == EffectKind::retain && in_.call.starts_kernel())
      named_.emplace_back(
          &entry, effect.host.bytes != 0 ? effect.host : entry.host,
          entry.named.event <= std::max(entry.uploaded.event, entry.downloaded.event));
  }

  void on_copy(const Effect& effect, Mapped* entry) override {
    if (!running_.empty() && entry != nullptr) check_against_running(effect, *entry);
    if (!is_active() || entry == nullptr || entry->role == Role::descriptor || !moves_data(effect))
      return;
    add(*entry, effect.kind == EffectKind::from_device ? Use::download : Use::upload, effect.host,
        effect.name);
  }

  void on_launch() override {
    for (const auto& [entry, range, is_first] : named_) {
      if (entry->role != Role::descriptor) add(*entry, Use::kernel, range, entry->name, is_first);
    }
    named_.clear();
    const Event& event = in_.call.event();
    if (has(event.phases, Phase::unmap) || event.queue != Queue::none) return;
    for (Mapped* entry : in_.ledger().named())
      running_.push_back({in_.now(), event.thread, event.task, entry->link()});
  }

  void after_call() override {
    if (running_.empty() || in_.now().kind != EventKind::kernel || in_.call.starts_kernel()) return;
    const Event& end = in_.call.event();
    std::erase_if(running_, [&](const Running& each) {
      return each.task == end.task && (end.task != 0 || each.thread == end.thread);
    });
  }

  void on_evidence(const Observation& evidence, Mapped* entry) override {
    const bool reads = evidence.kind == EvidenceKind::read_in_flight;
    if (reads || evidence.kind == EvidenceKind::wrote_in_flight) {
      report_access(evidence, reads);
    } else if (evidence.kind == EvidenceKind::device_wrote && evidence.when == Moment::kernel &&
               entry != nullptr && in_.call.event().queue != Queue::none) {
      add(*entry, Use::write, evidence.host, entry->name);
    }
  }

 private:
  /// A kernel has a range, of which it may use any part. `write` is what it was seen to change.
  enum class Use : std::uint8_t { upload, download, kernel, write };

  struct Work {
    Stamp at;
    std::int32_t device = 0;
    Queue queue{};
    Use use{};
    Range range;
    NameId name{};
    std::uint64_t life = 0;
    /// No other kernel has had the entry since its last transfer.
    bool is_first = false;
    /// A kernel's own copy of a scalar that it left as it was.
    bool is_argument = false;
  };

  /// An entry of a kernel that has started on some thread, and not ended.
  struct Running {
    Stamp at;
    std::uint32_t thread = 0;
    std::uint32_t task = 0;
    Link entry;
  };

  /// For each queue, the event before which its work is known to be done.
  using Clock = std::map<Queue, std::uint64_t>;

  bool is_active() const { return !pending_.empty() || in_.call.event().queue != Queue::none; }

  bool is_done(const Work& work, Queue observer) const {
    const auto clock = clocks_.find({work.device, observer});
    if (clock == clocks_.end()) return false;
    const auto waited = clock->second.find(work.queue);
    return waited != clock->second.end() && waited->second > work.at.event;
  }

  static bool is_copy(const Work& work) { return work.use <= Use::download; }

  // Programs rightly send one part of an array while a kernel works on another.
  std::optional<Severity> conflict(const Work& earlier, const Work& later, Range whole) const {
    const auto error_if = [](bool races) {
      return races ? std::optional(Severity::error) : std::nullopt;
    };
    if (is_copy(earlier) == is_copy(later)) {
      if (!is_copy(later) || earlier.use == later.use || !overlaps(earlier.range, later.range))
        return std::nullopt;
      // GCC copies both ways a scalar that a kernel only reads.
      return whole.bytes > largest_scalar ? Severity::error : Severity::note;
    }
    const Work& copy = is_copy(earlier) ? earlier : later;
    const Work& kernel = is_copy(earlier) ? later : earlier;
    const bool covers = encloses(copy.range, kernel.range);
    if (kernel.use == Use::write) return error_if(covers || kernel.range == whole);
    if (copy.use == Use::upload) return error_if(covers);
    // Two reads do not race. Without the contents, a kernel is taken to write only if the host
    // stops for a copy that nothing else could have given cause for.
    if (!covers || in_.contents != Contents::none || is_copy(earlier)) return std::nullopt;
    return kernel.is_first && copy.queue == Queue::none ? Severity::error : Severity::note;
  }

  bool is_argument(const Mapped& entry) const {
    return entry.host.bytes <= largest_scalar && entry.created.event == in_.now().event &&
           in_.now().kind == EventKind::kernel && in_.contents != Contents::none &&
           !in_.saw(EvidenceKind::device_wrote, entry.host, Moment::kernel);
  }

  void add(Mapped& entry, Use use, Range range, NameId name, bool is_first = false) {
    constexpr std::size_t limit = 32;
    const Work work{in_.now(),  entry.device, in_.call.event().queue,
                    use,        range,        name,
                    entry.life, is_first,     use <= Use::download && is_argument(entry)};
    const auto found = pending_.find(entry.host.begin);
    if (found != pending_.end()) {
      for (const Work& earlier : found->second) {
        // New device memory shares only the host's copy with the old.
        const bool shares = earlier.life == work.life || (is_copy(earlier) && is_copy(work));
        if (!shares || earlier.device != work.device || earlier.queue == work.queue) continue;
        const std::optional<Severity> severity = conflict(earlier, work, entry.host);
        if (severity && !is_done(earlier, work.queue))
          report_order(entry, earlier, work, *severity);
      }
    }
    if (work.queue == Queue::none) return;
    std::vector<Work>& works = pending_[entry.host.begin];
    std::erase_if(works, [&](const Work& old) {
      return old.queue == work.queue && old.use == use && old.range == range;
    });
    if (works.size() == limit) works.erase(works.begin());
    works.push_back(work);
  }

  // A part may be one that the kernel leaves alone, unless only the kernel keeps the data present.
  // Threads rightly send the same constants.
  [[gnu::noinline]] void check_against_running(const Effect& copy, Mapped& entry) {
    if (in_.now().kind != EventKind::update || copy.kind != EffectKind::to_device ||
        entry.role != Role::data || !moves_data(copy) || in_.call.is_descriptor(copy.host) ||
        !(entry.holders.empty() || encloses(copy.host, entry.host))) {
      return;
    }
    const auto kernel = std::ranges::find_if(
        running_, [&](const Running& each) { return each.entry.get() == &entry; });
    if (kernel == running_.end()) return;
    const bool changes_it = std::ranges::any_of(in_.evidence, [&](const Observation& seen) {
      return seen.kind == EvidenceKind::uploaded && seen.count != 0 &&
             overlaps(seen.host, copy.host);
    });
    if (Draft draft = in_.blame(race, in_.now(), entry, copy.name,
                                changes_it ? Severity::error : Severity::note)) {
      draft.say("{} is copied to the device here while a kernel is running on it", draft.name())
          .note(kernel->at, "the kernel started here, and nothing waits for it")
          .advise("order the two, with 'depend' clauses, a 'taskwait' or a barrier");
    }
  }

  static const char* deed(const Work& work) {
    constexpr std::array deeds{"copied to the device", "copied back", "used by a kernel",
                               "written by a kernel"};
    return deeds[static_cast<std::size_t>(work.use)];
  }

  void finish(Draft& draft, const Work& earlier, const Stamp& style) {
    draft.in_terms_of(style)
        .note(earlier.at, "it is {} here, on {}, and nothing waits for that", deed(earlier),
              queue_name(earlier.queue))
        .advise("wait for that queue first", "taskwait", "wait{}",
                earlier.queue == Queue::default_ ? "" : fmt::format("({})", number(earlier.queue)));
    if (!earlier.is_argument || in_.is_indirect(earlier.name)) return;
    const std::string item = in_.spelling(earlier.name, earlier.at);
    if (item == in_.variable(earlier.name)) {
      draft.advise("if the kernel only reads it, pass it by value; else wait for that queue first",
                   "target firstprivate({})", "parallel firstprivate({})", item);
    }
  }

  [[gnu::cold]] void report_order(Mapped& entry, const Work& earlier, const Work& later,
                                  Severity severity) {
    if (Draft draft = in_.blame(race, later.at, entry, later.name, severity)) {
      draft.say("{} is {} here while {} may still have work on it", draft.name(), deed(later),
                queue_name(earlier.queue));
      finish(draft, earlier, later.at);
    }
  }

  [[gnu::cold]] void report_access(const Observation& evidence, bool reads) {
    const Work* transfer = nullptr;
    for (const auto& [begin, works] : pending_) {
      for (const Work& work : works) {
        if (is_copy(work) && overlaps(work.range, evidence.host) &&
            (!reads || work.use == Use::download) &&
            (transfer == nullptr || work.at.event > transfer->at.event)) {
          transfer = &work;
        }
      }
    }
    if (transfer == nullptr) return;
    const Stamp access = in_.place_of(evidence);
    const Stamp at = in_.is_users_line(access) ? access : transfer->at;
    // The host reads the same value either way if the transfer changes nothing.
    const Severity severity = reads && evidence.count == 0 ? Severity::note : Severity::error;
    if (Draft draft = in_.report(race, severity, at, transfer->name)) {
      draft.say("the host {} {} while {} may still be copying it", reads ? "reads" : "writes",
                draft.name(), queue_name(transfer->queue));
      draft.note_access(access, "it does so here");
      finish(draft, *transfer, transfer->at);
    }
  }

  /// By device and queue; the host is `Queue::none`.
  std::map<std::pair<std::int32_t, Queue>, Clock> clocks_;
  /// By the start of its entry, which may be gone: the work that the host has not waited for.
  std::map<Address, std::vector<Work>> pending_;
  std::vector<std::tuple<Mapped*, Range, bool>> named_;
  std::vector<Running> running_;
};

}  // namespace tofrom::check
