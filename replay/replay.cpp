#include "replay/replay.h"

#include <absl/container/node_hash_map.h>

#include <algorithm>

#include "devices/simulated_memory.h"
#include "replay/as_recorded.h"
#include "replay/either_search.h"
#include "traces/error.h"

namespace tofrom {
namespace {

/// All that a forked child inherits.
struct ProcessState {
  Engine engine;
  SimulatedMemory memory;
  Verifier verifier;
};

/// Tells the engine which addresses are coming, far enough ahead to hide two cache misses.
class Prefetcher {
 public:
  void advance(const Engine& engine, const std::uint64_t* coming) {
    // After a new chunk or a very long call the distance means nothing.
    const auto moved = std::min<std::size_t>(
        (reinterpret_cast<std::uintptr_t>(coming) - previous_) / sizeof *coming, soon);
    previous_ = reinterpret_cast<std::uintptr_t>(coming);
    engine.prefetch({coming + soon - moved, moved}, {coming + later - moved, moved});
  }

 private:
  static constexpr std::size_t soon = 16;
  static constexpr std::size_t later = 32;
  static_assert(later <= container::ValueDecoder::padding);

  std::uintptr_t previous_ = 0;
};

/// A mismatch is shown among the reasons for its call's effects, which a replay leaves out until
/// then.
class NeedsReasons : public std::exception {};

class Run {
 public:
  Run(TraceReader& trace, const RuleChoice& rules, const ReplayOptions& options, Search search,
      Detail detail)
      : trace_(trace), rules_(rules), options_(options), search_(search), detail_(detail) {}

  ReplayResult all() && {
    result_.runtime = rules_.choose({}).name;
    result_.notes = trace_.files().notes();
    std::optional<Process> process = trace_.next_process();
    if (process && needs_survey(*process)) {
      trace_.rewind();
      translator().survey(trace_);
      process = trace_.next_process();
    }
    for (; process; process = trace_.next_process()) {
      one_process(result_.processes.emplace_back(ProcessOutcome{std::move(*process), {}, {}}));
    }
    result_.mapping_calls = result_.events - other_events_;
    result_.was_cut = trace_.was_cut();
    result_.notes.add(trace_.note_on_empty_ranks());
    if (result_.verification && result_.verification->compared() == 0) result_.verification.reset();
    if (translator_) {
      result_.untranslated.assign(translator_->untranslated().begin(),
                                  translator_->untranslated().end());
    }
    return std::move(result_);
  }

 private:
  Translator& translator() {
    return translator_ ? *translator_ : translator_.emplace(trace_.symbols());
  }

  bool may_translate(const Process& process) const {
    return options_.translates || process.is_scenario;
  }

  Lowering lowering_of(const Process& process) const {
    return recorded_lowering(process).value_or(options_.assumed_lowering);
  }

  ChosenRules rules_for(Process process) const {
    // Only a recording is warned that its calls are another compiler's.
    if (may_translate(process)) process.pid = 0;
    ChosenRules chosen = rules_.choose(process);
    if (options_.adjust_rules) options_.adjust_rules(process, chosen);
    return chosen;
  }

  bool needs_survey(const Process& first) const {
    return may_translate(first) && is_gcc(rules_for(first).lowering) &&
           (first.is_scenario || !is_gcc(lowering_of(first)));
  }

  bool starts_translation(const Process& process, const ChosenRules& chosen) {
    return may_translate(process) &&
           translator().begin_process(process, lowering_of(process), chosen.lowering);
  }

  ProcessState initial_state(const Process& process, const Rules& rules, bool verifies) {
    if (process.forked_from != Address::null) {
      if (const auto fork = forks_.find(process.forked_from); fork != forks_.end()) {
        ProcessState inherited = fork->second;
        inherited.verifier.start_forked_child();
        return inherited;
      }
      result_.notes.add(
          "a forked process starts with empty tables here, as its parent's trace is missing or "
          "cut");
    }
    const bool compares_counts = verifies && process.truth == Truth::counts;
    return {Engine(rules, compares_counts ? Detail::reasons : detail_, search_),
            {},
            Verifier(process.truth)};
  }

