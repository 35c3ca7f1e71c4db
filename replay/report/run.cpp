#include "replay/report/run.h"

#include <algorithm>
#include <future>

#include "replay/ranks/commands.h"
#include "replay/report/chronicle.h"
#include "replay/report/shared_work.h"
#include "replay/wording.h"
#include "traces/scratch_folder.h"

namespace tofrom::report {
namespace {

namespace fs = std::filesystem;

/// A span takes some 30 bytes of the page.
constexpr std::size_t most_spans = std::size_t{1} << 17;
constexpr std::size_t most_timelines = 8;
constexpr std::size_t most_variables = 200;

whatif::Study study_of(const fs::path& trace, const Request& request, const ranks::Plan& plan,
                       const whatif::Options& options) {
  // Only a plan for a job's task can leave no result.
  std::vector studies = ranks::study_all(trace, request.rules, {&request.machine, 1}, options, plan)
                            .value_or(std::vector<whatif::Study>());
  return std::move(studies.at(0));
}

void study_first_part(const RankFiles& rank, const Request& request, Run& run) {
  const ScratchFolder scratch;
  const fs::path part = scratch.path() / "part";
  TraceReader reader(rank.files, /*with_times=*/true);
  save_first_part(reader, request.studied, part);
  run.savings = study_of(part, request, {}, {.itemizes = false});
  // The trace itself was not cut.
  run.savings.notes.remove_if(
      [](const std::string& note) { return note.ends_with(describe(Ending{Ending::How::cut})); });
  run.savings_scope = fmt::format(
      "These savings are for only the first {}{}. With --study 0 they are for the whole trace.",
      counted(run.savings.calls, "call", "calls"),
      rank.rank != no_rank ? fmt::format(" of rank {}, the slowest", rank.rank) : "");
}

/// The slowest, and others at even steps.
RankSet ranks_to_show(const RankSet& all, Rank slowest) {
  if (all.size() <= most_timelines) return all;
  const std::uint64_t step = (all.size() - 1) / (most_timelines - 1) + 1;
  RankSet shown;
  shown.add(slowest);
  std::uint64_t passed = 0;
  all.for_each([&](Rank rank) {
    if (passed++ % step == 0) shown.add(rank);
  });
  return shown;
}

/// Takes the weight from all but the weightiest. Returns how many had any.
std::size_t keep_weightiest(std::vector<ProcessOutline>& processes) {
  std::vector<ProcessOutline*> busy;
  for (ProcessOutline& process : processes) {
    if (process.weight != 0) busy.push_back(&process);
  }
  std::ranges::stable_sort(busy, std::greater(), &ProcessOutline::weight);
  for (std::size_t i = most_timelines; i < busy.size(); ++i) busy[i]->weight = 0;
  return busy.size();
}

/// With `finds_costs`, the same reading gives the baseline.
void draw(TraceReader& trace, Outline outline, const Request& request, std::size_t index,
          bool finds_costs, Run& run) {
  const std::size_t busy = keep_weightiest(outline.processes);
  if (busy > most_timelines && run.timelines_scope.empty()) {
    run.timelines_scope = fmt::format("Timelines and histories are of the {} busiest of {}.",
                                      most_timelines, counted(busy, "process", "processes"));
  }
  const std::size_t spans =
      most_spans / request.traces.size() / std::clamp<std::size_t>(busy, 1, most_timelines);
  outline.variables.resize(std::min(outline.variables.size(), most_variables));
  std::optional<Timeline> timeline;
  std::optional<Chronicle> chronicle;
  const Plan no_plan;
  std::optional<whatif::Predictor> costs;
  Passes passes(trace, request.rules, true, request.progress_of(index), 1);
  const ReplayResult replayed = passes.run([&]() -> std::vector<Pass*> {
    run.explanations.clear();
    for (const std::string& name : outline.variables)
      run.explanations.emplace_back().subject.variable = name;
    std::vector<Pass*> started{&chronicle.emplace(
        trace.symbols(), request.machine, outline.processes,
        timeline.emplace(trace.symbols(), outline.variables, spans), run.explanations)};
    if (finds_costs) {
      started.push_back(&costs.emplace(Alteration{Change::none, {}, no_plan, trace.symbols()},
                                       request.machine, whatif::Timed::program,
                                       std::span<const devices::Needs>(),
                                       /*itemizes=*/true));
    }
    return started;
  });
  if (costs) run.baseline = costs->result();
  std::erase_if(run.explanations, [](const auto& each) { return each.histories.empty(); });
  for (explain::Explanation& each : run.explanations) each.runtime = replayed.runtime;
  if (timeline) run.timelines = std::move(timeline->processes);
  run.symbols = trace.symbols();
}

/// Of the ranks that get timelines.
TraceFiles files_to_show(const RankedTrace& ranked, const RankSet& shown, Run& run) {
  TraceFiles files = ranked.whole();
  if (shown == ranked.coverage.ranks) return files;
  std::erase_if(files.processes, [&](const auto& file) { return !shown.contains(file.rank); });
  run.timelines_scope = fmt::format(
      "Timelines and histories are of {} of the {} ranks, with the slowest. --rank picks others.",
      shown.size(), grouped(ranked.coverage.ranks.size()));
  return files;
}

}  // namespace

Run analyse(const Request& request, std::size_t index) {
  const fs::path& path = request.traces[index];
  const ranks::Plan plan{.only = request.ranks};
  const RankedTrace ranked = plan.open(path);
  Run run;
  run.name = path.string();
  const SharedWork* shared = request.shared.empty() ? nullptr : request.shared[index].get();
  const std::shared_future checked = std::async(std::launch::async, [&] {
    if (shared != nullptr) return shared->checked;
    return ranks::check_all(path, request.rules, plan).value_or(check::Checked());
  });

  // A job's costs tell which ranks to show.
  const RankSet& all = ranked.coverage.ranks;
  const bool has_costs = !all.empty() || shared != nullptr;
  if (has_costs) {
    run.baseline = shared != nullptr
                       ? shared->costs.baseline
                       : study_of(path, request, plan, {.changes = Change::none}).baseline;
  }
  const Rank slowest = all.empty() ? no_rank : run.baseline.slowest;
  const RankSet shown = ranks_to_show(all, slowest);
  TraceReader trace(files_to_show(ranked, shown, run), /*with_times=*/true);
  Outline outline = outline_of(trace);
  const bool is_large =
      request.studied != 0 &&
      (all.empty() ? outline.weight : outline.weight * all.size() / shown.size()) > request.studied;
  auto savings = std::async(std::launch::async, [&] {
    if (is_large) return study_first_part(ranked.of(slowest), request, run);
    whatif::Options options{.itemizes = !has_costs};
    if (all.empty()) options.checked = checked;
    run.savings = shared != nullptr && shared->savings ? *shared->savings
                                                       : study_of(path, request, plan, options);
    if (!has_costs) run.baseline = run.savings.baseline;
  });
  draw(trace, std::move(outline), request, index, is_large && !has_costs, run);
  savings.get();
  checked.wait();
  run.checked = checked;
  return run;
}

}  // namespace tofrom::report
