#pragma once

#include <absl/functional/function_ref.h>

#include <chrono>
#include <cstdint>

#include "traces/memory_trace.h"

namespace tofrom::reduce {

using Holds = absl::FunctionRef<bool(const MemoryTrace&)>;

struct Shrunk {
  MemoryTrace trace;
  /// How often `holds` was asked.
  std::uint64_t trials = 0;
  /// If so, the trace may not be the smallest.
  bool ran_out_of_time = false;
};

/// Removes calls and items from `calls`, and makes the rest plainer, for as long as `holds`. That
/// must be true of `calls`, which have no truth.
Shrunk shrink(MemoryTrace calls, Holds holds, std::chrono::duration<double> time_limit);

}  // namespace tofrom::reduce
