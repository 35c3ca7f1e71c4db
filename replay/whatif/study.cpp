#include "replay/whatif/study.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <deque>

#include "replay/check/watch.h"
#include "replay/whatif/predictor.h"
#include "replay/wording.h"

namespace tofrom::whatif {
namespace {

/// The baseline comes first.
std::vector<Change> mixes_for(const Options& options) {
  std::vector<Change> mixes{Change::none};
  if (options.changes) {
    if (*options.changes != Change::none) mixes.push_back(*options.changes);
    return mixes;
  }
  for (const ChangeDescription& each : change_descriptions) mixes.push_back(each.change);
  mixes.push_back(directive_changes);
  return mixes;
}

bool may_pin(std::span<const devices::Needs> all) {
  const auto pays = [](const devices::Extent& extent) {
    return devices::pinning_pays(extent.addresses.bytes(), extent.moved_bytes);
  };
  return std::ranges::any_of(
      all, [&](const devices::Needs& needs) { return std::ranges::any_of(needs.extents, pays); });
}

// The directives' changes together are worth showing only if they beat each alone.
void keep_mix_if_better(std::vector<Prediction>& scenarios) {
  constexpr double margin = 0.99;
  Prediction& mix = scenarios.back();
  mix.changes = Change::none;
  for (const Edit& edit : mix.edits) mix.changes |= edit.change;
  const auto is_as_good = [&](const Prediction& other) {
    return has(other.changes, directive_changes) &&
           other.times.seconds * margin <= mix.times.seconds;
  };
  if (mix.changes == Change::none ||
      std::any_of(scenarios.begin(), scenarios.end() - 1, is_as_good))
    scenarios.pop_back();
}

/// Those for which a log shows too little, so that they would seem to save nothing.
Change beyond_log(const ReplayResult& replayed) {
  using enum Change;
  if (replayed.processes.empty() || !replayed.processes.front().process.is_imported()) return none;
  const Gap gaps = replayed.processes.front().process.gaps;
  return trim | flag_if(has(gaps, Gap::addresses), flatten) |
         flag_if(has(gaps, Gap::single_copies), batch) |
         flag_if(has(gaps, Gap::allocations), pool | hoist | flatten | unified) |
         flag_if(has(gaps, Gap::copies), pin | batch | overlap | hoist | flatten | unified);
}

void add_notes(const ReplayResult& replayed, const Symbols& symbols, Study& study) {
  check::add_notes_of(replayed, symbols, study.notes);
  if (replayed.processes.empty()) study.notes.add("the trace has no process");
  const Times& times = study.baseline.times;
  const bool has_times = times.host_seconds + times.kernel_seconds != 0;
  const auto assumes_no_write = [](const Prediction& scenario) {
    return has(scenario.changes, Change::hoist) && !scenario.assumptions.empty();
  };
  for (const auto& [process, ending, unreturned] : replayed.processes) {
    if (!ending.is_complete()) study.notes.add(describe(process) + ' ' + describe(ending));
    if (process.contents == Contents::none && process.pid != 0 &&
        std::ranges::any_of(study.scenarios, assumes_no_write)) {
      study.notes.add(
          "with 'record --contents', hoist keeps the copies that a write needs, and trim sees "
          "those of unchanged bytes");
    }
    if (has_times && process.truth == Truth::none)
      study.notes.add("only calls were recorded, so a kernel's time includes that of its copies");
  }
  if (study.timed == Timed::replay) return;
  if (!has_times) {
    study.notes.add("the trace has no times, so the host and the kernels take none");
  } else if (study.machine.kernel_speed == 1 && study.machine.copy_engines != 0 &&
             2 * times.kernel_seconds > times.seconds) {
    study.notes.add(
        "kernels take most of the time, as recorded; if that was on a CPU, try --set "
        "kernel_speed=20");
  }
}

/// One mix on one machine.
struct Trial {
  const devices::Machine* machine = nullptr;
  Change mix{};
  Prediction prediction{};
  std::optional<Abort> first_abort{};
};

/// Each thread reads the trace once, for its share of the trials.
ReplayResult run_trials(std::span<Trial> trials, Passes& passes, const Plan& plan,
                        std::span<const devices::Needs> needs, const Options& options) {
  // Each thread has a mapping table of its own.
  constexpr std::size_t most_shares = 8;
  const std::size_t shares = std::min({passes.threads, trials.size(), most_shares});
  ReplayResult replayed;
  const auto run_share = [&](std::size_t share, Passes& own) {
    std::deque<Predictor> predictors;
    ReplayResult result = own.run([&] {
      predictors.clear();
      std::vector<Pass*> started;
      for (std::size_t i = share; i < trials.size(); i += shares) {
        const Change mix = trials[i].mix;
        const devices::Machine& machine = *trials[i].machine;
        started.push_back(&predictors.emplace_back(
            Alteration{mix, options.only, plan, own.trace.symbols(), machine.shared_memory != 0},
            machine, options.timed, has(mix, Change::pin) ? needs : needs.first(0),
            mix == Change::none && options.itemizes));
      }
      return started;
    });
    for (std::size_t i = share; i < trials.size(); i += shares) {
      trials[i].prediction = predictors[i / shares].result();
      trials[i].first_abort = predictors[i / shares].first_abort;
    }
    if (share == 0) replayed = std::move(result);
  };
  std::vector<Passes::Job> jobs;
  jobs.reserve(shares);
  for (std::size_t share = 0; share < shares; ++share)
    jobs.emplace_back(std::bind_front(run_share, share));
  passes.share_out(jobs, /*with_times=*/true);
  return replayed;
}

}  // namespace

Studies predict(TraceReader& trace, const RuleChoice& rules,
                std::span<const devices::Machine> machines, const Options& options) {
  const std::vector<Change> mixes = mixes_for(options);
  Change all{};
  for (const Change mix : mixes) all |= mix;
  // What to pin depends on the plan only if directives change too.
  const auto pinning =
      std::ranges::find_if(mixes, [](Change mix) { return has(mix, Change::pin); });
  const bool plans = needs_plan(all, options.only);
  const bool surveys = pinning != mixes.end();
  const bool surveys_early = surveys && plans && !has(*pinning, Editor::own_changes);
  Passes passes(trace, rules, true, options.on_progress,
                1 + (plans ? 1 : 0) + (surveys && !surveys_early ? 1 : 0));
  passes.threads = options.threads;

  Studies result;
  Plan plan;
  std::optional<SurveyPass> survey;
  const std::function<Pass*()> start_survey = [&] {
    return &survey.emplace(Alteration{*pinning, options.only, plan, trace.symbols()});
  };
  plan = plan_for(all, options.only, passes, options.is_one_of_ranks ? &result.refusals : nullptr,
                  surveys_early ? start_survey : nullptr);
  if (surveys && !surveys_early) passes.run([&] { return std::vector{start_survey()}; });
  const std::vector<devices::Needs> needs =
      survey ? std::move(survey->needs) : std::vector<devices::Needs>();
  survey.reset();

  // A mix that would find nothing to change beyond an earlier one is not run again.
  const Change idle = plan.idle | flag_if(!may_pin(needs), Change::pin);
  const auto first_like = [&](Change mix) {
    const auto busy = [&](Change changes) { return without(changes, idle); };
    return *std::ranges::find(mixes, busy(mix), busy);
  };
  std::vector<Trial> trials;
  for (const devices::Machine& machine : machines) {
    for (const Change mix : mixes) {
      if (first_like(mix) == mix) trials.push_back({&machine, mix});
    }
  }
  const ReplayResult replayed = run_trials(trials, passes, plan, needs, options);
  const Change unknown{static_cast<std::uint8_t>(bits(beyond_log(replayed)) & bits(all))};

  for (const devices::Machine& machine : machines) {
    const auto trial_of = [&](Change mix) -> Trial& {
      return *std::ranges::find_if(trials, [&](const Trial& trial) {
        return trial.machine == &machine && trial.mix == first_like(mix);
      });
    };
    Study& one = result.studies.emplace_back(Study{machine,
                                                   replayed.runtime,
                                                   options.timed,
                                                   replayed.mapping_calls,
                                                   replayed.is_complete(),
                                                   {},
                                                   {},
                                                   {}});
    // The lists can be long, so only the last that needs a prediction takes it.
    const auto take = [&](std::size_t index) {
      Prediction& predicted = trial_of(mixes[index]).prediction;
      const bool is_shared =
          std::any_of(mixes.begin() + static_cast<std::ptrdiff_t>(index) + 1, mixes.end(),
                      [&](Change later) { return first_like(later) == first_like(mixes[index]); });
      return is_shared ? Prediction(predicted) : std::move(predicted);
    };
    std::vector<Cost> costs = std::exchange(trial_of(Change::none).prediction.costs, {});
    one.baseline = take(0);
    one.baseline.costs = std::move(costs);
    for (std::size_t index = 1; index < mixes.size(); ++index) {
      const Change mix = mixes[index];
      if (!options.changes && mix != directive_changes && has(mix, unknown)) continue;
      one.scenarios.emplace_back(take(index)).changes = mix;
    }
    one.ends_with_mix = !options.changes;
    if (const auto& abort = trial_of(Change::none).first_abort) {
      one.notes.add(
          fmt::format("{}: {} aborts here: {}. The times leave out what such calls would have done",
                      place_of(trace.symbols()[abort->site]), replayed.runtime,
                      explanation(abort->effect.reason)));
    }
    add_notes(replayed, trace.symbols(), one);
    if (unknown != Change::none) {
      one.notes.add(fmt::format("the log shows too little to tell what is saved by {}",
                                fmt::join(names_of(unknown), ", ")));
    }
  }
  result.notes = result.studies.front().notes;
  return result;
}

void put_in_order(Study& study) {
  if (std::exchange(study.ends_with_mix, false)) keep_mix_if_better(study.scenarios);
  // One that would run out of memory is no gain.
  std::ranges::stable_sort(study.scenarios, {}, [](const Prediction& each) {
    return std::pair(each.shortage.has_value(), each.times.seconds);
  });
  for (Prediction& scenario : study.scenarios) {
    sort_by(scenario.edits, &Edit::weight, std::greater());
    sort_by(scenario.assumptions, &Assumption::copies, std::greater());
  }
}

}  // namespace tofrom::whatif
