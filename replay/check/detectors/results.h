// What a kernel wrote and the host never got. Scratch data is dropped in just the same way, so an
// error needs more: a read by the host, a copy back that was asked for, or a kernel that is left
// with no effect at all.
#pragma once

#include <map>
#include <set>

#include "replay/check/detectors/recent.h"
#include "replay/check/inquiry.h"

namespace tofrom::check {

struct SkippedCopyBack {
  Stamp at;
  NameId name{};
  Reason reason{};
  Counts counts;
  /// Unlike the end of a construct, this is written only where the results are wanted.
  bool is_exit_data = false;
  std::vector<Holder> holders;
};

struct KernelResult {
  Stamp writer;
  /// All that kernels were seen to write.
  Range written;
  /// The copy back that was asked for since.
  SkippedCopyBack skip;
  /// Without this the writer is only the last kernel that could have written.
  bool is_seen = false;
  /// Some of it was still only on the device as the entry went.
  bool is_left = false;
  bool is_reported = false;
};

struct Loss {
  KernelResult result;
  NameId name{};
  Stamp created;
  /// The call that removed the entry, if one has.
  Stamp end;
  NameId name_at_end{};
  bool ends_construct = false;
  bool is_consumed = false;
  bool is_partial = false;
  bool is_declared = false;
  bool was_uploaded = false;
  bool is_small_part = false;
  bool is_from_mapper = false;
};

class Results final : public Detector {
 public:
  static constexpr Kind hidden{"hidden-copy-back", "Another reference prevents a copy back"};
  static constexpr Kind dropped{"dropped-result", "Results are unmapped without a copy back"};
  static constexpr Kind missing{"missing-copy-back", "Results stay on the device"};
  static constexpr std::array kinds{&hidden, &dropped, &missing};

  using Detector::Detector;

  void on_create(Mapped& entry) override { recent_.forget(entry.host); }

  void on_reference(const Effect& effect, Mapped& entry) override {
    if (in_.now().kind != EventKind::exit || effect.kind != EffectKind::release) return;
    // Clang gives the two ends of `target data` the same place.
    ends_construct_ = has(in_.now().traits, Trait::region) ||
                      std::ranges::any_of(entry.holders, [&](const Holder& holder) {
                        return holder.at.site == in_.now().site && in_.now().site != SiteId::none;
                      });
  }

  void on_skip(const Effect& effect, Mapped* entry) override {
    if (effect.kind != EffectKind::skip_from_device || entry == nullptr || effect.host.bytes == 0 ||
        entry->role == Role::descriptor || effect.reason == Reason::holds_attached_pointer) {
      return;
    }
    const bool is_exit_data = in_.now().kind == EventKind::exit && !ends_construct_;
    if (!has_evidence(*entry) && !is_exit_data) return;
    const Stamp use = in_.ledger().last_use(*entry);
    if (use.event <= entry->downloaded.event ||
        !in_.is_explicit(in_.call.item_for(effect.host, MapType::from).item) ||
        in_.call.is_descriptor(effect.host)) {
      return;
    }
    KernelResult& result = result_of(*entry);
    if (!has_evidence(*entry)) result.writer = use;
    if (result.skip.is_exit_data && !is_exit_data && result.skip.at.event > use.event) return;
    std::vector<Holder> holders = std::move(result.skip.holders);
    holders.assign(entry->holders.begin(), entry->holders.end());
    result.skip = {in_.now(),     effect.name,  effect.reason,
                   effect.counts, is_exit_data, std::move(holders)};
  }

  void on_copy(const Effect& effect, Mapped* entry) override {
    if (effect.kind != EffectKind::from_device || in_.contents == Contents::none) return;
    // A routine may fetch what any kernel wrote.
    const Stamp use =
        entry != nullptr ? in_.ledger().last_use(*entry) : in_.ledger().last_kernel(effect.device);
    if (moves_data(effect) && (entry == nullptr || entry->role != Role::descriptor)) {
      with_effect_.insert(use.site);
      if (first_fetched_ == 0) first_fetched_ = use.event;
    }
  }

  void on_other(const Effect& effect, Mapped* /*entry*/) override {
    has_own_memory_ |= effect.kind == EffectKind::allocate && effect.reason == Reason::requested;
  }

  void on_evidence(const Observation& evidence, Mapped* entry) override {
    if (evidence.kind == EvidenceKind::host_read && evidence.count != 0 && !in_.has_other_rules) {
      follow_read(evidence, entry);
    } else if (entry == nullptr || entry->role == Role::descriptor) {
      return;
    } else if (evidence.kind == EvidenceKind::unwatched) {
      unwatched_.insert(entry);
      has_own_memory_ = true;
    } else if (evidence.kind == EvidenceKind::device_wrote && evidence.when == Moment::kernel) {
      KernelResult& result = result_of(*entry);
      if (result.writer && result.writer.site != in_.now().site)
        with_effect_.insert(result.writer.site);
      if (result.skip.at.event < in_.now().event) {
        result.skip.at = {};
        result.skip.is_exit_data = false;
      }
      result.writer = in_.now();
      result.written = hull_of(result.written, evidence.host);
      result.is_seen = true;
      result.is_reported = false;
      if (entry->exposure == Exposure::asked_for) with_effect_.insert(in_.now().site);
    } else if (evidence.kind == EvidenceKind::device_newer && evidence.when == Moment::removal) {
      if (KernelResult* result = results_[*entry].get()) result->is_left = true;
    }
  }

