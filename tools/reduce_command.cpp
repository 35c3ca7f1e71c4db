#include "tools/commands.h"

namespace tofrom::tools {

void add_reduce(CLI::App& /*app*/, Invocation& /*invocation*/) {}

}  // namespace tofrom::tools
