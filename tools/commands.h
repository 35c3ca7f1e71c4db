// Each command has its options, and a function that runs it and returns the exit status.
#pragma once

#include <cstddef>
#include <string>
#include <vector>

namespace tofrom::tools {

inline constexpr int exit_clean = 0;
inline constexpr int exit_mismatch = 1;
inline constexpr int exit_bad_input = 2;
inline constexpr int exit_unavailable = 3;

struct RecordOptions {
  std::string output;
  bool calls_only = false;
  bool counts = false;
  bool cpu_device = false;
  std::vector<std::string> command;
};
int run_record(const RecordOptions& options);

struct ReplayCommandOptions {
  std::string trace;
  std::string runtime;
  bool json = false;
  std::size_t top = 20;
  /// `all`, `N` or `FIRST-LAST`; empty for none.
  std::string events;
  /// `end` or an event's number; empty for none.
  std::string table;
};
int run_replay(const ReplayCommandOptions& options);

}  // namespace tofrom::tools
