#include "replay/check/program.h"

#include <algorithm>

#include "replay/ranks/commands.h"
#include "replay/wording.h"
#include "traces/error.h"
#include "traces/launch/child.h"

namespace tofrom::check {
namespace {

/// A stored trace is checked for what it holds, but a run that was made for the check must be
/// whole.
void judge_as_run(Checked& checked) {
  if (checked.process.truth == Truth::none)
    checked.notes.remove_if([](const std::string& note) { return note == calls_only_note; });
  if (!checked.is_complete) checked.shortfall = std::max(checked.shortfall, Shortfall::run_failed);
  if (checked.calls != 0 && checked.contents == Contents::none &&
      checked.process.truth == Truth::none)
    checked.shortfall = Shortfall::no_device;
}

}  // namespace

ProgramRun::ProgramRun(RecordRequest request, ranks::Plan job_plan)
    : plan(std::move(job_plan)), program_(request.command.front()) {
  plan.task = request.task;
  if (request.output.empty()) {
    // A job's tasks have the current folder in common, and seldom the temporary one.
    const ScratchFolder& scratch =
        plan.task ? scratch_.emplace("tofrom-check-" + plan.task->job, plan.task->rank)
                  : scratch_.emplace();
    request.output = scratch.path() / "run";
  }
  request.uses_cpu_device = true;
  request.contents = ContentsRequest{};
  request.patience_with_job = plan.patience;
  try {
    recorded = record_program(request);
  } catch (const StartError& error) {
    throw Error("{}", error.what());
  }
  if (recorded.is_rank_alone) plan = {};
}

// A task that fails has the launcher end the job, perhaps before the result is printed. So the
// failure of a rank's program travels with that rank's result.
std::optional<Checked> ProgramRun::check(const RuleChoice& rules, const ranks::Plan& shown_plan) {
  const Rank own = plan.task ? plan.task->rank : no_rank;
  auto checked =
      ranks::check_all(recorded.folder, rules, shown_plan, [&](Rank rank, Checked& of_rank) {
        if (rank == own) add_own_run(of_rank);
        judge_as_run(of_rank);
      });
  if (!checked) return checked;
  if (!has_added_own_run_) add_own_run(*checked);
  judge_as_run(*checked);
  return checked;
}

// A script has no trace, nor has a program that ends before its first call.
void ProgramRun::add_own_run(Checked& checked) {
  has_added_own_run_ = true;
  checked.is_complete &= is_whole() && recorded.ending == Ending{};
  if (recorded.ending == Ending{}) return;
  const std::string how = describe(recorded.ending);
  if (std::ranges::none_of(checked.notes,
                           [&](const std::string& note) { return note.ends_with(how); }))
    checked.notes.add(program_ + ' ' + how);
}

bool ProgramRun::has_own_failure() const {
  return !is_whole() || (recorded.ending != Ending{} && !has_added_own_run_);
}

bool ProgramRun::is_whole() const {
  return recorded.failures.empty() && !recorded.is_rank_alone && !recorded.was_interrupted;
}

std::string ProgramRun::note_on_lone_rank() const {
  if (!recorded.is_rank_alone) return {};
  return fmt::format("this rank's program {} while others ran on, so it is checked alone; {}",
                     describe(recorded.ending),
                     scratch_ ? "-o would keep all the ranks"
                              : "all are in " + printable(recorded.folder.parent_path().string()));
}

}  // namespace tofrom::check
