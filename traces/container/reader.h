#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "traces/container/chunk.h"
#include "traces/container/shape.h"
#include "traces/container/values.h"
#include "traces/stream.h"
#include "traces/symbols.h"

namespace tofrom::container {

/// Decodes a chunk at a time, and checks all of it before it yields any.
class Reader final : public Source {
 public:
  /// Adds the file's symbols to `symbols`. Without `with_times`, records' times are 0.
  Reader(File file, Symbols& symbols, bool with_times, std::uint64_t limit_bytes = UINT64_MAX)
      : chunks_(std::move(file), limit_bytes), symbols_(symbols), with_times_(with_times) {}

  std::optional<Process> next_process() override;
  const Record* next_record() override;
  Ending ending() const override { return ending_; }
  bool was_cut() const override { return !saw_trailer_; }
  std::uint64_t bytes_read() const override { return chunks_.bytes_read(); }

  /// `next_record` without a call, while the current chunk lasts. Then null.
  const Record* next_in_chunk() {
    while (next_shape_ != end_shape_) {
      Shape& shape = *shapes_[*next_shape_++];
      const std::uint64_t* addresses =
          std::exchange(next_address_, next_address_ + shape.header().addresses);
      const std::uint64_t* sizes = std::exchange(next_size_, next_size_ + shape.header().sizes);
      const Record& record = shape.fill(addresses, sizes);
      if (with_times_) {
        shape.fill_times(next_time_);
        next_time_ += shape.header().times;
      }
      if (!shape.is_skipped()) [[likely]]
        return &record;
    }
    return nullptr;
  }

  /// The addresses of the records to come. `ValueDecoder::padding` of them can always be read.
  const std::uint64_t* coming_addresses() const { return next_address_; }

 private:
  template <class Read>
  auto naming_the_chunk(Read read);
  std::optional<ChunkKind> next_known_chunk();
  template <class Subject>
  Subject read_attributes();
  void read_records();
  void read_symbols();
  void read_shapes(std::uint64_t kept);
  void read_times();

  ChunkReader chunks_;
  Symbols& symbols_;
  bool with_times_;
  bool in_process_ = false;
  bool saw_trailer_ = false;
  Ending ending_;

  /// From the file's numbers to those of `symbols_`.
  std::vector<std::uint32_t> symbol_numbers_{0};
  std::vector<std::unique_ptr<Shape>> shapes_;
  std::vector<std::uint32_t> shape_numbers_;
  ValueDecoder addresses_;
  ValueDecoder sizes_;
  std::vector<std::uint64_t> times_;

  const std::uint32_t* next_shape_ = nullptr;
  const std::uint32_t* end_shape_ = nullptr;
  const std::uint64_t* next_address_ = nullptr;
  const std::uint64_t* next_size_ = nullptr;
  const std::uint64_t* next_time_ = nullptr;
};

}  // namespace tofrom::container
