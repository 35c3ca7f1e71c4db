// A runtime starts only one OMPT tool. The recorder is that one, and starts the user's in turn.
#pragma once

#include "traces/recorder/llvm/ompt_abi.h"

namespace tofrom::recorder {

/// Looks for a tool as the runtime would have.
ompt::Tool* start_users_tool(unsigned openmp_version, const char* runtime_version);

/// The user's callbacks go straight to the runtime, but for the events that the recorder needs.
void initialize_users_tool(ompt::Tool& tool, ompt::Lookup lookup, int host_device_number);
void finalize_users_tool(ompt::Tool& tool);

inline constinit ompt::Function users_callbacks[ompt::event_limit] = {};

template <class Callback>
Callback* users_callback(int event) {
  return reinterpret_cast<Callback*>(users_callbacks[event]);
}

}  // namespace tofrom::recorder
