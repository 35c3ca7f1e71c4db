#pragma once

#include <filesystem>
#include <string>

#include "traces/trace_files.h"

namespace tofrom {

struct OmptRequest {
  TraceFiles trace;
  /// The tool: a path, or a name for the dynamic loader to look up.
  std::string library;
  /// The installation's `lib/tofrom`.
  std::filesystem::path own_folder;
  /// Empty for the runtime that was recorded.
  std::string rules;
  bool translates = false;
  bool sends_output_to_stderr = false;
};

/// Gives an OMPT tool the callbacks of each process of a trace, each time in a new process.
void drive_ompt_tool(const OmptRequest& request);

}  // namespace tofrom
