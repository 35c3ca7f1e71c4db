#pragma once

#include <algorithm>
#include <cstdint>
#include <span>
#include <vector>

#include "engine/event.h"
#include "engine/rules.h"

namespace tofrom {

/// Places the items of one construct in its block, one after another.
class BlockCursor {
 public:
  explicit BlockCursor(std::uint64_t start) : bytes_(start) {}

  /// Returns the item's offset. A structure's span begins `item.begin - item.base` past an aligned
  /// address, which may lie before the block.
  std::uint64_t place(const Item& item, bool is_structure) {
    const std::uint64_t lead = is_structure ? item.begin - item.base : 0;
    const std::uint64_t mask = (std::uint64_t{1} << item.alignment_bits) - 1;
    const std::uint64_t offset = ((bytes_ - lead + mask) & ~mask) + lead;
    bytes_ = offset + item.bytes;
    return offset;
  }

  std::uint64_t bytes() const { return bytes_; }

 private:
  std::uint64_t bytes_;
};

/// The stretches of a block that are uploaded whole, gaps included, in place of the small uploads
/// that start in them.
class MergedUploads {
 public:
  struct Chunk {
    std::uint64_t begin;
    std::uint64_t end;
  };

  /// An upload began in a chunk and ran past its end, which is fatal.
  bool has_overflowed = false;

  void start(bool is_on) {
    has_overflowed = false;
    chunks_.clear();
    is_on_ = is_on;
    pieces_in_last_ = 0;
  }

  /// The argument table counts as one upload for each argument.
  void add_table(std::uint64_t bytes) {
    if (!is_on_) return;
    chunks_.push_back({0, bytes});
    pieces_in_last_ = bytes / pointer_bytes;
  }

  void add(const Rules& rules, std::uint64_t offset, std::uint64_t bytes) {
    if (is_on_ && bytes != 0 && bytes <= rules.merged_upload_bytes) join(rules, offset, bytes);
  }

  /// After the last `add`. One upload alone gains nothing from being merged.
  void finish() {
    if (pieces_in_last_ == 1) chunks_.pop_back();
    pieces_in_last_ = 0;
  }

  std::span<const Chunk> chunks() const { return chunks_; }

  const Chunk* holding(std::uint64_t offset) const {
    const auto chunk = std::partition_point(chunks_.begin(), chunks_.end(),
                                            [&](const Chunk& each) { return each.end <= offset; });
    return chunk != chunks_.end() && chunk->begin <= offset ? &*chunk : nullptr;
  }

 private:
  [[gnu::noinline]] void join(const Rules& rules, std::uint64_t offset, std::uint64_t bytes) {
    if (offset + bytes < offset || (!chunks_.empty() && offset < chunks_.back().end)) {
      start(false);
    } else if (!chunks_.empty() && offset - chunks_.back().end < rules.merged_gap_bytes) {
      chunks_.back().end = offset + bytes;
      ++pieces_in_last_;
    } else {
      finish();
      chunks_.push_back({offset, offset + bytes});
      pieces_in_last_ = 1;
    }
  }

  std::vector<Chunk> chunks_;
  std::uint64_t pieces_in_last_ = 0;
  bool is_on_ = false;
};

}  // namespace tofrom
