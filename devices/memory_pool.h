#pragma once

#include <absl/container/flat_hash_map.h>
#include <absl/container/flat_hash_set.h>

#include <cstdint>
#include <span>
#include <vector>

#include "devices/calls.h"
#include "devices/device.h"

namespace tofrom::devices {

/// One card's memory. It owns all that it has handed out. A block that is given back may still be
/// in use on a stream, so it goes to the device only in `release` or `trim`, when none is at work.
class MemoryPool {
 public:
  /// Blocks up to `kept_bytes` are used again. If it `is_tuned`, all are, also for like sizes.
  MemoryPool(Device& device, Calls& calls, int card, std::uint64_t kept_bytes, bool is_tuned)
      : device_(device), calls_(calls), card_(card), kept_bytes_(kept_bytes), is_tuned_(is_tuned) {}
  MemoryPool(const MemoryPool&) = delete;
  ~MemoryPool();

  /// Null if the card is out of memory, or if the pool should be trimmed before it grows.
  Byte* take(std::uint64_t bytes);
  void give_back(Byte* memory, std::uint64_t bytes);

  /// Whether so much waits for `release` that the streams should be awaited for it.
  bool is_overdue() const { return doomed_.size() > 4096 || doomed_bytes_ > slack_bytes; }
  bool has_doomed() const { return !doomed_.empty(); }
  void release();
  /// Also releases the blocks that were kept, but for those cut from a larger one.
  void trim();

 private:
  static constexpr std::uint64_t slack_bytes = std::uint64_t{64} << 20;
  static constexpr std::uint64_t largest_cut = std::uint64_t{256} << 10;

  std::uint64_t size_for(std::uint64_t bytes) const;
  bool is_cut(std::uint64_t size) const { return is_tuned_ && size <= largest_cut; }
  Byte* allocate(std::uint64_t bytes);

  Device& device_;
  Calls& calls_;
  int card_;
  std::uint64_t kept_bytes_;
  bool is_tuned_;
  absl::flat_hash_set<Byte*> owned_;
  /// By size.
  absl::flat_hash_map<std::uint64_t, std::vector<Byte*>> kept_;
  /// Of the kept blocks, those that `trim` would release.
  std::uint64_t spare_bytes_ = 0;
  std::uint64_t live_bytes_ = 0;
  std::uint64_t peak_bytes_ = 0;
  std::span<Byte> uncut_;
  std::vector<Byte*> doomed_;
  std::uint64_t doomed_bytes_ = 0;
};

}  // namespace tofrom::devices
