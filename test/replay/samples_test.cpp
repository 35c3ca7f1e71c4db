// The files of test/samples: as they are, cut, and mutated.
#include <random>

#include "test/fuzzers/entries.h"
#include "test/support/unit_cuts.h"
#include "test/support/unit_replay.h"
#include "traces/container/writer.h"
#include "traces/raw_log.h"
#include "traces/scratch_folder.h"
#include "traces/text/vocabulary.h"
#include "traces/text/writer.h"

namespace tofrom::unit {
namespace {

std::string sample_path(const std::string& name) {
  return TOFROM_SOURCE_DIR "/test/samples/" + name;
}
std::string sample(const std::string& name) { return File(sample_path(name), O_RDONLY).read_all(); }

struct Samples : testing::Test, TraceFiles {
  /// It was recorded with --contents.
  Trace one_recording() { return {{read(sample("format-1.trace")).processes.end()[-2]}}; }
};

// Never write a `format-1` file again: every later release must read them as they are. The figures
// are the sums of what the real runtimes did, in the `did` lines of the text.
TEST_F(Samples, TraceOfFormatOneStillGivesWhatTheRuntimesDid) {
  TraceReader trace(sample_path("format-1.trace"));
  const ReplayResult result = replay(trace, RuleChoice(""));
  EXPECT_EQ(result.breakdown.total(), (Totals{{18, 6050}, 15, {26, 4982}, {15, 2460}}));
  EXPECT_EQ(result.kernels, 14U);
  EXPECT_EQ(result.aborts, 1U);
  EXPECT_FALSE(result.was_cut);
  const Verification verified = result.verification.value_or(Verification{});
  EXPECT_EQ(verified.compared(), 98U);
  EXPECT_EQ(verified.mismatches, 0U);
  EXPECT_TRUE(read(sample("format-1.trace")) == read(sample("format-1.txt")));
}

TEST_F(Samples, EveryNumberOfFormatOneKeepsItsWord) {
  const Trace trace = read(sample("format-1-words.trace"));
  EXPECT_EQ(trace.processes.size(), 9U);
  EXPECT_TRUE(trace == read(sample("format-1-words.txt")));
  for (const std::string_view word : text::evidence_words)
    EXPECT_THAT(sample("format-1-words.txt"), testing::HasSubstr("saw " + std::string(word) + ' '));
}

// Ranks 0 and 1 were killed with their parents, and left raw logs. Rank 3 has two processes.
TEST_F(Samples, FolderOfFormatOneStillOpensWholeWithItsRawLogs) {
  TraceReader trace(sample_path("format-1-job"));
  const ReplayResult result = replay(trace, RuleChoice(""));
  EXPECT_EQ(trace.files().coverage.ranks, RankSet::parse("0-3"));
  EXPECT_FALSE(result.was_cut);
  EXPECT_EQ(result.breakdown.total(), (Totals{{8, 484}, 2, {9, 440}, {5, 88}}));
  EXPECT_FALSE(result.has_mismatch());
  EXPECT_TRUE(read_path(sample_path("format-1-job")) == read(sample("format-1-job.txt")));
}

TEST_F(Samples, MarkersOfFormatOneStillTellWhatIsMissing) {
  namespace fs = std::filesystem;
  for (const char* lost : {"rank-2.trace", "rank-3/vm-5483-16693869cfca.trace"}) {
    const ScratchFolder copy;
    fs::copy(sample_path("format-1-job"), copy.path() / "job", fs::copy_options::recursive);
    ASSERT_TRUE(fs::remove(copy.path() / "job" / lost));
    EXPECT_TRUE(read_path(copy.path() / "job").cut) << lost;
  }
}

/// What a device is asked to do, and for how many bytes. Addresses are the scenario's own choice.
struct Work final : Listener {
  Work(const std::string& name, const char* rules) {
    TraceReader trace(sample_path(name));
    ReplayOptions options;
    options.listeners = {this};
    replay(trace, RuleChoice(rules), options);
  }

  void on_effects(std::span<const Effect> effects) override {
    for (const Effect& effect : effects) {
      if (is_device_work(effect.kind)) steps.emplace_back(effect.kind, effect.host.bytes);
    }
  }