  void one_process(ProcessOutcome& outcome) {
    const Process& process = outcome.process;
    const ChosenRules chosen = rules_for(process);
    result_.runtime = chosen.name;
    result_.notes.add(chosen.note);
    result_.notes.add(what_the_log_lacks(process));
    if (!process.log_error.empty()) result_.notes.add("the runtime said: " + process.log_error);
    translates_ = starts_translation(process, chosen);
    result_.was_translated |= translates_;
    if (!translates_ && process.pid != 0 && options_.truth == TruthUse::verify &&
        recorded_lowering(process).value_or(chosen.lowering) != chosen.lowering) {
      result_.notes.add(fmt::format(
          "the calls are replayed as recorded; with --translate they become a compiler's for {}",
          chosen.name));
    }
    const bool wants_truth = !translates_ && options_.truth != TruthUse::ignore;
    if (wants_truth) result_.notes.add(why_less_truth(process));
    const bool verifies = wants_truth && process.truth != Truth::none;
    ProcessState state = initial_state(process, chosen.rules, verifies);
    follows_truth_ = verifies && options_.truth == TruthUse::follow;
    for (Listener* listener : options_.listeners) listener->on_process(process);
    if (verifies && !result_.verification) result_.verification.emplace();
    Verification* verification =
        verifies && result_.verification ? &*result_.verification : nullptr;
    try {
      if (verifies || translates_ || !options_.listeners.empty()) {
        all_records<true>(state, outcome, verification);
      } else {
        all_records<false>(state, outcome, nullptr);
      }
    } catch (const LimitError& error) {
      throw Error("event {}: {}", result_.events, error.what());
    }
    outcome.ending = trace_.ending();
    if (verification != nullptr) {
      state.verifier.end_process(outcome.ending.is_complete(), *verification);
      start_over_at_mismatch();
      if (follows_truth_) tell_mismatches(*verification);
    }
    result_.peak_bytes = std::max(result_.peak_bytes, state.memory.peak_bytes());
    if (options_.tallies) {
      state.engine.for_each_mapping(Order::any, [&](const Mapping& mapping) {
        if (mapping.counts.dynamic != Counts::infinite)
          result_.still_mapped.add({1, mapping.host.bytes});
      });
    }
    for (Listener* listener : options_.listeners) listener->after_process(state.engine);
  }

  // The plain replay is compiled apart, so that it pays nothing for being watchable.
  template <bool watched>
  void all_records(ProcessState& state, ProcessOutcome& outcome, Verification* verification) {
    constexpr std::uint64_t progress_interval = 1024;
    std::uint64_t next_report = 0;
    const Record* current = nullptr;
    const auto take_early = [&](std::span<const Effect> effects) {
      take<watched>(effects, current->event, state, verification);
      if constexpr (watched) tell_part(*current, effects);
    };
    const Engine::Spill spill(take_early);
    while (const Record* record = trace_.next_record()) {
      container::RecordCursor ready = trace_.take_ready_records();
      const bool prefetches =
          ready.coming_addresses() != nullptr && state.engine.gains_from_prefetch();
      Prefetcher prefetcher;
      do {
        if (prefetches) prefetcher.advance(state.engine, ready.coming_addresses());
        current = watched && translates_ ? &translated(*record) : record;
        one_record<watched>(*current, state, spill, verification);
        if (!record->returned) [[unlikely]]
          outcome.unreturned = record->event;
      } while ((record = ready.next()) != nullptr);
      if constexpr (watched) start_over_at_mismatch();
      if (result_.events < next_report) continue;
      next_report = result_.events + progress_interval;
      report_progress();
    }
  }

  void start_over_at_mismatch() const {
    if (detail_ == Detail::work && result_.has_mismatch()) throw NeedsReasons();
  }

  const Record& translated(const Record& record) {
    for (Listener* listener : options_.listeners) listener->on_original(record);
    return translator().translate(record);
  }

  template <bool watched>
  void one_record(const Record& record, ProcessState& state, const Engine::Spill& spill,
                  Verification* verification) {
    const std::uint64_t number = ++result_.events;
    if constexpr (watched) {
      if (verification != nullptr) state.verifier.begin(number, record, *verification);
    }
    const Event& event = record.event;
    const std::span<const Effect> effects = state.engine.run(event, spill);
    take<watched>(effects, event, state, verification);
    if constexpr (watched) {
      if (verification != nullptr) state.verifier.end();
      const bool departs =
          verification != nullptr && follows_truth_ && verification->mismatches != told_mismatches_;
      if (departs || told_call_ == number) [[unlikely]] {
        tell_rest(record, effects, state.engine, verification);
      } else {
        for (Listener* listener : options_.listeners)
          listener->on_whole_call(number, record, effects, state.engine);
      }
    }
    if (event.kind <= EventKind::kernel && has(event.phases, Phase::map)) [[likely]]
      return;
    if (!starts_mapping_call(event)) ++other_events_;
    if (event.kind == EventKind::fork && trace_.may_have_child(event.handle))
      keep_for_child(event.handle, state);
  }

  [[gnu::noinline]] void keep_for_child(Address fork, const ProcessState& state) {
    constexpr std::size_t fork_limit = 4096;
    constexpr std::uint64_t forked_entry_limit = std::uint64_t{1} << 23;
    state.engine.for_each_mapping(Order::any, [&](const Mapping& /*entry*/) { ++forked_entries_; });
    if (forks_.size() == fork_limit) throw LimitError("more than 4,096 forks have children");
    if (forked_entries_ > forked_entry_limit)
      throw LimitError("forked children inherit more than 2^23 entries in all");
    forks_.try_emplace(fork, state);
  }

