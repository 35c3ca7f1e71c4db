#include "tools/commands.h"

namespace tofrom::tools {

void add_diff(CLI::App& /*app*/, Invocation& /*invocation*/) {}

}  // namespace tofrom::tools
