// What a reading with no replay tells of a trace, by which a report chooses what it has room for.
#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <vector>

#include "traces/trace_reader.h"

namespace tofrom::report {

struct ProcessOutline {
  /// Its calls and their items, which is about what it costs to analyse.
  std::uint64_t weight = 0;
  bool has_times = false;
};

struct Outline {
  /// Of those that map anything; for the others the weight is 0.
  std::vector<ProcessOutline> processes;
  std::uint64_t weight = 0;
  /// Plain names, the most often mapped and largest first.
  std::vector<std::string> variables;
};

Outline outline_of(TraceReader& trace);

/// Saves calls from the start of `trace`, up to about this weight, as a trace that was cut.
void save_first_part(TraceReader& trace, std::uint64_t weight, const std::filesystem::path& output);

}  // namespace tofrom::report
