#include "replay/whatif/study.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <deque>

#include "replay/whatif/caveats.h"
#include "replay/whatif/predictor.h"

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
  // Those that keep data on the device take about twice as long, and so are dealt first.
  std::vector<Trial*> dealt;
  dealt.reserve(trials.size());
  for (Trial& trial : trials) dealt.push_back(&trial);
  std::ranges::stable_partition(
      dealt, [](const Trial* trial) { return has(trial->mix, Change::hoist | Change::unified); });
  ReplayResult replayed;
  const auto run_share = [&](std::size_t share, Passes& own) {
    std::deque<Predictor> predictors;
    ReplayResult result = own.run([&] {
      predictors.clear();
      std::vector<Pass*> started;
      for (std::size_t i = share; i < trials.size(); i += shares) {
        const Change mix = dealt[i]->mix;
        const devices::Machine& machine = *dealt[i]->machine;
        started.push_back(&predictors.emplace_back(
            Alteration{mix, options.only, plan, own.trace.symbols(), machine.shared_memory != 0},
            machine, options.timed, has(mix, Change::pin) ? needs : needs.first(0),
            mix == Change::none && options.itemizes));
      }
      return started;
    });
    for (std::size_t i = share; i < trials.size(); i += shares) {
      dealt[i]->prediction = predictors[i / shares].result();
      dealt[i]->first_abort = predictors[i / shares].first_abort;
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

/// The trials of one machine. A mix that would find nothing to change beyond an earlier one has
/// none.
class TrialList {
 public:
  TrialList(std::span<const Change> mixes, Change idle) : mixes_(mixes), idle_(idle) {}

  void add_trials(const devices::Machine& machine, std::vector<Trial>& trials) const {
    for (const Change mix : mixes_) {
      if (first_like(mix) == mix) trials.push_back({&machine, mix});
    }
  }

  /// Of the mix at `index`. The lists can be long, so the last that needs a prediction takes it.
  Prediction take(std::size_t index, std::span<Trial> trials) const {
    const Change tried = first_like(mixes_[index]);
    Prediction& predicted = std::ranges::find(trials, tried, &Trial::mix)->prediction;
    const bool is_shared = std::ranges::any_of(
        mixes_.subspan(index + 1), [&](Change later) { return first_like(later) == tried; });
    return is_shared ? Prediction(predicted) : std::move(predicted);
  }

 private:
  Change first_like(Change mix) const {
    const auto busy = [&](Change changes) { return without(changes, idle_); };
    return *std::ranges::find(mixes_, busy(mix), busy);
  }

  std::span<const Change> mixes_;
  Change idle_;
};

/// What the trials must know before their first call.
struct Foresight {
  Plan plan;
  std::vector<devices::Needs> needs;
};

/// The stages before the trials.
class Preparation {
 public:
  Preparation(std::span<const Change> mixes, const Options& options) : options_(options) {
    for (const Change mix : mixes) {
      all |= mix;
      if (pinning_ == Change::none && has(mix, Change::pin)) pinning_ = mix;
    }
  }

  int stages() const { return (plans() ? 1 : 0) + (surveys_apart() ? 1 : 0); }

  Foresight run(Passes& passes, std::vector<std::string>& refusals) const {
    Foresight found;
    std::optional<SurveyPass> survey;
    const auto start_survey = [&]() -> Pass* {
      return &survey.emplace(
          Alteration{pinning_, options_.only, found.plan, passes.trace.symbols()});
    };
    PlanOptions how{.refusals = options_.is_one_of_ranks ? &refusals : nullptr,
                    .checked = options_.checked};
    if (pinning_ != Change::none && !surveys_apart()) how.companion = start_survey;
    found.plan = plan_for(all, options_.only, passes, how);
    if (surveys_apart()) passes.run([&] { return std::vector{start_survey()}; });
    if (survey) found.needs = std::move(survey->needs);
    return found;
  }

  Change all{};

 private:
  bool plans() const { return needs_plan(all, options_.only); }
  // What to pin depends on the plan only if directives change too.
  bool surveys_apart() const {
    return pinning_ != Change::none && (!plans() || has(pinning_, Editor::own_changes));
  }

  const Options& options_;
  Change pinning_{};
};

}  // namespace

Studies predict(TraceReader& trace, const RuleChoice& rules,
                std::span<const devices::Machine> machines, const Options& options) {
  const std::vector<Change> mixes = mixes_for(options);
  const Preparation preparation(mixes, options);
  Passes passes(trace, rules, true, options.on_progress, preparation.stages() + 1);
  passes.threads = options.threads;
  Studies result;
  const auto [plan, needs] = preparation.run(passes, result.refusals);

  const TrialList list(mixes, plan.idle | flag_if(!may_pin(needs), Change::pin));
  std::vector<Trial> trials;
  for (const devices::Machine& machine : machines) list.add_trials(machine, trials);
  const ReplayResult replayed = run_trials(trials, passes, plan, needs, options);
  const Change unknown{
      static_cast<std::uint8_t>(bits(beyond_log(replayed)) & bits(preparation.all))};

  const std::size_t each = trials.size() / machines.size();
  for (std::size_t first = 0; first != trials.size(); first += each) {
    const std::span own = std::span(trials).subspan(first, each);
    Trial& unchanged = own.front();
    std::vector<Cost> costs = std::exchange(unchanged.prediction.costs, {});
    Study& one = result.studies.emplace_back(Study{.machine = *unchanged.machine,
                                                   .runtime = replayed.runtime,
                                                   .timed = options.timed,
                                                   .calls = replayed.mapping_calls,
                                                   .is_complete = replayed.is_complete(),
                                                   .baseline = list.take(0, own),
                                                   .scenarios = {},
                                                   .notes = {},
                                                   .ends_with_mix = !options.changes});
    one.baseline.costs = std::move(costs);
    for (std::size_t index = 1; index < mixes.size(); ++index) {
      const Change mix = mixes[index];
      if (!options.changes && mix != directive_changes && has(mix, unknown)) continue;
      one.scenarios.emplace_back(list.take(index, own)).changes = mix;
    }
    add_notes(replayed, unchanged.first_abort, trace.symbols(), one);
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
