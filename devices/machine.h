// What a machine's operations cost. docs/machines.md describes the file that this comes from.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <string>
#include <utility>
#include <vector>

namespace tofrom::devices {

/// Microseconds by size in bytes.
struct CostTable {
  /// In ascending order of size.
  std::vector<std::pair<double, double>> points;

  bool empty() const { return points.empty(); }
  /// On the line between the nearest sizes, and past the largest in proportion to that.
  double operator()(double bytes) const {
    if (points.empty()) return 0;
    const auto above = std::find_if(points.begin(), points.end(),
                                    [&](const auto& point) { return point.first >= bytes; });
    if (above == points.begin()) return above->second;
    const auto [size, time] = above[-1];
    if (above == points.end()) return time * bytes / size;
    return time + (above->second - time) * (bytes - size) / (above->first - size);
  }
};

/// The host's time in a runtime, beyond its calls to the device, for each of these.
struct RuntimeCosts {
  double call = 0;
  /// What a mapper adds counts as a quarter of one.
  double item = 0;
  /// A new entry, and its removal.
  double entry = 0;
  double copy = 0;
  double launch = 0;
  /// An allocation that no pool serves, and its release.
  double block = 0;
};

/// How far predictions were from replays on the device, as fractions.
struct PredictionError {
  /// 0 if that was never measured.
  double traces = 0;
  double median = 0;
  double worst = 0;
};

/// Times are in microseconds. Each number is a double, so that any can be set or swept by name.
struct Machine {
  std::string name;
  std::string device;
  /// Where the figures come from.
  std::string source;
  double memory_bytes = 0;
  /// With none, the host makes the copies itself.
  double copy_engines = 1;
  /// Not 0 if host and device have one memory, which unified memory then need not migrate.
  double shared_memory = 0;

  /// A copy and a wait for it, by Direction. Only the first two can be pinned or packed.
  std::array<CostTable, 3> pageable;
  std::array<CostTable, 2> pinned;
  std::array<CostTable, 2> packed;
  CostTable alloc_and_free;
  CostTable alloc_beside_small;
  CostTable pin_and_unpin;
  /// For the first write to memory that the C library has just got from the system.
  CostTable fresh_memory;
  CostTable migration;
  CostTable host_copy;

  double launch_and_wait = 0;
  double launch_queued = 0;
  double launch_after_event = 0;
  double copy_queued = 0;

  /// For libomptarget, then for libgomp. The defaults are those of releases 22 and 12 on the host.
  std::array<RuntimeCosts, 2> runtime{RuntimeCosts{0.25, 0.35, 0.6, 0.05, 0.9},
                                      RuntimeCosts{0.05, 0.04, 0, 0, 0.05}};
  /// The same for the Executor, whose `entry` is any allocation.
  RuntimeCosts replay;

  // Factors on all the above, and on the speeds that were recorded.
  double bandwidth = 1;
  double latency = 1;
  double kernel_speed = 1;
  double host_speed = 1;

  PredictionError error;
};

}  // namespace tofrom::devices
