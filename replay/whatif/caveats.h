// What a trace leaves a study unable to tell.
#pragma once

#include <optional>

#include "replay/replay.h"
#include "replay/whatif/study.h"

namespace tofrom::whatif {

/// The changes for which a log shows too little, so that they would seem to save nothing.
Change beyond_log(const ReplayResult& replayed);

/// `abort` is the first in the baseline.
void add_notes(const ReplayResult& replayed, const std::optional<Abort>& abort,
               const Symbols& symbols, Study& study);

}  // namespace tofrom::whatif
