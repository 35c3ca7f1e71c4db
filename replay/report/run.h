// All that the page says of one trace.
#pragma once

#include <deque>
#include <string>
#include <vector>

#include "replay/check/check.h"
#include "replay/explain/explain.h"
#include "replay/report/report.h"
#include "replay/report/timeline.h"
#include "replay/whatif/study.h"

namespace tofrom::report {

struct Run {
  std::string name;
  /// It is ready.
  std::shared_future<check::Checked> checked;
  /// Of the whole trace, with its costs.
  whatif::Prediction baseline;
  whatif::Study savings;
  /// Says so if `savings` is of only a part of the trace.
  std::string savings_scope;

  /// For the timelines' sites.
  Symbols symbols;
  std::deque<ProcessTimeline> timelines;
  /// Says so if some ranks or processes have none.
  std::string timelines_scope;
  /// Of the processes that have timelines.
  std::vector<explain::Explanation> explanations;
};

/// Of the request's trace at `index`. The analyses run side by side.
Run analyse(const Request& request, std::size_t index);

}  // namespace tofrom::report
