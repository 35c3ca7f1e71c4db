#pragma once

#include <string>

#include "traces/rerun/rerun.h"

namespace tofrom {

std::string rerun_text(const rerun::RerunResult& result, const Symbols& symbols);
/// One JSON object, as docs/rerun.md describes it.
std::string rerun_json(const rerun::RerunResult& result, const Symbols& symbols);

}  // namespace tofrom
