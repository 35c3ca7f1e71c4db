// The forms in which findings are printed.
#pragma once

#include <string>

#include "replay/check/check.h"

namespace tofrom::check {

struct Style {
  /// Notes are shown in full, and however many there are.
  bool all_notes = false;
  bool colour = false;
};

/// As a compiler's diagnostics. The verdict comes last, where it stays in view.
std::string findings_text(const Checked& checked, Style style);
std::string findings_json(const Checked& checked);
/// SARIF 2.1.0.
std::string findings_sarif(const Checked& checked, std::string_view tool_version);

}  // namespace tofrom::check
