#include <fmt/core.h>

#include <filesystem>

#include "replay/wording.h"
#include "tools/commands.h"
#include "traces/launch/record.h"

namespace tofrom::tools {

int run_record(const RecordOptions& options) {
  namespace fs = std::filesystem;
  const fs::path bin = fs::read_symlink("/proc/self/exe").parent_path();
  const fs::path recorder = (bin / TOFROM_RECORDER_FROM_BIN).lexically_normal();
  const fs::path cpu_device = (bin / TOFROM_CPU_DEVICE_FROM_BIN).lexically_normal();
  for (const fs::path& library : {recorder, cpu_device}) {
    if (fs::exists(library)) continue;
    fmt::print(stderr, "tofrom: a library of its own is missing: {}\n", library.string());
    return exit_unavailable;
  }
  Truth truth = options.counts ? Truth::counts : Truth::operations;
  if (options.calls_only) truth = Truth::none;
  const RecordResult result = record_program(
      {options.output, recorder, options.command, truth, cpu_device, options.cpu_device});

  for (const std::string& note : result.notes) fmt::print(stderr, "tofrom: {}\n", printable(note));
  for (const std::string& failure : result.failures)
    fmt::print(stderr, "tofrom: error: {}\n", printable(failure));
  const bool killed = result.ending.how == Ending::How::killed;
  if (killed) fmt::print(stderr, "tofrom: the program {}\n", describe(result.ending));
  if (result.mapping_calls != 0 || !result.failures.empty()) {
    fmt::print(stderr, "tofrom: recorded {} in {}\n",
               counted(result.mapping_calls, "call", "calls"), printable(result.folder.string()));
  }
  constexpr int signal_base = 128;
  const int status = static_cast<int>(result.ending.code) + (killed ? signal_base : 0);
  return status == 0 && !result.failures.empty() ? exit_bad_input : status;
}

}  // namespace tofrom::tools
