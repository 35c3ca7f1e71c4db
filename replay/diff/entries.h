// How the reports gather differences, and the words that they share.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "replay/diff/gate.h"

namespace tofrom::diff {

/// Earliest first, and never empty.
using Differences = std::vector<const Difference*>;

/// The earliest of the worst, or of costs the largest.
const Difference& worst_of(const Differences& differences);

/// One for each line and variable, earliest first.
std::vector<Differences> by_line(const Comparison& comparison);

/// One for each variable and cause, worst first. All the costs of the same rules go together.
std::vector<Differences> by_cause(const Comparison& comparison);

std::string message_of(const Differences& at_one_line);
/// Of all of them together.
Cause cause_of(const Differences& differences);
/// ` [blocks, lowering]`, or nothing.
std::string tag_of(const Cause& cause);
/// A sentence for each part.
std::vector<std::string> sentences_for(const Cause& cause, const Comparison& comparison);

std::string_view word_for(Severity severity);
/// `heat.c:12`, or `event 7` for a call with no location.
std::string location_of(const Difference& difference);

}  // namespace tofrom::diff