  std::vector<std::pair<EffectKind, std::uint64_t>> steps;
};

// Between them the two have every lowering::Fact, and turns.
TEST_F(Samples, ScenarioInFormatOneStillReplaysLikeItsSource) {
  for (const std::string name : {"format-1-scenario-c", "format-1-scenario-f90"}) {
    for (const char* rules : {"llvm-16", "llvm-22", "gcc-12", "gcc-14", "openmp-6.0"}) {
      const Work stored(name + ".trace", rules);
      EXPECT_GT(stored.steps.size(), 10U);
      EXPECT_TRUE(stored.steps == Work(name + ".txt", rules).steps) << name << ' ' << rules;
    }
  }
}

TEST_F(Samples, RecordingCutAtAnyByteGivesATruePrefixAndSaysSo) {
  expect_every_cut_to_show(*this, written<container::Writer>(one_recording()));
}

TEST_F(Samples, TextOfARecordingCutAtAnyByteGivesATruePrefixAndSaysSo) {
  expect_every_cut_to_show(*this, written<text::Writer>(one_recording()));
}

TEST_F(Samples, FlippedBitAnywhereInARecordingIsAnError) {
  expect_every_flip_to_show(*this, written<container::Writer>(one_recording()));
}

/// Makes small changes of the kinds that a parser may let through.
class Mutations {
 public:
  void operator()(std::string& bytes) {
    constexpr std::array pieces{"0", "7",  "-1", "4294967295", "9223372036854775807",
                                " ", "\n", "(",  "\"",         "\xff"};
    const std::size_t at = below(bytes.size() + 1);
    const std::size_t way = below(6);
    if (way == 0 && at < bytes.size()) bytes[at] = static_cast<char>(bytes[at] ^ (1 << below(8)));
    if (way == 1) bytes.erase(at, below(40));
    if (way == 2) bytes.insert(at, bytes.substr(below(bytes.size() + 1), below(200)));
    if (way > 3) {
      const std::size_t start = bytes.rfind('\n', at) + 1;
      const std::string line = bytes.substr(start, bytes.find('\n', start) + 1 - start);
      bytes.replace(start, line.size(), way == 4 ? "" : line + line);
    }
    if (way == 3) {
      bytes.replace(std::min(bytes.find_first_of("0123456789", at), bytes.size()), 1,
                    pieces.at(below(pieces.size())));
    }
  }

  std::uint32_t below(std::size_t end) { return static_cast<std::uint32_t>(random_() % end); }

 private:
  std::minstd_rand random_{9};  // NOLINT(bugprone-random-generator-seed)
};

/// `attempt` throws or crashes for a fault. Some mutants must get as far as the engine.
void expect_some_to_pass(const std::function<bool(Mutations&)>& attempt) {
  Mutations mutations;
  int accepted = 0;
  for (int i = 0; i < 40; ++i) accepted += attempt(mutations) ? 1 : 0;
  EXPECT_GE(accepted, 3);
}

TEST_F(Samples, MutatedColumnIsRefusedOrReplays) {
  const std::string sound = written<container::Writer>(one_recording());
  expect_some_to_pass([&](Mutations& mutate) {
    return fuzzers::try_trace(
        fuzzers::with_mutated_column(sound, mutate.below(UINT32_MAX), std::ref(mutate)));
  });
}

template <class Payload>
std::string raw_record(raw::Kind kind, const Payload& payload) {
  const raw::Prefix prefix{kind, sizeof payload, 0};
  return std::string(bytes_of(prefix).data(), sizeof prefix)
      .append(bytes_of(payload).data(), sizeof payload);
}

std::string raw_log_of_gcc(const std::string& records) {
  const raw::Runtime runtime{raw::Family::gcc, Truth::operations, 0, 12};
  return fuzzers::raw_log_of(std::string(bytes_of(runtime).data(), sizeof runtime) + records);
}

TEST_F(Samples, TimesOfAnUntimedOperationInARawLogAreDropped) {
  const Trace trace = read(raw_log_of_gcc(raw_record(
      raw::Kind::background, raw::Operation{OperationKind::answer, 0, 0, 1, 0, 5000, 6000})));
  ASSERT_EQ(trace.processes.at(0).records.size(), 1U);
  EXPECT_TRUE(read(written<text::Writer>(trace)) == trace);
}

TEST_F(Samples, MapperInARawLogOfGccIsRefused) {
  raw::Begin begin{};
  begin.entry = entry_point_named("GOACC_enter_data");
  const std::string log = raw_log_of_gcc(
      raw_record(raw::Kind::begin, begin) + raw_record(raw::Kind::item, raw::Item{}) +
      raw_record(raw::Kind::expansion, raw::Value{}) +
      raw_record(raw::Kind::component, raw::Item{}) + raw_record(raw::Kind::end, raw::Value{}));
  EXPECT_THAT(error_of([&] { read(log); }), testing::HasSubstr("out of place"));
}

TEST_F(Samples, MutatedRawLogIsRefusedOrReplays) {
  const std::string log = sample("format-1-job/rank-0/vm-5486-166941ebb331.raw");
  const std::string sound = log.substr(offsetof(raw::Header, runtime), sizeof(raw::Runtime)) +
                            log.substr(raw::header_bytes + sizeof(raw::Segment));
  expect_some_to_pass([&](Mutations& mutate) {
    std::string bytes = sound;
    mutate(bytes);
    return fuzzers::try_raw(bytes);
  });
}

TEST_F(Samples, MutatedTextOrScenarioIsRefusedOrReplays) {
  for (const std::string& sound : {written<text::Writer>(one_recording()),
                                   sample("scenario-openmp.txt"), sample("scenario-openacc.txt")}) {
    expect_some_to_pass([&](Mutations& mutate) {
      std::string bytes = sound;
      mutate(bytes);
      return fuzzers::try_trace(bytes);
    });
  }
}

TEST_F(Samples, MutatedLogIsRefusedOrReplays) {
  for (const char* name : {"info.log", "debug.log", "cray-2.log", "cray-3.log", "nvidia.log"}) {
    SCOPED_TRACE(name);
    expect_some_to_pass([&](Mutations& mutate) {
      std::string bytes = sample(name);
      for (int i = 0; i < 3; ++i) mutate(bytes);
      return fuzzers::try_log(bytes, "");
    });
  }
}

}  // namespace
}  // namespace tofrom::unit
