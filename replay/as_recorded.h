#pragma once

#include <span>
#include <vector>

#include "engine/effect.h"
#include "traces/record.h"

namespace tofrom {

/// The effects of a call that the model had wrong: the operations that the runtime really did, with
/// the model's names for their variables, and the model's account of what no recording shows.
std::vector<Effect> as_recorded(std::span<const Effect> predicted, const Record& record);

}  // namespace tofrom