  template <bool watched>
  [[gnu::always_inline]] void take(std::span<const Effect> effects, const Event& event,
                                   ProcessState& state, Verification* verification) {
    if (!watched || options_.tallies) {
      for (const Effect& effect : effects) tally(state, event, effect);
    }
    if constexpr (watched) {
      if (verification != nullptr) state.verifier.compare(effects);
    }
  }

  void tell_part(const Record& record, std::span<const Effect> effects) {
    if (std::exchange(told_call_, result_.events) != result_.events) {
      for (Listener* listener : options_.listeners) listener->on_call(result_.events, record);
    }
    if (follows_truth_) {
      held_back_.insert(held_back_.end(), effects.begin(), effects.end());
    } else {
      for (Listener* listener : options_.listeners) listener->on_effects(effects);
    }
  }

  [[gnu::noinline]] void tell_rest(const Record& record, std::span<const Effect> effects,
                                   const Engine& engine, const Verification* verification) {
    tell_part(record, effects);
    if (verification != nullptr && follows_truth_) tell_truth(record, *verification);
    for (Listener* listener : options_.listeners) listener->after_call(result_.events, engine);
  }

  /// False if there are no new ones.
  bool tell_mismatches(const Verification& verification) {
    const std::uint64_t count =
        verification.mismatches - std::exchange(told_mismatches_, verification.mismatches);
    if (count == 0) return false;
    for (Listener* listener : options_.listeners) listener->on_mismatches(count);
    return true;
  }

  void tell_truth(const Record& record, const Verification& verification) {
    if (tell_mismatches(verification)) held_back_ = as_recorded(held_back_, record);
    for (Listener* listener : options_.listeners) listener->on_effects(held_back_);
    held_back_.clear();
  }

  [[gnu::always_inline]] void tally(ProcessState& state, const Event& event, const Effect& effect) {
    if (is_device_work(effect.kind)) {
      result_.breakdown.add(event.site, effect);
      state.memory.apply(effect);
    } else if (has(effect.flags, EffectFlag::shared)) {
      result_.breakdown.add_share(event.site, effect);
    } else if (effect.kind == EffectKind::launch) {
      ++result_.kernels;
    } else if (effect.kind == EffectKind::reset) {
      state.memory.apply(effect);
    } else if (effect.kind == EffectKind::abort && result_.aborts++ == 0) {
      result_.first_abort = {result_.events, event.site, effect};
    } else if (effect.kind == EffectKind::undefined && result_.undefined++ == 0) {
      result_.first_undefined = {result_.events, event.site, effect};
    }
    if (has(effect.flags, EffectFlag::conditional)) ++result_.conditional;
  }

  void report_progress() {
    if (!options_.on_progress) return;
    options_.on_progress(static_cast<double>(trace_.bytes_read()) /
                         static_cast<double>(std::max<std::uint64_t>(trace_.total_bytes(), 1)));
  }

  TraceReader& trace_;
  const RuleChoice& rules_;
  const ReplayOptions& options_;
  Search search_;
  Detail detail_;
  ReplayResult result_;
  /// Those that start no mapping call, which are fewer to count.
  std::uint64_t other_events_ = 0;
  absl::node_hash_map<Address, ProcessState> forks_;
  std::uint64_t forked_entries_ = 0;
  std::optional<Translator> translator_;

  // The current process.
  bool translates_ = false;
  bool follows_truth_ = false;
  /// A call's effects, until it is known whether the runtime agreed.
  std::vector<Effect> held_back_;
  std::uint64_t told_mismatches_ = 0;
  /// The latest call that listeners were told of in parts.
  std::uint64_t told_call_ = 0;
};

}  // namespace

std::optional<Lowering> recorded_lowering(const Process& process) {
  if (process.runtime.empty()) return std::nullopt;
  try {
    return RuleChoice("").choose(process).lowering;
  } catch (const Error&) {
    return std::nullopt;
  }
}

bool ReplayResult::is_complete() const {
  return !was_cut && std::all_of(processes.begin(), processes.end(),
                                 [](const auto& outcome) { return outcome.ending.is_complete(); });
}

// What a listener has been told cannot be taken back, so only an unwatched replay can start over.
ReplayResult replay(TraceReader& trace, const RuleChoice& rules, const ReplayOptions& options) {
  const auto run = [&](Search search, Detail detail) {
    return Run(trace, rules, options, search, detail).all();
  };
  if (!options.listeners.empty()) return run(options.listeners_search, Detail::reasons);
  return with_either_search(trace, [&](Search search) {
    try {
      return run(search, Detail::work);
    } catch (const NeedsReasons&) {
      trace.rewind();
      return run(search, Detail::reasons);
    }
  });
}

}  // namespace tofrom
