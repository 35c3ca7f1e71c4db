#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "traces/container/decoder.h"
#include "traces/container/limits.h"
#include "traces/container/shape.h"
#include "traces/stream.h"
#include "traces/symbols.h"

namespace tofrom::container {

/// The records of one chunk that have yet to be read. A copy in a local variable is the fastest way
/// to read them.
class RecordCursor {
 public:
  RecordCursor() = default;
  RecordCursor(const DecodedChunk& chunk, const std::unique_ptr<Shape>* shapes)
      : shapes_(shapes),
        next_(chunk.shape_numbers.data()),
        end_(next_ + chunk.shape_numbers.size()),
        addresses_(chunk.addresses.values().data()),
        sizes_(chunk.sizes.values().data()),
        times_(chunk.times.data()) {}

  /// Null at the end of the chunk.
  const Record* next() {
    while (next_ != end_) {
      Shape& shape = *shapes_[*next_++];
      const bool is_wanted = shape.fill(addresses_, sizes_, times_);
      addresses_ += shape.header().addresses;
      sizes_ += shape.header().sizes;
      if (is_wanted) [[likely]]
        return &shape.record();
    }
    return nullptr;
  }

  /// The addresses of the records to come, or null. `ValueDecoder::padding` of them can be read.
  const std::uint64_t* coming_addresses() const { return addresses_; }

 private:
  const std::unique_ptr<Shape>* shapes_ = nullptr;
  const std::uint32_t* next_ = nullptr;
  const std::uint32_t* end_ = nullptr;
  const std::uint64_t* addresses_ = nullptr;
  const std::uint64_t* sizes_ = nullptr;
  const std::uint64_t* times_ = nullptr;
};

/// Decodes a chunk at a time, and checks all of it before it yields any.
class Reader final : public Source {
 public:
  /// Adds the file's symbols to `symbols`. Without `with_times`, records' times are 0.
  Reader(File file, Symbols& symbols, bool with_times, std::uint64_t limit_bytes = UINT64_MAX)
      : decoder_(std::move(file), limit_bytes, with_times),
        symbols_(symbols),
        with_times_(with_times) {}

  std::optional<Process> next_process() override;
  const Record* next_record() override;
  Ending ending() const override { return ending_; }
  bool was_cut() const override { return !saw_trailer_; }
  std::uint64_t bytes_read() const override { return bytes_read_; }

  /// Hands over the rest of the current chunk. `next_record` goes on after it.
  RecordCursor take_chunk() { return std::exchange(cursor_, {}); }

 private:
  template <class Read>
  auto naming_the_chunk(Read read);
  const DecodedChunk& next_chunk();
  void read_definitions(const DecodedChunk& chunk);

  Decoder decoder_;
  Symbols& symbols_;
  bool with_times_;
  bool in_process_ = false;
  bool saw_trailer_ = false;
  /// The chunk's checksums and columns were right, so what is wrong with it may just be new.
  bool is_chunk_sound_ = false;
  Ending ending_;
  std::uint64_t chunk_offset_ = 0;
  std::uint64_t bytes_read_ = 0;

  LastingText lasting_text_;
  /// From the file's numbers to those of `symbols_`.
  std::vector<std::uint32_t> symbol_numbers_{0};
  std::vector<std::unique_ptr<Shape>> shapes_;
  RecordCursor cursor_;
};

}  // namespace tofrom::container