  void on_removal(Mapped& entry) override {
    if (!unwatched_.empty()) unwatched_.erase(&entry);
    if (results_[entry]) end(entry, in_.now());
  }
  void on_remaining(Mapped& entry) override { end(entry, {}); }

  void after_process() override {
    for (const auto& [key, loss] : losses_) {
      if (loss.result.skip.is_exit_data) with_effect_.insert(loss.result.writer.site);
    }
    for (const auto& [key, loss] : losses_) {
      const KernelResult& result = loss.result;
      const bool may_be_warm_up =
          in_.contents == Contents::accesses && loss.end && loss.end.event < first_fetched_;
      const bool is_pointless = result.is_seen && !has_own_memory_ && !loss.is_declared &&
                                !may_be_warm_up && !with_effect_.contains(result.writer.site);
      Severity severity = Severity::note;
      if (result.skip.is_exit_data || is_pointless)
        severity = loss.end && in_.ran_to_end ? Severity::error : in_.unless_cut_short();
      if (severity == Severity::note && loss.is_declared) continue;
      if (Draft draft = report(loss, severity, {}); draft && is_pointless)
        draft.note(result.writer,
                   "nothing else that it writes reaches the host, or another kernel");
    }
  }

 private:
  bool has_evidence(const Mapped& entry) const {
    return in_.contents != Contents::none && (unwatched_.empty() || !unwatched_.contains(&entry));
  }

  KernelResult& result_of(const Mapped& entry) {
    std::unique_ptr<KernelResult>& result = results_[entry];
    if (!result) result = std::make_unique<KernelResult>();
    return *result;
  }

  Loss loss_of(const Mapped& entry, const KernelResult& result, const Stamp& end) {
    const Stamp use = in_.ledger().last_use(entry);
    const bool is_consumed = use.event > result.writer.event && use.site != result.writer.site;
    if (is_consumed) with_effect_.insert(result.writer.site);
    const Item* item = end ? in_.call.item_for(entry.host).item : nullptr;
    return {result,
            entry.name,
            entry.created,
            end,
            item != nullptr && overlaps(item->range(), entry.host) ? item->name : entry.name,
            end.kind == EventKind::kernel || ends_construct_,
            is_consumed,
            entry.downloaded.event >= result.writer.event,
            entry.role == Role::declared,
            static_cast<bool>(entry.uploaded),
            result.is_seen && is_small_part(result.written, entry.host),
            entry.is_from_mapper};
  }

  void end(const Mapped& entry, const Stamp& at) {
    const std::unique_ptr<KernelResult> state = std::move(results_[entry]);
    if (!state || !state->writer) return;
    const KernelResult& result = *state;
    const Loss loss = loss_of(entry, result, at);
    if (entry.is_explained) with_effect_.insert(result.writer.site);
    if (entry.is_explained || result.is_reported) return;
    // The recorder takes no last look at memory that the program keeps.
    const bool may_be_left =
        at.kind == EventKind::disassociate && result.is_seen && !loss.is_partial;
    if (result.is_left || may_be_left) recent_.add(entry.host, loss);
    const bool is_sure = result.is_seen && at && !in_.has_other_rules;
    if (loss.is_consumed || loss.is_partial || entry.exposure == Exposure::asked_for ||
        entry.uploaded.event > result.writer.event || (is_sure && !result.is_left)) {
      return;
    }
    losses_.try_emplace({result.writer.site, at.site, entry.name}, loss);
  }

  void follow_read(const Observation& evidence, Mapped* entry) {
    const Stamp read = in_.place_of(evidence);
    if (entry != nullptr && results_[*entry]) {
      KernelResult& result = *results_[*entry];
      if (!result.is_seen || entry->is_explained || std::exchange(result.is_reported, true)) return;
      with_effect_.insert(result.writer.site);
      report(loss_of(*entry, result, {}), Severity::error, read);
    } else if (const Loss* loss = recent_.find(evidence.host)) {
      // A program may let the device work in place, and go on with its own copy of the input.
      const bool may_be_meant = loss->is_consumed && loss->was_uploaded && !loss->result.skip.at;
      report(*loss, may_be_meant ? Severity::note : Severity::error, read);
      if (!may_be_meant) with_effect_.insert(loss->result.writer.site);
      losses_.erase({loss->result.writer.site, loss->end.site, loss->name});
      recent_.forget(evidence.host);
    }
  }

