#include "traces/container/reader.h"

#include "traces/container/bytes.h"

namespace tofrom::container {
namespace {

// An unknown key is a later release's addition.
template <class Subject>
Subject attributes_in(const DecodedChunk& chunk) {
  Subject subject;
  for (ByteReader in(chunk.attributes); !in.empty();) {
    const std::string_view key = in.string();
    set_attribute(subject, key, in.string());
  }
  return subject;
}

}  // namespace

template <class Read>
auto Reader::naming_the_chunk(Read read) {
  try {
    return read();
  } catch (const Error& error) {
    throw Error("{} is damaged{} in the chunk at byte {}: {}", decoder_.name(),
                is_chunk_sound_ ? ", or from a newer release," : "", chunk_offset_, error.what());
  }
}

const DecodedChunk& Reader::next_chunk() {
  const DecodedChunk& chunk = decoder_.next();
  chunk_offset_ = chunk.offset;
  bytes_read_ = chunk.end_offset;
  is_chunk_sound_ = !chunk.damage;
  if (chunk.damage) std::rethrow_exception(chunk.damage);
  return chunk;
}

std::optional<Process> Reader::next_process() {
  return naming_the_chunk([&]() -> std::optional<Process> {
    const DecodedChunk& chunk = next_chunk();
    saw_trailer_ |= chunk.kind == ChunkKind::trailer;
    if (!chunk.kind || saw_trailer_) return std::nullopt;
    if (chunk.kind != ChunkKind::process) throw Error("a process should begin here");
    lasting_text_.add(chunk.attributes.size());
    in_process_ = true;
    return attributes_in<Process>(chunk);
  });
}

const Record* Reader::next_record() {
  return naming_the_chunk([&]() -> const Record* {
    while (in_process_) {
      if (const Record* record = cursor_.next()) return record;
      const DecodedChunk& chunk = next_chunk();
      if (chunk.kind == ChunkKind::records) {
        read_definitions(chunk);
        cursor_ = RecordCursor(chunk, shapes_.data());
        continue;
      }
      if (chunk.kind && chunk.kind != ChunkKind::ending)
        throw Error("its kind is unknown or out of place");
      ending_ = chunk.kind ? attributes_in<Ending>(chunk) : Ending{Ending::How::cut};
      in_process_ = false;
      cursor_ = {};
    }
    return nullptr;
  });
}

void Reader::read_definitions(const DecodedChunk& chunk) {
  lasting_text_.add(chunk.symbols.size());
  for (ByteReader in(chunk.symbols); !in.empty();) {
    // Braces read the fields in order.
    const Symbol symbol{std::string(in.string()), std::string(in.string()),
                        static_cast<std::uint32_t>(in.number()),
                        static_cast<std::uint32_t>(in.number()), in.number()};
    symbol_numbers_.push_back(symbols_.intern(symbol));
  }
  shapes_.resize(chunk.shapes_kept);
  for (std::string_view bytes = chunk.shapes; !bytes.empty();) {
    shapes_.push_back(std::make_unique<Shape>(take_shape(bytes), symbol_numbers_, with_times_));
  }
}

}  // namespace tofrom::container
