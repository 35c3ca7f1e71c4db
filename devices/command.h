// Device work that is sure to stay in bounds, whatever the program did.
#pragma once

#include <cstdint>
#include <span>

#include "devices/device.h"
#include "engine/event.h"

namespace tofrom::devices {

/// A byte of a live block. Blocks are numbered from 1, and a number is used again after a free.
/// With block 0 it is no place, and `offset` is a pointer's whole value.
struct Place {
  std::uint32_t block = 0;
  std::uint64_t offset = 0;

  Place operator+(std::uint64_t bytes) const { return {block, offset + bytes}; }
};

/// Stands for the buffers that a runtime has of its own. No program has an address so high.
inline constexpr Address runtime_buffer{std::uint64_t{1} << 62};

/// A part of an upload. Later ones overwrite earlier ones.
struct Piece {
  /// From the upload's start.
  std::uint64_t offset = 0;
  std::uint64_t bytes = 0;
  /// Either the host's bytes at `host`, or the address of `target`, which may lie past its block.
  bool is_pointer = false;
  Address host{};
  Place target{};
};

struct Command {
  enum class Kind : std::uint8_t {
    allocate,
    free,
    /// What lies between the `pieces` is unset, and stays so.
    upload,
    download,
    /// From `source`, which does not overlap `place`.
    copy,
    fill,
    launch,
    /// `queue`, or the host if that is none, waits for `awaited`.
    wait,
    /// The host gets its own value back for each attached pointer at `place`.
    restore,
    /// The program is about to write at `host`.
    touch,
  };

  Kind kind{};
  std::uint8_t alignment_bits = 0;
  Byte value = 0;
  std::int32_t device = 0;
  Queue queue{};
  Queue awaited{};
  NameId name{};
  Place place{};
  std::uint64_t bytes = 0;
  Address host{};
  Place source{};
  std::span<const Piece> pieces{};

  /// Of an allocation, once its start has been aligned.
  std::uint64_t usable_bytes() const {
    const std::uint64_t wanted = std::uint64_t{1} << alignment_bits;
    const std::uint64_t lost = wanted > Device::alignment ? wanted - Device::alignment : 0;
    return bytes > lost ? bytes - lost : 0;
  }
};

/// Takes the commands of one process.
class Worker {
 public:
  virtual ~Worker() = default;

  virtual void perform(const Command& command) = 0;
  /// Whether the commands to come are among those that a Tuning is for, as at first all are.
  virtual void tune(bool /*is_tuned*/) {}
  /// The program's call returns.
  virtual void end_call() {}
};

}  // namespace tofrom::devices
