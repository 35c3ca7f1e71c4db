#include "traces/trace_files.h"

#include "traces/error.h"
#include "traces/recording_folder.h"

namespace tofrom {

Notes TraceFiles::notes() const {
  Notes notes;
  if (!later_run.empty())
    notes.add("a later run has not replaced this recording; it is in " + later_run);
  if (!coverage.missing.empty()) {
    notes.add(fmt::format("{} {} missing from {}; the rest still count", coverage.missing.phrase(),
                          coverage.missing.size() == 1 ? "is" : "are", name));
  } else if (lacks_files && coverage.is_job()) {
    notes.add(fmt::format("some processes are missing from {}; the rest still count", name));
  }
  return notes;
}

TraceFiles files_of_trace(const std::filesystem::path& path) {
  namespace fs = std::filesystem;
  if (fs::is_directory(path)) return read_recording_folder(path);
  if (!fs::exists(path)) throw Error("cannot open {}: No such file or directory", path.string());
  if (!fs::is_regular_file(path)) throw Error("{} is not a file or a folder", path.string());
  if (fs::is_empty(path)) throw Error("{} is empty, not a tofrom trace", path.string());
  return {.name = path, .processes = {{.path = path}}};
}

}  // namespace tofrom
