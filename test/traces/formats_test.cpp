// What both forms of a trace promise: nothing is lost, and no cut or damage goes unnoticed.
#include <xxhash.h>

#include "test/support/unit_cuts.h"
#include "test/support/unit_random_trace.h"
#include "traces/container/bytes.h"
#include "traces/container/writer.h"
#include "traces/text/vocabulary.h"
#include "traces/text/writer.h"

namespace tofrom::unit {
namespace {

using container::ChunkKind;
using container::Column;
using testing::HasSubstr;

struct Formats : testing::Test, TraceFiles {
  Trace random_trace(std::uint64_t seed, std::size_t processes, std::size_t records_each) {
    return RandomTraces(seed, symbols).trace(processes, records_each);
  }

  std::string as_binary(const Trace& trace) const { return written<container::Writer>(trace); }
  std::string as_text(const Trace& trace) const { return written<text::Writer>(trace); }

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

  /// `binary`, after `edit` has had the columns of each chunk of that kind.
  static std::string edited(const std::string& binary, ChunkKind wanted,
                            const std::function<void(std::vector<Column>&)>& edit) {
    const ScratchFile from(binary);
    const ScratchFile to;
    container::ChunkReader reader(from.open(), UINT64_MAX);
    container::ChunkWriter writer(to.open());
    while (const std::optional<ChunkKind> kind = reader.next()) {
      std::vector<Column> columns(container::columns::total);
      for (std::size_t i = 0; i < columns.size(); ++i) columns[i] = reader.column(i);
      if (kind == wanted) edit(columns);
      writer.write(*kind, columns);
    }
    return to.contents();
  }

  static Trace one_call() {
    Trace trace{{ProcessTrace{}}};
    trace.processes[0].records.emplace_back().reset(default_entry_point(EventKind::enter));
    return trace;
  }

  std::string with_key(const char* key, const char* value,
                       ChunkKind kind = ChunkKind::process) const {
    return edited(as_binary(one_call()), kind, [&](std::vector<Column>& columns) {
      container::put_string(columns[0], key);
      container::put_string(columns[0], value);
    });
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

TEST_F(Formats, TextCanBeReadThoughItsProcessDeniesItsOperations) {
  Trace trace = random_trace(2, 1, 100);
  trace.processes.front().process.truth = Truth::none;
  EXPECT_EQ(read(as_text(trace)).processes.at(0).records.size(), 100U);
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
  expect_every_cut_to_show(*this, as_binary(random_trace(5, 2, 5)));
}

TEST_F(Formats, TextCutAtAnyByteSaysSoEvenIfItWasNotRecorded) {
  Trace trace = random_trace(6, 2, 2);
  for (ProcessTrace& each : trace.processes) each.process.pid = 0;
  expect_every_cut_to_show(*this, as_text(trace));
}

TEST_F(Formats, FlippedBitAnywhereInABinaryIsAnError) {
  expect_every_flip_to_show(*this, as_binary(random_trace(7, 2, 5)));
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

TEST_F(Formats, MoreColumnsKeysAndWordsAreSkipped) {
  const std::string binary = as_binary(one_call());
  for (const ChunkKind kind : {ChunkKind::process, ChunkKind::records, ChunkKind::ending}) {
    const auto add_column = [](std::vector<Column>& columns) { columns.emplace_back("more"); };
    EXPECT_TRUE(read(edited(binary, kind, add_column)) == one_call());
  }
  EXPECT_TRUE(read(with_key("later", "yes")) == one_call());
  EXPECT_TRUE(read(with_key("later", "yes", ChunkKind::ending)) == one_call());

  const auto with_words = [&](std::array<std::uint32_t, 2> words) {
    return edited(binary, ChunkKind::records, [&](std::vector<Column>& columns) {
      Column& shape = columns[container::columns::shapes];
      shape[offsetof(container::ShapeHeader, words)] += 2;
      shape.append(bytes_of(words).data(), sizeof words);
    });
  };
  EXPECT_TRUE(read(with_words({0, 7})) == one_call());
  EXPECT_THAT(error_in(with_words({7, 7})), HasSubstr("newer release"));
}

TEST_F(Formats, UnknownRowOrWordMayBeFromANewerRelease) {
  Trace trace = one_call();
  trace.processes[0].records[0].entry = EntryPoint{entry_points.size()};
  EXPECT_THAT(error_in(as_binary(trace)), HasSubstr("damaged, or from a newer release"));
  EXPECT_THAT(error_in(with_key("log-lacks", "later")), HasSubstr("newer release"));
  std::string flipped = as_binary(one_call());
  flipped.back() ^= 1;
  EXPECT_THAT(error_in(flipped), HasSubstr("is damaged in"));
}

TEST_F(Formats, UnknownTraitIsReadButHasNoWord) {
  Trace trace = one_call();
  trace.processes[0].records[0].event.traits = static_cast<Trait>(1U << text::trait_words.size());
  EXPECT_TRUE(read(as_binary(trace)) == trace);
  EXPECT_TRUE(read(as_text(trace)) == one_call());
}

TEST_F(Formats, UnknownKeyInTextGetsTheKnownOnes) {
  EXPECT_THAT(error_in("tofrom trace 1\nprocess size=2\n"), HasSubstr("rank, ranks, started"));
}

TEST_F(Formats, NewerVersionIsRefused) {
  std::string binary = as_binary({});
  ++binary[container::magic.size()];
  EXPECT_THAT(error_in(binary), HasSubstr("newer release"));
  EXPECT_THAT(error_in("tofrom trace 2\n"), HasSubstr("not 2"));
}

TEST_F(Formats, SmallChunkThatClaimsToBeHugeIsRefusedUnexpanded) {
  std::vector<Column> columns(container::columns::total);
  columns.back().resize(std::size_t{65} << 20);
  EXPECT_THAT(error_of([&] { around_chunk(ChunkKind::records, columns); }),
              HasSubstr("1,024 times"));

  // The writer will not make one, so its header is made here.
  std::string payload;
  container::put_number(payload, std::uint64_t{1} << 29);
  container::put_string(payload, "a frame");
  std::array<std::uint64_t, 3> header{'P' | payload.size() << 32,
                                      XXH3_64bits(payload.data(), payload.size())};
  header[2] = XXH3_64bits_withSeed(header.data(), 16, 0);
  EXPECT_THAT(error_in(as_binary({}).substr(0, 12) +
                       std::string(bytes_of(header).data(), sizeof header) + payload),
              HasSubstr("1,024 times"));
}

TEST_F(Formats, ChunkWithTooManyShapesOrValuesIsRefused) {
  const auto error_for = [&](std::uint32_t shapes, std::uint32_t times_each) {
    std::vector<Column> columns(container::columns::total);
    container::put_number(columns[container::columns::counts], 1);
    container::put_number(columns[container::columns::counts], 0);
    const container::ShapeHeader header{container::first_optional_kind, 0, 0, 0, times_each};
    while (shapes-- != 0)
      columns[container::columns::shapes].append(bytes_of(header).data(), sizeof header);
    return error_in(around_chunk(ChunkKind::records, columns));
  };
  EXPECT_THAT(error_for(container::shape_limit + 1, 0), HasSubstr("2^19 shapes"));
  EXPECT_THAT(error_for(1, UINT32_MAX), HasSubstr("2^22 values"));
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
