// A recording is a folder: a marker file, and for each process a trace, a raw log, or both.
#pragma once

#include <filesystem>
#include <optional>
#include <vector>

#include "traces/file.h"

namespace tofrom {

struct FolderContents {
  /// For each process its raw log if there is one, else its trace.
  std::vector<std::filesystem::path> processes;
  /// Fewer processes are there than `record` left.
  bool lacks_files = false;
  /// Where a later run is that has not replaced this one, if anywhere.
  std::filesystem::path later_run{};
};

/// Throws Error if `folder` is not a recording, or is still being written.
FolderContents read_recording_folder(const std::filesystem::path& folder);

/// The folder that a run records into. An earlier recording of that name stays as it is until
/// `publish`; meanwhile the run goes beside it.
class NewRecording {
 public:
  /// Throws Error if `destination` holds anything but a recording.
  explicit NewRecording(const std::filesystem::path& destination);

  /// Absolute, since the program may change its directory.
  const std::filesystem::path& folder() const { return folder_; }
  bool would_replace() const { return folder_ != destination_; }

  /// Until it has this many, an interrupted recording reads as cut short.
  void expect_processes(std::size_t count) const;
  /// With `lacks_a_process`, the recording will read as cut short.
  void publish(bool lacks_a_process = false);
  void discard();

 private:
  std::filesystem::path destination_;
  std::filesystem::path folder_;
  bool made_folder_ = true;
  /// Locked for as long as the run lasts.
  std::optional<File> marker_;
};

}  // namespace tofrom
