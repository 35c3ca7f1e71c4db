// The one kernel that every device runs. CUDA's and HIP's compilers read this file too.
#pragma once

#include <cstdint>

#if defined(__CUDACC__) || defined(__HIP__)
#define TOFROM_ANYWHERE __host__ __device__
#else
#define TOFROM_ANYWHERE
#endif

namespace tofrom::devices {

using Byte = unsigned char;

/// What memory holds before anything is written to it, in a run that checks contents.
inline constexpr Byte unset_byte = 0xa5;

/// A piece of a launch's work, for one group of lanes.
struct Task {
  enum class Kind : std::uint8_t {
    copy,
    /// Sets `to` to `value`.
    fill,
    /// Copies, then scrambles `from` with `value` as the seed.
    change,
    /// Copies if the pointer at `via`, plus `value`, leads to `from`.
    follow,
  };

  Byte* to = nullptr;
  Byte* from = nullptr;
  const Byte* via = nullptr;
  std::uint64_t value = 0;
  std::uint32_t bytes = 0;
  Kind kind = Kind::copy;
  /// It starts once the launch's tasks of lower levels have ended.
  std::uint8_t level = 0;
};

/// For a packed copy. A group of lanes reads 512 bytes over the link at a time, in a microsecond.
inline constexpr std::uint32_t largest_task_bytes = 1024;
inline constexpr unsigned lanes_per_task = 32;
/// Only so many tasks can wait for each other, as they make up one block of threads.
inline constexpr unsigned tasks_per_block = 8;
/// The width of a copy whose two sides are aligned alike.
inline constexpr unsigned wide_bytes = 16;

/// Changes every byte, each by an amount that depends on its place in the pattern `seed`.
TOFROM_ANYWHERE inline Byte scrambled(Byte old, std::uint32_t seed) {
  seed *= 0x9e3779b1U;
  seed = (seed ^ (seed >> 15U)) * 0x85ebca6bU;
  return static_cast<Byte>(old + ((seed >> 24U) | 1U));
}

TOFROM_ANYWHERE inline void copy_share(Byte* to, const Byte* from, std::uint32_t bytes,
                                       unsigned lane, unsigned lanes) {
  struct alignas(wide_bytes) Wide {
    Byte bytes[wide_bytes];
  };
  const auto address = reinterpret_cast<std::uintptr_t>(to);
  const bool are_alike = (address ^ reinterpret_cast<std::uintptr_t>(from)) % wide_bytes == 0;
  const auto lead = static_cast<std::uint32_t>((0 - address) % wide_bytes);
  const std::uint32_t head = are_alike && lead < bytes ? lead : bytes;
  const std::uint32_t words = (bytes - head) / wide_bytes;
  for (std::uint32_t i = lane; i < head; i += lanes) to[i] = from[i];
  for (std::uint32_t i = lane; i < words; i += lanes)
    reinterpret_cast<Wide*>(to + head)[i] = reinterpret_cast<const Wide*>(from + head)[i];
  for (std::uint32_t i = head + words * wide_bytes + lane; i < bytes; i += lanes) to[i] = from[i];
}

/// Does the share of one lane in `lanes`. No two lanes touch the same byte of `to` or `from`.
TOFROM_ANYWHERE inline void perform(const Task task, unsigned lane, unsigned lanes) {
  switch (task.kind) {
    case Task::Kind::copy:
      copy_share(task.to, task.from, task.bytes, lane, lanes);
      break;
    case Task::Kind::fill:
      for (std::uint32_t i = lane; i < task.bytes; i += lanes)
        task.to[i] = static_cast<Byte>(task.value);
      break;
    case Task::Kind::change:
      for (std::uint32_t i = lane; i < task.bytes; i += lanes) {
        task.to[i] = task.from[i];
        task.from[i] = scrambled(task.from[i], static_cast<std::uint32_t>(task.value) + i);
      }
      break;
    case Task::Kind::follow: {
      // A packed structure may hold the pointer. A wrong one is left alone, and shows as bytes
      // that never came.
      std::uint64_t pointer = 0;
      for (unsigned i = 0; i < sizeof pointer; ++i) pointer |= std::uint64_t{task.via[i]} << 8 * i;
      const Byte* target = reinterpret_cast<const Byte*>(pointer + task.value);
      if (target == task.from) copy_share(task.to, target, task.bytes, lane, lanes);
    }
  }
}

}  // namespace tofrom::devices
