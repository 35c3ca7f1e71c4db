// Makes a trace of a runtime's own log. docs/import.md says what each format can tell.
#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <string>
#include <vector>

#include "traces/import/plugin_times.h"
#include "traces/process.h"

namespace tofrom {

struct ImportRequest {
  /// `-` is standard input.
  std::filesystem::path log;
  std::filesystem::path output;
  /// One of `log_format_names`, or empty to detect it.
  std::string format{};
  /// Called now and then, with the fraction of the work that is done.
  std::function<void(double)> on_progress{};
};

struct ImportResult {
  /// What all the processes have in common, and the first of their errors.
  Process process;
  std::uint64_t processes = 0;
  std::uint64_t calls = 0;
  std::uint64_t lines = 0;
  /// Those that the runtime wrote.
  std::uint64_t runtime_lines = 0;
  std::uint64_t damaged_lines = 0;
  std::uint64_t first_damaged_line = 0;
  /// The processes whose lines stop short, or end with an error.
  std::uint64_t incomplete = 0;
  PluginTimes plugin_us{};
};

std::vector<std::string> log_format_names();

/// Writes a trace with a process for each rank. Throws Error if the file is no such log.
ImportResult import_log(const ImportRequest& request);

}  // namespace tofrom
