#pragma once

namespace tofrom::recorder {

/// Makes libomp start the recorder's tool even if the program defines ompt_start_tool itself, which
/// a preloaded library cannot interpose.
void claim_ompt();

}  // namespace tofrom::recorder
