#pragma once

#include <absl/container/flat_hash_map.h>

#include <cstdint>
#include <vector>

#include "devices/command.h"
#include "devices/range_map.h"

namespace tofrom::devices {

/// Whole pages of the recorded program's memory, every one of which some copy touches.
struct Extent {
  Span addresses;
  /// By copies that are too large to pack.
  std::uint64_t moved_bytes = 0;
};

/// What the replay of one process will take.
struct Needs {
  /// In ascending order.
  std::vector<Extent> extents;
  /// The sum of the extents.
  std::uint64_t host_bytes = 0;
  /// The most that all devices hold at one time.
  std::uint64_t device_bytes = 0;
  /// One more than the highest device number.
  std::int32_t devices = 0;
};

/// Learns a process's Needs from its commands, and allocates nothing for them.
class Survey final : public Worker {
 public:
  Survey();

  void perform(const Command& command) override;
  Needs needs() const;

 private:
  void touch(Address host, std::uint64_t bytes);

  std::uint64_t page_bytes_;
  RangeSet pages_;
  Span latest_;
  /// By first page.
  absl::flat_hash_map<std::uint64_t, std::uint64_t> moved_bytes_;
  /// By block.
  std::vector<std::uint64_t> block_bytes_;
  std::uint64_t held_bytes_ = 0;
  Needs needs_;
};

}  // namespace tofrom::devices
