#include "tools/commands.h"

namespace tofrom::tools {

void add_fuzz(CLI::App& /*app*/, Invocation& /*invocation*/) {}

}  // namespace tofrom::tools
