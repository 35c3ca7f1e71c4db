// Issues short traces to a real runtime, one after another, and gives back what it did.
#pragma once

#include <filesystem>
#include <memory>
#include <string>

#include "traces/memory_trace.h"
#include "traces/rerun/library.h"
#include "traces/rerun/sightings.h"

namespace tofrom::rerun {

/// Keeps the library loaded in a process of its own, which forks for each trace. For one thread.
class Rerunner {
 public:
  /// `own_folder` is the installation's `lib/tofrom`. Throws Unavailable if the library does not
  /// load or has no device.
  Rerunner(const Library& library, const std::filesystem::path& own_folder,
           Truth truth = Truth::operations, bool wants_sightings = false);
  Rerunner(const Rerunner&) = delete;
  ~Rerunner();

  /// Returns the calls as they were really issued, with the runtime's truth and the ending. Sites
  /// and names keep their numbers. Addresses are new, with the same order, overlaps and alignment.
  ///
  /// - The items must be in the form of the library's family. Their entry points may be left unset.
  /// - A `register` record comes first in the result even if the trace has none. Under libgomp its
  ///   `device_count` says how many devices to make, and is best kept the same from trace to trace.
  ///   libomptarget always has four.
  /// - An `allocate` item's `device_address`, or that of any item that hands one back, can be any
  ///   number. Later calls that name it, or a place beyond it, get the real one.
  /// - A call that the library lacks is left out.
  /// - A call that aborts or hangs is the last record, and has not `returned`.
  /// - No transfer moves any bytes, so one that is out of bounds does no harm.
  ///
  /// Throws Error for a trace that cannot be issued.
  MemoryTrace run(const MemoryTrace& trace);

  /// What the runtime printed during the last run.
  std::string messages() const;
  /// Of the last run, if they are wanted.
  const Sightings& sightings() const;
  /// Whether the last run was killed because it made no progress.
  bool hung() const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace tofrom::rerun
