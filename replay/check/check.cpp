#include "replay/check/check.h"

#include <absl/container/flat_hash_map.h>

#include <algorithm>
#include <csignal>
#include <set>

#include "replay/check/detectors/clauses.h"
#include "replay/check/detectors/crashes.h"
#include "replay/check/detectors/lifetimes.h"
#include "replay/check/detectors/overwrites.h"
#include "replay/check/detectors/pointers.h"
#include "replay/check/detectors/queues.h"
#include "replay/check/detectors/repeats.h"
#include "replay/check/detectors/results.h"
#include "replay/check/detectors/sections.h"
#include "replay/check/detectors/storms.h"
#include "replay/check/detectors/unset.h"
#include "replay/check/detectors/unused.h"
#include "replay/check/detectors/uploads.h"
#include "replay/check/host_directives.h"
#include "replay/sorting.h"
#include "traces/words.h"

namespace tofrom::check {
namespace {

/// Each is known by its type, so that the hooks which it leaves empty cost nothing.
template <class... Each>
struct DetectorList {
  explicit DetectorList(Inquiry& inquiry) : detectors(for_one<Each>(inquiry)...) {}

  template <class>
  static Inquiry& for_one(Inquiry& inquiry) {
    return inquiry;
  }

  template <class Call>
  [[gnu::always_inline]] void tell(Call call) {
    (call(std::get<Each>(detectors)), ...);
  }

  static std::vector<const Kind*> kinds() {
    std::vector<const Kind*> all;
    (all.insert(all.end(), Each::kinds.begin(), Each::kinds.end()), ...);
    return all;
  }

  std::tuple<Each...> detectors;
};

/// Causes come before their symptoms, so that the first to speak of an entry explains it.
using Detectors = DetectorList<Lifetimes, Sections, Pointers, Queues, Clauses, Uploads, Unset,
                               Overwrites, Results, Crashes, Storms, Unused, Repeats>;

class Checker final : public Listener {
 public:
  Checker(TraceReader& trace, Checked& checked)
      : in(trace.symbols()), trace_(trace), checked_(checked) {}

  void on_process(const Process& process) override {
    in.start_process(process, [this](Mapped& entry) {
      in.settle_suspicion(entry);
      detectors_->tell([&](auto& each) { each.on_removal(entry); });
    });
    detectors_ = std::make_unique<Detectors>(in);
    original_ = nullptr;
    unreturned_ = {};
    has_calls_ = false;
    on_host_ = {};
    process_ = process;
    if (checked_.process == Process{}) checked_.process = process;
    if (process.host_fallback) {
      checked_.notes.add(
          "the program ran with no device, where mapping has no effect on its data; record a GCC "
          "program with --cpu-device, and without OMP_TARGET_OFFLOAD=disabled");
    }
  }

  void on_original(const Record& record) override { original_ = &record; }

  void on_call(std::uint64_t number, const Record& record) override {
    in.call.start(number, record);
    in.evidence = (original_ != nullptr ? *original_ : record).evidence;
    has_calls_ |= is_mapping_call(record.event.kind);
    on_host_.add_call(record.event);
    if (!has(record.event.traits, Trait::default_device | Trait::openacc)) in.note_named_device();
    if (!record.returned) [[unlikely]]
      unreturned_ = in.now();
    if (!in.evidence.empty()) tell_evidence(true);
  }

  void on_effects(std::span<const Effect> effects) override {
    Ledger& ledger = in.ledger();
    for (const Effect& effect : effects) {
      if (!is_news(effect)) continue;
      Mapped* entry = ledger.entry_of(effect);
      tell(effect, entry);
      ledger.apply(effect, entry);
      if (effect.kind == EffectKind::launch) detectors_->tell([](auto& each) { each.on_launch(); });
    }
  }

  void after_call(std::uint64_t /*number*/, const Engine& /*engine*/) override {
    if (!in.evidence.empty()) tell_evidence(false);
    detectors_->tell([](auto& each) { each.after_call(); });
    in.ledger().end_call();
  }

  // The same as the base's, but here the three calls are not virtual.
  void on_whole_call(std::uint64_t number, const Record& record, std::span<const Effect> effects,
                     const Engine& engine) override {
    on_call(number, record);
    on_effects(effects);
    after_call(number, engine);
  }

