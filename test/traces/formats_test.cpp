// What both forms of a trace promise: nothing is lost, and no cut or damage goes unnoticed.
#include <algorithm>

#include "test/support/unit_random_trace.h"
#include "traces/container/bytes.h"
#include "traces/container/writer.h"
#include "traces/text/writer.h"

namespace tofrom::unit {
namespace {

using container::ChunkKind;
using container::Column;
using testing::HasSubstr;

bool is_prefix(const ProcessTrace& part, const ProcessTrace& whole) {
  return part.process == whole.process && part.ending.how == Ending::How::cut &&
         part.records.size() <= whole.records.size() &&
         std::equal(part.records.begin(), part.records.end(), whole.records.begin());
}

bool is_prefix(const Trace& part, const Trace& whole) {
  if (part.processes.size() > whole.processes.size()) return false;
  const auto [ours, theirs] =
      std::mismatch(part.processes.begin(), part.processes.end(), whole.processes.begin());
  return ours == part.processes.end() ||
         (ours + 1 == part.processes.end() && is_prefix(*ours, *theirs));
}

struct Formats : testing::Test, TraceFiles {
  Trace random_trace(std::uint64_t seed, std::size_t processes, std::size_t records_each) {
    return RandomTraces(seed, symbols).trace(processes, records_each);
  }

  std::string as_binary(const Trace& trace) const { return written<container::Writer>(trace); }
  std::string as_text(const Trace& trace) const { return written<text::Writer>(trace); }

  /// Up to `stub_bytes` a file may be too short to tell what it is.
  void expect_every_cut_to_show(std::string_view bytes, std::size_t stub_bytes) {
    const Trace whole = read(bytes);
    for (std::size_t kept = 0; kept < bytes.size(); ++kept) {
      try {
        const Trace part = read(bytes.substr(0, kept));
        EXPECT_TRUE(part.cut) << "cut after " << kept << " bytes";
        ASSERT_TRUE(is_prefix(part, whole)) << "cut after " << kept << " bytes";
      } catch (const Error& error) {
        ASSERT_LE(kept, stub_bytes) << error.what();
      }
    }
  }

  /// A binary trace of one process that holds the given chunk alone.
  static std::string around_chunk(ChunkKind kind, std::span<const Column> columns) {
    const ScratchFile file;
    container::ChunkWriter writer(file.open());
    writer.write(ChunkKind::process, {});
    writer.write(kind, columns);
    writer.write(ChunkKind::ending, {});
    writer.write(ChunkKind::trailer, {});
    return file.contents();
  }

  /// A binary trace of one record of `kind`, with two words and no values.
  static std::string around_record(std::uint32_t kind) {
    std::vector<Column> columns(container::columns::total);
    container::put_number(columns[container::columns::counts], 1);
    container::put_number(columns[container::columns::counts], 0);
    const container::ShapeHeader header{kind, 2, 0, 0, 0};
    columns[container::columns::shapes] =
        std::string(bytes_of(header).data(), sizeof header) + "12345678";
    return around_chunk(ChunkKind::records, columns);
  }

