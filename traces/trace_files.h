#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <vector>

#include "traces/notes.h"
#include "traces/rank_set.h"

namespace tofrom {

/// They sort in the order in which they are read.
struct ProcessFile {
  Rank rank = no_rank;
  std::uint64_t started_us = 0;
  /// The process's raw log if there is one, else its trace.
  std::string path;

  auto operator<=>(const ProcessFile&) const = default;
};

/// What a trace, or some ranks of it, is read from.
struct TraceFiles {
  /// As the user gave it.
  std::string name{};
  std::vector<ProcessFile> processes{};
  bool is_folder = false;
  /// The files' names gave their ranks, so that none has to be opened for that.
  bool has_named_ranks = false;
  /// Fewer processes are there than `record` left.
  bool lacks_files = false;
  /// Where a later run is that has not replaced this one, if anywhere.
  std::string later_run{};
  /// A rank that never met a runtime has no file, and is not missing.
  Coverage coverage{};

  /// On the later run, and the missing ranks.
  Notes notes() const;
};

/// Throws Error unless `path` is a recording, or a file that holds something.
TraceFiles files_of_trace(const std::filesystem::path& path);

}  // namespace tofrom
