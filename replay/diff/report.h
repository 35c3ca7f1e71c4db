// A diff's results: for a terminal, for scripts, and for CI dashboards.
#pragma once

#include <span>
#include <string>

#include "replay/diff/gate.h"
#include "replay/summary/summary.h"

namespace tofrom {

/// Worst first, with the consequences of a cause as its notes. The verdict comes last.
std::string diff_text(std::span<const DiffCase> cases, const Gate& gate, SummaryStyle style);

/// One JSON object, as docs/diff.md describes it.
std::string diff_json(std::span<const DiffCase> cases, const Gate& gate);

/// A test suite for each case, and a test for each line and variable that differs.
std::string diff_junit(std::span<const DiffCase> cases, const Gate& gate);

}  // namespace tofrom
