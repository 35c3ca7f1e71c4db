// Compares traces that the user names, each of which may be a folder of traces, and reports on
// them.
#pragma once

#include <filesystem>
#include <span>
#include <string>
#include <vector>

#include "replay/diff/diff.h"
#include "replay/diff/gate.h"
#include "replay/ranks/plan.h"
#include "replay/summary/summary.h"

namespace tofrom {

/// A folder gives a case for each trace in it. Only a lone trace throws if it cannot be read, and
/// only its ranks are spread over a job. A task that leaves the result to another gets no case.
std::vector<DiffCase> cases_against(const std::filesystem::path& trace, const RuleChoice& rules,
                                    const RuleChoice& against, const DiffOptions& options,
                                    const ranks::Plan& plan);

/// The traces of two folders are paired by name, with or without an extension.
std::vector<DiffCase> cases_of_recordings(const std::filesystem::path& a,
                                          const std::filesystem::path& b, const RuleChoice* rules,
                                          const DiffOptions& options, const ranks::Plan& plan);

/// Worst first, with the consequences of a cause as its notes. The verdict comes last.
std::string diff_text(std::span<const DiffCase> cases, const Gate& gate, SummaryStyle style);

/// One JSON object, as docs/diff.md describes it.
std::string diff_json(std::span<const DiffCase> cases, const Gate& gate);

/// A test suite for each case, and a test for each line and variable that differs.
std::string diff_junit(std::span<const DiffCase> cases, const Gate& gate);

}  // namespace tofrom