  [[gnu::cold]] Draft report(const Loss& loss, Severity severity, const Stamp& read) {
    const SkippedCopyBack& skip = loss.result.skip;
    const bool is_hidden = skip.at && skip.at.event != loss.end.event &&
                           (skip.at.kind == EventKind::exit || !loss.end);
    Draft draft = is_hidden  ? report_hidden(loss, severity)
                  : loss.end ? report_dropped(loss, severity)
                             : report_missing(loss, severity, read);
    if (!draft) return draft;
    draft.note_access(read, "the host reads its old values here");
    draft.note_elsewhere(loss.result.writer, "this kernel {} it",
                         loss.result.is_seen ? "wrote" : "may have written");
    if (is_hidden) {
      draft.note_elsewhere(loss.end, "it is unmapped here, with no copy back");
    } else if (skip.at) {
      draft.note_elsewhere(skip.at, "it was not copied back here: {}", explanation(skip.reason));
    }
    return draft;
  }

  [[gnu::cold]] Draft report_hidden(const Loss& loss, Severity severity) {
    const SkippedCopyBack& skip = loss.result.skip;
    Draft draft = in_.report(hidden, severity, skip.at, skip.name);
    if (!draft) return draft;
    draft.say("{} is not copied back here: {}{}", draft.name(), explanation(skip.reason),
              skip.reason == Reason::still_referenced
                  ? fmt::format(" (the count is now {})", skip.counts.total())
                  : "");
    return draft.note_holders(skip.holders)
        .advise(skip.is_exit_data && !loss.is_declared
                    ? fmt::format("give each '{0}enter data' its own '{0}exit data'; or copy "
                                  "whatever the count is",
                                  draft.term("target ", ""))
                    : "copy it back whatever the count is",
                "target update from({})", "update self({})", in_.spelling(skip.name, skip.at));
  }

  [[gnu::cold]] Draft report_dropped(const Loss& loss, Severity severity) {
    Draft draft = in_.report(dropped, severity, loss.end, loss.name_at_end);
    if (!draft) return draft;
    draft.say("{} is unmapped {} with {} copied back, so a kernel's results are lost", draft.name(),
              loss.ends_construct ? "at the end of this construct" : "here",
              loss.is_partial ? "only part of it" : "nothing");
    if (loss.is_from_mapper)
      return draft.advise(
          "copy it back: both the clause and its mapper must have 'from' or 'tofrom'");
    const std::string item = in_.spelling(loss.name, loss.created);
    if (loss.end.kind == EventKind::disassociate) {
      return draft.in_terms_of(loss.result.writer)
          .advise("copy it back first", "target update from({})", "update self({})",
                  in_.spelling(loss.name, loss.result.writer));
    }
    if (!loss.ends_construct) {
      return draft.advise("copy it back as it is unmapped", "target exit data map(from: {})",
                          "exit data copyout({})", in_.spelling(loss.name_at_end, loss.end));
    }
    const bool is_kernel = loss.end.kind == EventKind::kernel;
    const std::string openmp = fmt::format("target {}map({}: {{}})", is_kernel ? "" : "data ",
                                           loss.was_uploaded ? "tofrom" : "from");
    const std::string openacc = fmt::format("{} {}({{}})", is_kernel ? "parallel" : "data",
                                            loss.was_uploaded ? "copy" : "copyout");
    return draft.advise("copy it back at the end", openmp.c_str(), openacc.c_str(), item);
  }

  [[gnu::cold]] Draft report_missing(const Loss& loss, Severity severity, const Stamp& read) {
    const bool is_at_read = read && in_.is_users_line(read);
    Draft draft = in_.report(missing, severity, is_at_read ? read : loss.result.writer, loss.name);
    if (!draft) return draft;
    if (read) {
      draft.say("the host reads {}{}, but the new values are only on the device", draft.name(),
                is_at_read ? "" : " after this kernel");
    } else {
      draft.say("what this kernel writes to {} is never copied back", draft.name());
    }
    const std::string whole = in_.spelling(loss.name, loss.created);
    return draft.in_terms_of(loss.result.writer)
        .advise(loss.is_small_part ? "copy back first the part that kernels wrote"
                                   : "copy it back first",
                "target update from({})", "update self({})",
                loss.is_small_part ? part_of(whole) : whole)
        .spelled_as_at(loss.created);
  }

  PerEntry<std::unique_ptr<KernelResult>> results_;
  std::set<const Mapped*> unwatched_;
  Recent<Loss> recent_;
  /// By the kernel, the end and the variable: those that nobody was seen to read.
  std::map<std::tuple<SiteId, SiteId, NameId>, Loss> losses_;
  /// The kernels of which some work reaches the host or another kernel, or would but for an error.
  std::set<SiteId> with_effect_;
  /// The event of the first kernel whose data came back.
  std::uint64_t first_fetched_ = 0;
  /// Kernels may write memory that is not watched.
  bool has_own_memory_ = false;
  /// Of the item that last left an entry.
  bool ends_construct_ = false;
};

}  // namespace tofrom::check
