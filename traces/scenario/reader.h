// A scenario: directives and a little C or Fortran, read as the trace of running them. See
// docs/scenarios.md.
#pragma once

#include <filesystem>
#include <memory>

#include "traces/stream.h"
#include "traces/symbols.h"

namespace tofrom::scenario {

/// Parses the whole file, which is then run as its records are read. This is the last form that a
/// file is tried as, so one with no directive is refused as being no trace at all.
std::unique_ptr<Source> open(const std::filesystem::path& path, Symbols& symbols);

}  // namespace tofrom::scenario
