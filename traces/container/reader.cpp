#include "traces/container/reader.h"

#include "traces/container/bytes.h"

namespace tofrom::container {

template <class Read>
auto Reader::naming_the_chunk(Read read) {
  try {
    return read();
  } catch (const Error& error) {
    throw Error("{} is damaged in the chunk at byte {}: {}", chunks_.name(), chunks_.chunk_offset(),
                error.what());
  }
}

// An unknown key is a later release's addition.
template <class Subject>
Subject Reader::read_attributes() {
  Subject subject;
  for (ByteReader in(chunks_.column(0)); !in.empty();) {
    const std::string_view key = in.string();
    set_attribute(subject, key, in.string());
  }
  return subject;
}

std::optional<ChunkKind> Reader::next_known_chunk() {
  for (;;) {
    const std::optional<ChunkKind> kind = chunks_.next();
    if (!kind || *kind < ChunkKind{'a'} || *kind > ChunkKind{'z'}) return kind;
  }
}

std::optional<Process> Reader::next_process() {
  return naming_the_chunk([&]() -> std::optional<Process> {
    const std::optional<ChunkKind> kind = next_known_chunk();
    if (!kind) return std::nullopt;
    if (*kind == ChunkKind::trailer) {
      if (!chunks_.at_end()) throw Error("more follows the end of the trace");
      saw_trailer_ = true;
      return std::nullopt;
    }
    if (*kind != ChunkKind::process) throw Error("a process should begin here");
    in_process_ = true;
    return read_attributes<Process>();
  });
}

const Record* Reader::next_record() {
  return naming_the_chunk([&]() -> const Record* {
    while (in_process_) {
      if (const Record* record = next_in_chunk()) return record;
      const std::optional<ChunkKind> kind = next_known_chunk();
      if (kind == ChunkKind::records) {
        read_records();
        continue;
      }
      if (kind && *kind != ChunkKind::ending) throw Error("its kind is unknown or out of place");
      ending_ = kind ? read_attributes<Ending>() : Ending{Ending::How::cut};
      in_process_ = false;
    }
    return nullptr;
  });
}

void Reader::read_records() {
  constexpr std::uint64_t record_limit = std::uint64_t{1} << 20;
  ByteReader counts(chunks_.column(columns::counts));
  const std::uint64_t records = counts.number();
  const std::uint64_t shapes_kept = counts.number();
  if (records > record_limit) throw Error("it has more than 2^20 records");
  read_symbols();
  read_shapes(shapes_kept);
  shape_numbers_.resize(records);
  join_planes(chunks_, columns::shape_numbers, std::span(shape_numbers_));
  const auto addresses = addresses_.decode(chunks_, columns::addresses);
  const auto sizes = sizes_.decode(chunks_, columns::sizes);
  if (with_times_) read_times();

  std::uint64_t addresses_needed = 0;
  std::uint64_t sizes_needed = 0;
  std::uint64_t times_needed = 0;
  for (const std::uint32_t number : shape_numbers_) {
    if (number >= shapes_.size()) throw Error("a record's shape is not defined");
    const ShapeHeader& header = shapes_[number]->header();
    addresses_needed += header.addresses;
    sizes_needed += header.sizes;
    times_needed += header.times;
  }
  if (addresses_needed != addresses.size() || sizes_needed != sizes.size() ||
      (with_times_ && times_needed != times_.size())) {
    throw Error("its columns do not fit its records");
  }
  next_shape_ = shape_numbers_.data();
  end_shape_ = next_shape_ + records;
  next_address_ = addresses.data();
  next_size_ = sizes.data();
  next_time_ = times_.data();
}

void Reader::read_symbols() {
  for (ByteReader in(chunks_.column(columns::symbols)); !in.empty();) {
    // Braces read the fields in order.
    const Symbol symbol{std::string(in.string()), std::string(in.string()),
                        static_cast<std::uint32_t>(in.number()),
                        static_cast<std::uint32_t>(in.number()), in.number()};
    symbol_numbers_.push_back(symbols_.intern(symbol));
  }
}

void Reader::read_shapes(std::uint64_t kept) {
  if (kept > shapes_.size()) throw Error("it keeps shapes that were never defined");
  shapes_.resize(kept);
  for (std::string_view bytes = chunks_.column(columns::shapes); !bytes.empty();) {
    shapes_.push_back(std::make_unique<Shape>(bytes, symbol_numbers_));
  }
}

void Reader::read_times() {
  times_.clear();
  std::uint64_t us = 0;
  for (ByteReader in(chunks_.column(columns::times)); !in.empty();) {
    us += unzigzag(in.number());
    times_.push_back(us);
  }
}

}  // namespace tofrom::container
