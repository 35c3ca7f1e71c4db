// Issues a whole trace to a real runtime, and leaves a recording.
#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <optional>
#include <vector>

#include "traces/lowering/translator.h"
#include "traces/notes.h"
#include "traces/rerun/library.h"
#include "traces/trace_reader.h"

namespace tofrom::rerun {

struct RerunRequest {
  std::filesystem::path output;
  /// The installation's `lib/tofrom`.
  std::filesystem::path own_folder;
  /// By default, the installed one of each process's runtime.
  std::optional<Library> library{};
  /// Also between releases of LLVM whose compilers make different calls.
  bool translates = false;
  /// Told the share of the trace that has been issued.
  std::function<void(double)> on_progress{};
};

struct RerunProcess {
  /// As the new recording has it.
  Process process;
  std::uint64_t mapping_calls = 0;
  Ending ending{};
  /// The runtime ended it before its last call had returned.
  bool was_ended = false;
  bool hung = false;
  /// The call that it ended in, if that is known.
  std::optional<Event> fatal_call{};
};

struct RerunResult {
  std::vector<RerunProcess> processes;
  std::vector<Untranslated> untranslated;
  Notes notes;
};

/// An earlier recording at the output stays unless the new one is whole. Throws Unavailable if a
/// library is missing or cannot be used, and Error for a trace that cannot be issued.
RerunResult rerun(TraceReader& trace, const RerunRequest& request);

}  // namespace tofrom::rerun
