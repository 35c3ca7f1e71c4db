// The run of `check -- PROGRAM`.
#pragma once

#include <optional>
#include <string>

#include "replay/check/check.h"
#include "replay/ranks/plan.h"
#include "traces/launch/record.h"
#include "traces/scratch_folder.h"

namespace tofrom::check {

/// A program's recording, with all that the detectors need.
class ProgramRun {
 public:
  /// Runs it. If `request` has no output, the recording lasts as long as this does.
  ProgramRun(RecordRequest request, ranks::Plan job_plan);

  /// Checks the recording, and judges the run by how it ended. Nothing if this task leaves the
  /// result to another.
  std::optional<Checked> check(const RuleChoice& rules, const ranks::Plan& shown_plan);
  /// Whether this task's run failed in a way that it has to report itself.
  bool has_own_failure() const;
  /// Empty unless this rank is to be checked without the others.
  std::string note_on_lone_rank() const;

  RecordResult recorded;
  /// For checking `recorded.folder`.
  ranks::Plan plan;

 private:
  bool is_whole() const;
  void add_own_run(Checked& checked);

  std::string program_;
  bool has_added_own_run_ = false;
  std::optional<ScratchFolder> scratch_;
};

}  // namespace tofrom::check
