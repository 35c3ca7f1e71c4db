#include "tools/commands.h"

namespace tofrom::tools {

void add_rerun(CLI::App& /*app*/, Invocation& /*invocation*/) {}

}  // namespace tofrom::tools
