// What a run would cost, as data.
#pragma once

#include <array>
#include <optional>
#include <string>
#include <vector>

#include "replay/changes/notebook.h"

namespace tofrom::whatif {

enum class Cause : std::uint8_t { data, descriptors, mappers, attachments, allocation, runtime };
inline constexpr std::array<std::string_view, 6> cause_names{
    "data", "descriptors", "mappers", "attachments", "allocation", "runtime"};

/// What one line spends on one variable for one cause, were nothing to overlap. The runtime's share
/// is its bookkeeping and launches, and has no variable.
struct Cost {
  SharedSymbol site;
  std::string variable;
  Cause cause{};
  /// Copies, allocations, or for the runtime calls.
  Transfers amount;
  double seconds = 0;
};

/// The first allocation that would not fit on its device.
struct Shortage {
  Symbol site;
  std::string variable;
  std::uint64_t event = 0;
};

struct Times {
  double seconds = 0;
  /// The recorded parts of that. The rest is for data and the runtime, less any overlap.
  double host_seconds = 0;
  double kernel_seconds = 0;
};

struct Prediction {
  Change changes{};
  /// Of the slowest rank, whose processes are taken to run one after another.
  Times times;
  Totals totals;
  std::uint64_t peak_bytes = 0;
  std::optional<Shortage> shortage;
  std::vector<Edit> edits;
  std::vector<Assumption> assumptions;
  /// Dearest first, if they were asked for.
  std::vector<Cost> costs;
  /// In a job, the rank whose times and costs those are, and what each takes.
  Rank slowest = no_rank;
  ranks::Tally rank_ns;
};

}  // namespace tofrom::whatif
