#include "replay/ranks/commands.h"
#include "replay/ranks/fold.h"
#include "replay/ranks/merge_changes.h"
#include "replay/wording.h"
#include "traces/cores.h"

namespace tofrom::ranks {
namespace {

using whatif::Prediction;
using whatif::Studies;
using whatif::Study;

// A job takes as long as its slowest rank, so the costs are that one's.
void merge_predictions(Prediction& into, Prediction&& later) {
  if (later.times.seconds > into.times.seconds) {
    into.times = later.times;
    into.costs = std::move(later.costs);
    into.slowest = later.slowest;
  }
  into.rank_ns.merge(later.rank_ns);
  into.totals.add(later.totals);
  into.peak_bytes = std::max(into.peak_bytes, later.peak_bytes);
  if (!into.shortage) into.shortage = later.shortage;
  merge_alike(
      into.edits, std::move(later.edits),
      [](const Edit& edit) {
        return std::tuple(edit.change, KeptLine(line_of(edit.site)), edit.variable);
      },
      std::mem_fn(&Edit::add));
  merge_assumptions(into.assumptions, std::move(later.assumptions));
}

void merge_studies(Studies& sum, Studies&& next) {
  merge_refusals(sum.refusals, next.refusals);
  for (std::size_t machine = 0; machine < next.studies.size(); ++machine) {
    Study& into = sum.studies.at(machine);
    Study& later = next.studies[machine];
    if (into.calls == 0 && later.calls != 0) into.runtime = later.runtime;
    into.calls += later.calls;
    into.is_complete &= later.is_complete;
    merge_predictions(into.baseline, std::move(later.baseline));
    for (std::size_t i = 0; i < later.scenarios.size(); ++i)
      merge_predictions(into.scenarios.at(i), std::move(later.scenarios[i]));
  }
}

void mark_as_of(Rank rank, Prediction& prediction) {
  prediction.slowest = rank;
  prediction.rank_ns = {rank, static_cast<std::uint64_t>(prediction.times.seconds * 1e9)};
  for (Edit& edit : prediction.edits) edit.ranks = {rank, edit.affected.moved_bytes()};
}

}  // namespace

std::optional<std::vector<Study>> study_all(const std::filesystem::path& trace,
                                            const RuleChoice& rules,
                                            std::span<const devices::Machine> machines,
                                            const whatif::Options& options, const Plan& plan) {
  const RankedTrace ranked = plan.open(trace);
  const auto study_rank = [&](const RankFiles& rank, const Progress& on_progress) {
    TraceReader reader(rank.files, /*with_times=*/true);
    whatif::Options own = options;
    own.on_progress = on_progress;
    own.is_one_of_ranks = ranked.coverage.is_job();
    own.threads = std::max<std::size_t>(usable_cores() / ranked.size(), 1);
    Studies result = whatif::predict(reader, rules, machines, own);
    for (Study& study : result.studies) {
      mark_as_of(rank.rank, study.baseline);
      for (Prediction& scenario : study.scenarios) mark_as_of(rank.rank, scenario);
    }
    return result;
  };
  auto folded = fold<Studies>("whatif", ranked, plan, study_rank, &merge_studies);
  if (!folded) return std::nullopt;
  throw_any(folded->result.refusals);
  for (Study& study : folded->result.studies) {
    study.job = folded->coverage;
    study.is_complete &= study.job.is_whole();
    study.notes = folded->result.notes;
    whatif::put_in_order(study);
  }
  return std::move(folded->result.studies);
}

}  // namespace tofrom::ranks
