#pragma once

#include "replay/report/run.h"
#include "replay/summary/json_parts.h"

namespace tofrom::report {

/// As the page's scripts read it, cut down to its share of a page that has so many `runs`.
json_parts::Json json_of_run(const Run& run, std::size_t runs);

}  // namespace tofrom::report
