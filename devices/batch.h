#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "devices/streams.h"

namespace tofrom::devices {

/// Collects tasks for one stream and launches them together. Their data passes through a pinned
/// buffer, which the card reads and writes in place, and which fills up until `deliver`.
class Batch {
 public:
  /// The device memory that a task touches.
  struct Touches {
    Span read{};
    Span written{};
  };

  Batch(Device& device, Streams& streams, Calls& calls)
      : device_(device), streams_(streams), calls_(calls) {}
  Batch(const Batch&) = delete;
  ~Batch() { release(); }

  /// Whether one more of the steps below would fit, for at most `largest_packed_bytes`.
  bool has_room(std::uint64_t bytes) const;
  /// Later steps go to `stream`. If it `is_followed` anyway by all other work on its card, nothing
  /// need be noted of them.
  void aim_at(Streams::Stream& stream, bool is_followed);

  /// Takes the bytes as they are now.
  void upload(Byte* to, const Byte* from, std::uint64_t bytes);
  /// The same for bytes that one download of this stream has yet to deliver, or else false.
  bool forward(Byte* to, const Byte* from, std::uint64_t bytes);
  /// The host gets the bytes in `deliver`.
  void download(Byte* to, Byte* from, std::uint64_t bytes);
  /// Space in the buffer, aligned like `other`.
  Byte* stage(const Byte* other, std::uint64_t bytes);
  /// It comes after earlier tasks that touch the same bytes.
  void add(const Task& task, Touches touches, std::size_t least_level = 0);

  /// Launches what has been added. False if there was nothing.
  bool flush();
  /// Once all is flushed and done: completes the downloads, and empties the buffer.
  void deliver();
  void release() noexcept;

  bool has_tasks() const { return levels_used_ != 0; }
  /// Whether the host's `span` waits for `deliver`.
  bool owes(Span span) const { return owed_.meets(span); }

 private:
  /// The tasks of one level touch no byte in common, unless they only read it.
  struct Level {
    std::vector<Task> tasks;
    RangeSet read;
    RangeSet written;
  };
  struct Delivery {
    Byte* to;
    Byte* from;
    std::uint64_t bytes;
    const Streams::Stream* stream;
    /// Where its task is, in case that has not been launched.
    std::uint64_t flush;
    std::size_t level;
  };

  static constexpr std::size_t data_bytes = std::size_t{1} << 20;
  static constexpr std::size_t most_tasks = 8192;

  Byte* buffer();
  void launch(std::size_t first_level, std::size_t end_level);

  Device& device_;
  Streams& streams_;
  Calls& calls_;
  bool has_memory_ = device_.has_memory();
  Streams::Stream* stream_ = nullptr;
  bool is_followed_ = false;
  Byte* buffer_ = nullptr;
  std::size_t used_bytes_ = 0;
  std::size_t added_tasks_ = 0;
  std::size_t launched_tasks_ = 0;
  std::array<Level, 8> levels_;
  std::size_t levels_used_ = 0;
  std::size_t latest_level_ = 0;
  std::uint64_t flushes_ = 0;
  std::vector<Delivery> deliveries_;
  /// The index of the last delivery to each byte of the host.
  RangeMap<std::size_t> owed_;
};

}  // namespace tofrom::devices