  void after_process(const Engine& /*engine*/) override {
    const Ending ending = in.ending = trace_.ending();
    const auto killed_by = [&](auto... signals) {
      return ending.how == Ending::How::killed &&
             ((ending.code == static_cast<std::uint64_t>(signals)) || ...);
    };
    const bool crashed = ending.how == Ending::How::stopped || killed_by(SIGSEGV, SIGBUS, SIGABRT);
    in.fatal_call = crashed ? unreturned_ : Stamp{};
    // A failed assertion is how many programs say that their result is wrong.
    in.ran_to_end = !unreturned_ && (ending.is_complete() || killed_by(SIGABRT));
    in.evidence = {};
    if (in.ran_to_end || in.fatal_call.kind == EventKind::kernel)
      in.ledger().for_each([&](Mapped& entry) { in.settle_suspicion(entry); });
    in.ledger().for_each(
        [&](Mapped& entry) { detectors_->tell([&](auto& each) { each.on_remaining(entry); }); });
    detectors_->tell([](auto& each) { each.after_process(); });
    checked_.notes.add(on_host_.note(process_, in.symbols));
    if (on_host_.missed_device()) checked_.shortfall = Shortfall::no_device;
    if (has_calls_) least_contents = std::min(least_contents.value_or(in.contents), in.contents);
  }

  Inquiry in;
  std::optional<Contents> least_contents;

 private:
  [[gnu::always_inline]] void tell(const Effect& effect, Mapped* entry) {
    using enum EffectKind;
    const EffectKind kind = effect.kind;
    if (kind >= retain && kind <= find) {
      if (entry != nullptr)
        detectors_->tell([&](auto& each) { each.on_reference(effect, *entry); });
    } else if (kind == to_device || kind == from_device || kind == merge) {
      detectors_->tell([&](auto& each) { each.on_copy(effect, entry); });
    } else if (kind >= skip_to_device && kind <= skip) {
      if (kind == skip) on_host_.add_skip(effect, in.now().site);
      detectors_->tell([&](auto& each) { each.on_skip(effect, entry); });
    } else if (entry != nullptr && (kind == create || kind == declare)) {
      detectors_->tell([&](auto& each) { each.on_create(*entry); });
    } else {
      detectors_->tell([&](auto& each) { each.on_other(effect, entry); });
    }
  }

  [[gnu::noinline]] void tell_evidence(bool is_before) {
    for (const Observation& evidence : in.evidence) {
      // An entry that is left out is new.
      const bool is_unwatched = evidence.kind == EvidenceKind::unwatched;
      if ((evidence.when == Moment::before && !is_unwatched) != is_before) continue;
      if (is_unwatched && !std::exchange(has_unwatched_, true))
        checked_.notes.add("a limit on --contents left some data or some calls unwatched");
      Mapped* entry = in.ledger().find(evidence.device, evidence.host);
      detectors_->tell([&](auto& each) { each.on_evidence(evidence, entry); });
    }
  }

