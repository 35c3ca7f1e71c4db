#include "traces/container/chunk.h"

#include <xxhash.h>

#include <algorithm>
#include <cstring>
#include <new>

#include "traces/container/bytes.h"
#include "traces/container/limits.h"

namespace tofrom::container {
namespace {

constexpr int compression_level = 1;

struct FileHeader {
  char magic[8];
  std::uint32_t version;
};

struct ChunkHeader {
  ChunkKind kind;
  std::uint32_t payload_bytes;
  std::uint64_t payload_checksum;
  /// Of the fields above. Without it a damaged length would pass for a cut file.
  std::uint64_t checksum;

  // The seed is the chunk's number, so that a lost or repeated chunk shows.
  std::uint64_t expected_checksum(std::uint64_t number) const {
    return XXH3_64bits_withSeed(this, offsetof(ChunkHeader, checksum), number);
  }
};

}  // namespace

ChunkWriter::ChunkWriter(File file) : file_(std::move(file)), bytes_written_(sizeof(FileHeader)) {
  if (context_ == nullptr) throw std::bad_alloc();
  FileHeader header{{}, version};
  magic.copy(header.magic, sizeof header.magic);
  file_.write(bytes_of(header));
}

void ChunkWriter::write(ChunkKind kind, std::span<const Column> columns) {
  buffer_.assign(sizeof(ChunkHeader), '\0');
  std::uint64_t expanded_bytes = 0;
  for (const Column& column : columns) {
    put_number(buffer_, column.size());
    if (column.empty()) continue;
    expanded_bytes += column.size();
    if (frame_.size() < ZSTD_compressBound(column.size()))
      frame_.resize(ZSTD_compressBound(column.size()));
    const std::size_t bytes = ZSTD_compressCCtx(context_.get(), frame_.data(), frame_.size(),
                                                column.data(), column.size(), compression_level);
    if (ZSTD_isError(bytes) != 0) throw Error("cannot compress: {}", ZSTD_getErrorName(bytes));
    put_string(buffer_, {frame_.data(), bytes});
  }
  const std::string_view payload = std::string_view(buffer_).substr(sizeof(ChunkHeader));
  limit_expansion(payload.size(), expanded_bytes);
  ChunkHeader header{kind, static_cast<std::uint32_t>(payload.size()),
                     XXH3_64bits(payload.data(), payload.size()), 0};
  header.checksum = header.expected_checksum(chunks_++);
  std::memcpy(buffer_.data(), &header, sizeof header);
  file_.write(buffer_);
  bytes_written_ += buffer_.size();
}

ChunkReader::ChunkReader(File file, std::uint64_t limit)
    : file_(std::move(file)), size_(std::min(limit, file_.size())) {
  if (context_ == nullptr) throw std::bad_alloc();
  FileHeader header{};
  offset_ = file_.read_at(0, bytes_of(header));
  if (!magic.starts_with(std::string_view(header.magic, std::min(offset_, sizeof header.magic)))) {
    throw Error("{} is not a tofrom trace: it does not start as one", name());
  }
  if (offset_ == sizeof header && header.version != version) {
    throw Error(
        "{} is in trace format {}, and this tofrom reads format {}: it is damaged, or from a newer "
        "release",
        name(), header.version, version);
  }
}

std::optional<ChunkKind> ChunkReader::next() {
  chunk_offset_ = offset_;
  ChunkHeader header{ChunkKind::trailer, 0, 0, 0};
  if (offset_ + sizeof header > size_) return std::nullopt;
  file_.read_at(offset_, bytes_of(header));
  if (header.checksum != header.expected_checksum(chunks_)) {
    throw Error("the checksum of its header is wrong");
  }
  limit_expansion(header.payload_bytes, 0);
  if (offset_ + sizeof header + header.payload_bytes > size_) return std::nullopt;
  payload_.resize(header.payload_bytes);
  file_.read_at(offset_ + sizeof header, payload_);
  if (XXH3_64bits(payload_.data(), payload_.size()) != header.payload_checksum) {
    throw Error("the checksum of its contents is wrong");
  }
  offset_ += sizeof header + payload_.size();
  ++chunks_;
  find_columns();
  return header.kind;
}

void ChunkReader::find_columns() {
  constexpr std::size_t column_limit = 1024;
  columns_.clear();
  std::uint64_t expanded_bytes = 0;
  for (ByteReader in(payload_); !in.empty() && columns_.size() < column_limit;) {
    const std::uint64_t bytes = in.number();
    expanded_bytes += std::min(bytes, chunk_limit_bytes + 1);
    limit_expansion(payload_.size(), expanded_bytes);
    columns_.push_back({bytes == 0 ? std::string_view() : in.string(), bytes});
  }
}

std::string_view ChunkReader::column(std::size_t index) {
  if (column_bytes(index) == 0) return {};
  const auto [frame, bytes] = columns_[index];
  if (expanded_.size() < bytes) expanded_.resize(bytes);
  if (ZSTD_decompressDCtx(context_.get(), expanded_.data(), bytes, frame.data(), frame.size()) !=
      bytes) {
    throw Error("column {} does not decompress", index);
  }
  return {expanded_.data(), bytes};
}

}  // namespace tofrom::container
