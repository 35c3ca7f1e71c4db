// What a replay tells the process that holds an OMPT tool. Both ends come from one build.
#pragma once

#include <cstdint>

namespace tofrom::ompt {

enum class Step : std::uint32_t {
  device_initialize,
  device_finalize,
  device_load,
  device_unload,
  target_begin,
  target_end,
  data_operation,
  submit,
  wait,
};

struct Message {
  Step step{};
  /// OMPT's number for a kind of target region or data operation; 1 for a kernel with a league.
  std::int32_t type = 0;
  std::uint32_t thread = 0;
  std::uint32_t site = 0;
  std::int32_t device = 0;
  /// The far side of a data operation, which is nearly always the host.
  std::int32_t other_device = 0;
  std::uint32_t teams = 0;
  /// Not 0 for a target region that runs as a task.
  std::uint32_t is_deferred = 0;
  /// The image, or the target region; 0 outside any.
  std::uint64_t id = 0;
  std::uint64_t other_address = 0;
  std::uint64_t device_address = 0;
  /// Bytes, or a kernel's iterations.
  std::uint64_t amount = 0;
  /// Stands for a transfer's data: two are equal only if their data is known to be.
  std::uint64_t stamp = 0;
  std::uint64_t begin_ns = 0;
  std::uint64_t end_ns = 0;
};

/// The other end answers once, with this or with what went wrong.
inline constexpr char all_went_well[] = "done";

/// Each site has a few bytes in a library of no code, whose line table names its source line.
inline constexpr std::uint64_t site_bytes = 4;
inline constexpr std::uint64_t first_site_offset = 4096;

}  // namespace tofrom::ompt
