// What both a prediction and a replay on a device say of changes.
#pragma once

#include <string>
#include <vector>

#include "replay/changes/by_line.h"
#include "replay/changes/notebook.h"
#include "replay/ranks/merge_alike.h"
#include "traces/error.h"

namespace tofrom::ranks {

inline void merge_assumptions(std::vector<Assumption>& into, std::vector<Assumption>&& later) {
  merge_alike(
      into, std::move(later),
      [](const Assumption& one) {
        return std::tuple(KeptLine(line_of(one.from)), KeptLine(line_of(one.until)), one.variable);
      },
      std::mem_fn(&Assumption::add));
}

/// A subject of `--only` is refused if no rank has it, in the words that offer the most instead.
inline void merge_refusals(std::vector<std::string>& into, const std::vector<std::string>& later) {
  for (std::size_t i = 0; i < later.size(); ++i) {
    std::string& refusal = into.at(i);
    if (later[i].empty() || (!refusal.empty() && later[i].size() > refusal.size()))
      refusal = later[i];
  }
}

inline void throw_any(const std::vector<std::string>& refusals) {
  for (const std::string& refusal : refusals) {
    if (!refusal.empty()) throw Error("{}", refusal);
  }
}

}  // namespace tofrom::ranks
