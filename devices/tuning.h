#pragma once

#include <cstdint>

#include "engine/flags.h"

namespace tofrom {

/// What a better runtime could do. None changes a byte that a kernel or the program's end sees.
enum class Tuning : std::uint8_t {
  none = 0,
  /// Freed blocks are kept for reuse, and small ones are cut from large ones.
  pool = 1U << 0,
  /// Host memory is pinned, where enough of it moves for that to pay.
  pin = 1U << 1,
  /// Small copies are packed in pinned memory, and a kernel moves many at once.
  batch = 1U << 2,
  /// Uploads, kernels and downloads have a stream each, and no call waits for them.
  overlap = 1U << 3,
};
template <>
inline constexpr bool is_flags<Tuning> = true;

namespace devices {

/// What the replayed runtime does with its device that Effects do not show.
struct Habits {
  /// It keeps freed blocks up to this size, for requests of the same size.
  std::uint64_t pooled_bytes = 0;
  /// Otherwise it waits once, at the end of a call.
  bool awaits_each_step = false;
};

/// Up to here, packing a copy takes less time than the driver needs to stage it.
inline constexpr std::uint64_t largest_packed_bytes = std::uint64_t{64} << 10;

/// On an H100, to pin and unpin takes 80 µs and 45 µs a MiB, and saves 60 µs on each MiB moved.
constexpr bool pinning_pays(std::uint64_t bytes, std::uint64_t moved_bytes) {
  return moved_bytes / 4 > (std::uint64_t{1} << 20) / 3 + bytes / 16 * 3;
}

}  // namespace devices
}  // namespace tofrom
