#include "tools/commands.h"

namespace tofrom::tools {

void add_runtimes(CLI::App& /*app*/, Invocation& /*invocation*/) {}

}  // namespace tofrom::tools
