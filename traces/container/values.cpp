#include "traces/container/values.h"

#include <algorithm>

#include "traces/error.h"

namespace tofrom::container {

template <class Integer>
void join_planes(ChunkReader& chunk, std::size_t first, std::span<Integer> values) {
  std::fill(values.begin(), values.end(), 0);
  for (std::size_t p = 0; p < sizeof(Integer); ++p) {
    const std::string_view plane = chunk.column(first + p);
    if (plane.empty()) continue;
    if (plane.size() != values.size()) throw Error("column {} has the wrong length", first + p);
    const auto* __restrict in = reinterpret_cast<const std::uint8_t*>(plane.data());
    Integer* __restrict out = values.data();
    for (std::size_t i = 0; i < plane.size(); ++i) out[i] |= Integer{in[i]} << (8 * p);
  }
}

template void join_planes(ChunkReader&, std::size_t, std::span<std::uint32_t>);

void ValueEncoder::flush(std::span<Column> columns) {
  columns[0].swap(distances_);
  split_planes(fresh_, columns.subspan(1));
  distances_.clear();
  fresh_.clear();
  values_.clear();
}

void ValueDecoder::decode(ChunkReader& chunk, std::size_t first) {
  const std::string_view column = chunk.column(first);
  distances_.assign(column.begin(), column.end());
  std::uint32_t fresh_count = 0;  // Narrow, which suits vector instructions.
  for (const char distance : column) fresh_count += distance == 0 ? 1 : 0;
  fresh_.resize(std::size_t{fresh_count} + 1);  // The loop below reads one too many.
  join_planes(chunk, first + 1, std::span(fresh_).first(fresh_count));

  // The padding in front keeps any distance inside the buffer.
  values_.resize(padding + distances_.size() + padding);
  std::uint64_t* out = values_.data() + padding;
  std::fill_n(out + distances_.size(), padding, 0);
  if (fresh_count == 1) {
    std::fill_n(out, distances_.size(), fresh_.front());
    return;
  }
  const std::uint64_t* fresh = fresh_.data();
  for (const std::uint8_t distance : distances_) {
    // Distance 0 reads the fresh value back, which spares a branch that would mispredict.
    *out = *fresh;
    *out = *(out - distance);
    ++out;
    fresh += distance == 0 ? 1 : 0;
  }
}

}  // namespace tofrom::container
