#pragma once

#include <optional>

#include "replay/diff/finding.h"
#include "replay/diff/pairing.h"

namespace tofrom::diff {

/// What a line's costs leave out, because it hangs on more than the line.
struct CostFilter {
  bool skips_frees = false;
  bool skips_conditional = false;
  std::vector<const PairedCells*> skipped{};
};

/// Compares what a line asks of its devices over all its calls. The finding has no place yet.
std::optional<Finding> compare_costs(const PairedLines& line, const CostFilter& filter,
                                     const Terms& terms);

/// `'a', 'b' and 3 more`; empty for none.
std::string list_of_variables(const std::vector<std::string>& names);

}  // namespace tofrom::diff
