#pragma once

namespace tofrom::recorder {

/// Makes libomptarget report its reference counts, and sends those reports to the log. The user
/// still sees just what LIBOMPTARGET_INFO asks for. False if the runtime cannot do it.
bool capture_counts();

}  // namespace tofrom::recorder