  TraceReader& trace_;
  Checked& checked_;
  bool has_unwatched_ = false;
  // The current process.
  Process process_;
  std::unique_ptr<Detectors> detectors_;
  HostDirectives on_host_;
  const Record* original_ = nullptr;
  Stamp unreturned_;
  bool has_calls_ = false;
};

// A template, or a header that several files include, has several sites on one line.
std::vector<Finding> in_order(std::deque<Finding> found) {
  std::vector<Finding*> order;
  order.reserve(found.size());
  for (Finding& finding : found) order.push_back(&finding);
  sort_by(order, &Finding::order);
  std::vector<Finding> kept;
  kept.reserve(found.size());
  absl::flat_hash_map<std::tuple<std::string_view, std::uint64_t, std::string, const Kind*>,
                      std::size_t>
      places;
  std::set<std::pair<std::string, std::string>> at_fault;
  for (Finding* each : order) {
    Finding& finding = *each;
    const Symbol& site = finding.site;
    // A doubt about a variable that has an error is most likely that error again.
    if (finding.severity == Severity::error) at_fault.emplace(site.text, finding.variable);
    if (finding.severity == Severity::note && finding.costs.empty() &&
        at_fault.contains({site.text, finding.variable}))
      continue;
    const auto [place, is_new] = places.try_emplace(
        {site.file, site.line + site.offset, finding.variable, finding.kind}, kept.size());
    if (is_new || !finding.costs.empty()) {
      kept.push_back(std::move(finding));
    } else if (kept[place->second].severity == finding.severity) {
      kept[place->second].times += finding.times;
    }
  }
  return kept;
}

/// A log does not show what a kernel can reach, nor what the host holds.
bool can_be_told_from_log(const Kind& kind, Gap gaps) {
  constexpr auto plain = std::to_array<std::string_view>(
      {"partly-present", "overlapping-sections", "not-present", "runtime-error"});
  if (find_word(plain, kind.id)) return true;
  if (kind.id == "allocation-in-loop") return !has(gaps, Gap::order);
  return kind.id == "hidden-copy-back" && shows_the_table(gaps) && !has(gaps, Gap::kernels);
}

void add_notes(Checked& checked, const ReplayResult& replayed, const Symbols& symbols) {
  add_notes_of(replayed, symbols, checked.notes);
  for (const ProcessOutcome& outcome : replayed.processes) {
    if (!outcome.ending.is_complete() || outcome.ending.code != 0)
      checked.notes.add(describe(outcome.process) + ' ' + describe(outcome.ending));
  }
  const auto lacks_source = [](const Finding& finding) { return finding.site->offset != 0; };
  if (std::ranges::any_of(checked.findings, lacks_source))
    checked.notes.add("compile with -g to see variables and source lines");
  if (checked.calls == 0) {
    checked.notes.add("the trace has no mapping call, so there was nothing to check");
  } else if (checked.process.is_imported()) {
    checked.notes.add(
        "a log shows few kinds of fault and waste; 'tofrom check -- PROGRAM' finds the rest");
  } else if (checked.contents == Contents::none && checked.shortfall == Shortfall::none) {
    checked.notes.add(calls_only_note);
  } else if (checked.contents == Contents::writes) {
    checked.notes.add(
        "the system allowed no watchpoints, so reads of stale or unset data went unseen");
  }
}

}  // namespace

std::span<const Kind* const> all_kinds() {
  static const std::vector<const Kind*> kinds = Detectors::kinds();
  return kinds;
}

const Kind& kind_named(std::string_view id) {
  std::vector<std::string_view> ids;
  for (const Kind* kind : all_kinds()) ids.push_back(kind->id);
  return *all_kinds()[parse_word<std::size_t>(ids, id)];
}

std::uint64_t Checked::count(Severity severity) const {
  return static_cast<std::uint64_t>(std::ranges::count(findings, severity, &Finding::severity));
}

Shortfall Checked::why_inconclusive() const {
  if (count(Severity::error) != 0) return Shortfall::none;
  return shortfall == Shortfall::none && calls == 0 ? Shortfall::no_calls : shortfall;
}

Checked check(TraceReader& trace, const RuleChoice& rules, const Options& options) {
  Checked checked;
  std::unique_ptr<Checker> checker;
  const ReplayResult replayed = watch(
      trace, rules, options,
      [&]() -> Listener& {
        checked = {};
        checker = std::make_unique<Checker>(trace, checked);
        return *checker;
      },
      [&](bool are_other) {
        checker->in.has_other_rules = are_other;
        if (are_other) {
          checked.notes.add(
              "under other rules, what the program wrote still counts, but not what it then read "
              "or copied");
        }
      });
  Inquiry& inquiry = checker->in;
  inquiry.waste.report(inquiry);
  if (checked.process.is_imported()) {
    std::erase_if(inquiry.findings, [&](const Finding& finding) {
      return !can_be_told_from_log(*finding.kind, checked.process.gaps);
    });
  }
  checked.findings = in_order(std::move(inquiry.findings));
  if (!replayed.processes.empty()) checked.runtime = replayed.runtime;
  checked.calls = replayed.mapping_calls;
  checked.contents = checker->least_contents.value_or(Contents::none);
  checked.is_complete = replayed.is_complete();
  add_notes(checked, replayed, trace.symbols());
  return checked;
}

}  // namespace tofrom::check
