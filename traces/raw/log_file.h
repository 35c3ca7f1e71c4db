#pragma once

#include <cstdint>
#include <cstring>

#include <deque>
#include <filesystem>
#include <memory>
#include <optional>
#include <string_view>

#include "traces/error.h"
#include "traces/file.h"
#include "traces/process.h"
#include "traces/raw_log.h"

namespace tofrom::raw {

/// A record of the log. Valid until the next one is read.
struct Part {
  Kind kind;
  std::uint32_t thread;
  Position position;
  std::string_view payload;

  template <class Payload>
  Payload as() const {
    Payload value;
    if (payload.size() < sizeof value) throw Error("a record is too short");
    std::memcpy(&value, &payload.front(), sizeof value);
    return value;
  }

  /// What follows the Payload.
  template <class Payload>
  std::string_view text() const {
    return payload.substr(std::min(sizeof(Payload), payload.size()));
  }
};

/// Reads a recorder's log, which may still be growing.
class LogFile {
 public:
  /// `owned` is for the parent, which writes checkpoints.
  LogFile(const std::filesystem::path& path, bool owned);

  /// False until the recorder has written its header, which a full disk can prevent for good.
  bool is_ready();
  /// As last read by `is_ready` or `ending`.
  const Header& header() const { return *header_; }
  Process process() const;
  Ending ending();
  bool has_writer() const { return file_.is_locked(); }
  const std::string& name() const { return file_.name(); }
  std::uint64_t bytes_read() const { return bytes_read_; }

  /// The next committed record, if there is one yet. The log's first segments may have been
  /// reused; those with definitions have not, and come first.
  std::optional<Part> next();
  Position position() const { return {sequence_, offset_}; }

  /// Records the checkpoint, and lets the recorder reuse the segments that it makes needless.
  void save(Checkpoint checkpoint);

 private:
  struct Unmap {
    void operator()(const char* segment) const;
  };
  struct Known {
    std::uint64_t sequence;
    std::uint32_t index;
  };

  bool find_first_segments();
  /// Returns whether the segment is full.
  bool take_commit();
  bool move_on();
  bool enter(std::uint32_t index);
  const Segment& segment() const { return *reinterpret_cast<const Segment*>(mapped_.get()); }

  File file_;
  bool owned_;
  std::unique_ptr<Header> header_ = std::make_unique<Header>();
  /// Segments to read before following the chain; the chain starts at the last.
  std::deque<Known> first_segments_;
  std::deque<Known> releasable_;
  /// Those that it has read, and that hold definitions.
  std::deque<Known> kept_;
  std::unique_ptr<const char, Unmap> mapped_;
  std::uint32_t index_ = 0;
  std::uint64_t sequence_ = 0;
  std::uint64_t offset_ = 0;
  std::uint64_t committed_ = 0;
  /// Of the segment, up to `committed_`.
  std::uint32_t sum_ = 0;
  std::uint64_t available_ = 0;
  std::uint64_t bytes_read_ = 0;
  bool is_cut_ = false;
};

}  // namespace tofrom::raw
