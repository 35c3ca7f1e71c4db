// Issues one process's steps to a server, and reads back what the recorder logs.
#pragma once

#include <absl/functional/function_ref.h>

#include <chrono>
#include <span>

#include "traces/process.h"
#include "traces/rerun/planner.h"
#include "traces/rerun/server.h"

namespace tofrom::rerun {

/// How long a process may log nothing before it counts as hung.
struct Patience {
  /// With all its threads asleep.
  std::chrono::milliseconds asleep;
  /// Of processor time.
  std::chrono::milliseconds busy;
};

struct Job {
  const Server& server;
  std::uint32_t channel = 0;
  const Needs& needs;
  Patience patience;
  /// Gives the steps for the next record, or nothing after the last.
  absl::FunctionRef<std::optional<std::span<PlannedStep>>()> next_steps;
  /// Called once, before the first record.
  absl::FunctionRef<void(const Process&)> begin;
  /// The records have the sites and names of their steps.
  absl::FunctionRef<void(const Record&)> write;
};

struct Issued {
  Ending ending;
  bool hung = false;
  /// It took every step.
  bool finished = false;
};

Issued issue(const Job& job);

}  // namespace tofrom::rerun