  std::string error_in(std::string_view bytes) {
    return error_of([&] { read(bytes); });
  }
};

TEST_F(Formats, BinaryKeepsEveryFieldOverManyChunksAndProcesses) {
  const Trace trace = random_trace(1, 3, 700);
  EXPECT_TRUE(read(as_binary(trace)) == trace);
}

TEST_F(Formats, TextKeepsEveryField) {
  const Trace trace = random_trace(2, 3, 700);
  const std::string text = as_text(trace);
  const Trace again = read(text);
  ASSERT_EQ(as_text(again), text);
  EXPECT_TRUE(again == trace);
}

TEST_F(Formats, CutTraceStaysCutInEitherForm) {
  Trace trace = random_trace(3, 2, 3);
  trace.processes.back().ending = {Ending::How::cut};
  trace.cut = true;
  EXPECT_TRUE(read(as_binary(trace)) == trace);
  EXPECT_TRUE(read(as_text(trace)) == trace);
}

// Each word adds 4 bytes to its shape, and the writer starts over after 16 MiB of shapes.
TEST_F(Formats, BinaryOutlastsAFullTableOfShapes) {
  Trace trace = random_trace(4, 1, 10);
  std::vector<Record>& records = trace.processes.front().records;
  const std::vector<Record> small = records;
  for (std::uint32_t thread = 0; thread < 17; ++thread) {
    Record& large = records.emplace_back();
    large.reset(default_entry_point(EventKind::enter));
    large.event.thread = thread;
    large.event.items.emplace_back().words.resize(std::size_t{1} << 18);
  }
  records.insert(records.end(), small.begin(), small.end());
  EXPECT_TRUE(read(as_binary(trace)) == trace);
}

TEST_F(Formats, BinaryCutAtAnyByteGivesATruePrefixAndSaysSo) {
  expect_every_cut_to_show(as_binary(random_trace(5, 2, 5)), 0);
}

TEST_F(Formats, RecordedTextCutAtAnyByteGivesATruePrefixAndSaysSo) {
  std::string text = as_text(random_trace(6, 2, 2));
  text.pop_back();  // The last line break carries nothing.
  expect_every_cut_to_show(text, text.find("process") + std::string_view("process").size());
}

TEST_F(Formats, FlippedBitAnywhereInABinaryIsAnError) {
  const std::string sound = as_binary(random_trace(7, 2, 5));
  for (std::size_t at = 0; at < sound.size(); ++at) {
    std::string damaged = sound;
    damaged[at] = static_cast<char>(damaged[at] ^ (1 << at % 8));
    ASSERT_THROW(read(damaged), Error) << "byte " << at;
  }
}

TEST_F(Formats, BytesAfterTheEndOfABinaryAreAnError) {
  const std::string one = as_binary(random_trace(8, 1, 1));
  EXPECT_THAT(error_in(one + one), HasSubstr("more follows"));
}

TEST_F(Formats, SecondTextTraceInOneFileIsNotDroppedInSilence) {
  const std::string one = as_text(random_trace(8, 1, 1));
  std::size_t processes = 0;
  const std::string error = error_of([&] { processes = read(one + one).processes.size(); });
  EXPECT_NE(processes, 1U) << error;
}

TEST_F(Formats, UnknownChunkIsSkippedOnlyIfItsKindIsLowerCase) {
  const std::vector<Column> columns{"from a later release"};
  EXPECT_TRUE(read(around_chunk(ChunkKind{'x'}, columns)) == Trace{{ProcessTrace{}}});
  EXPECT_THAT(error_in(around_chunk(ChunkKind{'X'}, columns)), HasSubstr("unknown"));
}

TEST_F(Formats, UnknownRecordIsSkippedOnlyIfItsKindIsOptional) {
  EXPECT_TRUE(read(around_record(container::first_optional_kind)) == Trace{{ProcessTrace{}}});
  EXPECT_THAT(error_in(around_record(container::first_optional_kind - 1)), HasSubstr("damaged"));
}

TEST_F(Formats, NewerVersionIsRefused) {
  std::string binary = as_binary({});
  ++binary[container::magic.size()];
  EXPECT_THAT(error_in(binary), HasSubstr("newer release"));
  EXPECT_THAT(error_in("tofrom trace 2\n"), HasSubstr("not 2"));
}

// A checksum guards against the disk, not against a faulty writer.
TEST_F(Formats, WrongColumnsUnderARightChecksumGiveAnErrorOrWellFormedRecords) {
  const ScratchFile sound(as_binary(random_trace(9, 1, 4)));
  container::ChunkReader chunks(sound.open(), UINT64_MAX);
  ASSERT_EQ(chunks.next(), ChunkKind::process);
  ASSERT_EQ(chunks.next(), ChunkKind::records);
  std::vector<Column> columns(container::columns::total);
  for (std::size_t i = 0; i < columns.size(); ++i) columns[i] = chunks.column(i);

  for (Column& column : std::span(columns).first(container::columns::addresses + 1)) {
    for (char& byte : column) {
      byte = static_cast<char>(byte ^ 0x81);
      error_of([&] {
        const Trace trace = read(around_chunk(ChunkKind::records, columns));
        for (const Record& record : trace.processes.at(0).records) {
          EXPECT_STREQ(malformation(record), nullptr);
        }
      });
      byte = static_cast<char>(byte ^ 0x81);
    }
  }
}

}  // namespace
}  // namespace tofrom::unit
