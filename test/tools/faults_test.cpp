// Deaths, full disks and broken files.
#include <fcntl.h>

#include <csignal>

#include "test/support/command_fixture.h"
#include "test/support/unit_cuts.h"
#include "traces/raw_log.h"

namespace tofrom::command_test {
namespace {

class Fault : public ProgramTest {
 protected:
  /// The program makes one call more than `updates` before it meets its fate.
  Outcome record_fate(const std::string& fate, int updates) {
    return record({program("scenarios/deaths"), fate, std::to_string(updates)});
  }

  Json expect_calls(int calls, bool complete) {
    Json replayed = verify();
    EXPECT_EQ(replayed["calls"], calls);
    EXPECT_EQ(replayed["complete"], complete);
    return replayed;
  }

  /// The one file of the recording that has this suffix, or an empty path.
  fs::path file_of(const char* suffix) const {
    for (fs::path file : fs::directory_iterator(folder_ / "run")) {
      if (file.extension() == suffix) return file;
    }
    return {};
  }

  std::string summary(const std::string& trace = "run") {
    return run_tofrom({"replay", trace}).out;
  }
};

constexpr int killed = 128 + SIGKILL;

TEST_F(Fault, KillBetweenCallsLeavesEveryCall) {
  const Outcome recorded = record_fate("between_calls", 1000);
  EXPECT_EQ(recorded.status, killed);
  EXPECT_THAT(recorded.err, HasSubstr("killed by signal 9"));
  EXPECT_EQ(expect_calls(1001, false)["abort"], nullptr);
  EXPECT_THAT(summary(), HasSubstr("killed by signal 9"));
}

TEST_F(Fault, KillInsideAKernelLeavesItsStart) {
  EXPECT_EQ(record_fate("in_kernel", 10).status, killed);
  Json replayed = expect_calls(12, false);
  EXPECT_EQ(replayed["kernels"], 1);
  EXPECT_EQ(replayed["totals"]["allocs"], 2);
  EXPECT_EQ(replayed["totals"]["from_device"]["count"], 0);
  EXPECT_THAT(summary(),
              HasSubstr("deaths.c:" + std::to_string(line_of("scenarios/deaths", "KERNEL")) + ';'));
}

TEST_F(Fault, KillOfBothLeavesAPartlyCompressedRecording) {
  EXPECT_EQ(record_fate("both", 400000).status, killed);
  EXPECT_NE(file_of(".raw"), "");
  EXPECT_NE(file_of(".trace"), "");
  Json replayed = expect_calls(400001, false);
  EXPECT_EQ(replayed["totals"]["to_device"]["count"], 400001);
  ASSERT_EQ(run_tofrom({"convert", "run", "-o", "finished", "--format", "binary"}).status, 0);
  EXPECT_EQ(replay("finished"), replayed);

  // The first segment is needed only for its definitions by now.
  File(file_of(".raw"), O_RDWR)
      .write_at(raw::header_bytes + offsetof(raw::Segment, has_definitions), bytes_of(false));
  EXPECT_THAT(summary(), HasSubstr("cut short"));
}

TEST_F(Fault, KillOfTofromAloneLeavesACompleteRecording) {
  const Outcome recorded = record_fate("recorder", 100000);
  EXPECT_EQ(recorded.status, killed);
  EXPECT_EQ(recorded.out, "finished\n");
  expect_calls(100002, true);

  EXPECT_EQ(record_fate("none", 1).status, 0);
  expect_calls(3, true);
}

TEST_F(Fault, TermReachesTheProgram) {
  EXPECT_EQ(record_fate("term", 10).status, 128 + SIGTERM);
  expect_calls(11, false);
  EXPECT_EQ(record_fate("term_handled", 10).status, 7);
  expect_calls(11, true);
}

TEST_F(Fault, SignalToTheWholeJobReachesTheProgramOnce) {
  const Outcome recorded = run({"setsid", "--wait", TOFROM_COMMAND, "record", "-o", "run", "--",
                                program("scenarios/deaths"), "job", "10"});
  EXPECT_EQ(recorded.status, 0) << recorded.err;
}

TEST_F(Fault, ReplayPointsToALaterRunThatWasInterrupted) {
  ASSERT_EQ(record_fate("none", 5).status, 0);
  record_fate("recorder", 20);
  expect_calls(7, true);
  EXPECT_THAT(summary(), HasSubstr("run.new1"));
  EXPECT_EQ(verify("run.new1")["calls"], 22);
  fs::rename(folder_ / "run.new1", folder_ / "run.new12");
  EXPECT_THAT(summary(), HasSubstr("run.new12"));
}

TEST_F(Fault, LogThatCannotBeFinishedKeepsTheEarlierRecording) {
  ASSERT_EQ(record_fate("none", 5).status, 0);
  const Outcome recorded =
      record({"sh", "-c", "echo not a log >$TOFROM_RECORDING/$(uname -n)-1-1.raw"});
  EXPECT_EQ(recorded.status, 2);
  EXPECT_THAT(recorded.err, HasSubstr("a log stays uncompressed"));
  expect_calls(7, true);
}

// The limit leaves room for one segment of the log.
constexpr std::uint64_t small_disk = 400 << 10;

TEST_F(Fault, FullDiskEndsTheRecordingButNotTheProgram) {
  file_size_limit_ = small_disk;
  const Outcome recorded = record_fate("none", 50000);
  EXPECT_EQ(recorded.out, "finished\n");
  EXPECT_EQ(recorded.status, 2);
  EXPECT_THAT(recorded.err, HasSubstr("stopped early: File too large"));
  Json replayed = verify();
  EXPECT_EQ(replayed["complete"], false);
  EXPECT_GT(replayed["calls"], 100);
  EXPECT_THAT(summary(), HasSubstr("went on unrecorded"));
}

TEST_F(Fault, FullDiskKeepsTheEarlierRecording) {
  ASSERT_EQ(record_fate("none", 5).status, 0);
  // The second limit leaves room for the log's header alone.
  for (const std::uint64_t limit : {small_disk, small_disk / 2}) {
    file_size_limit_ = limit;
    const Outcome recorded = record_fate("none", 50000);
    EXPECT_EQ(recorded.out, "finished\n");
    EXPECT_EQ(recorded.status, 2);
    expect_calls(7, true);
  }
}

TEST_F(Fault, CutFileReplaysUpToTheCut) {
  ASSERT_EQ(record_fate("none", 200000).status, 0);
  const fs::path trace = file_of(".trace");
  const std::uintmax_t size = fs::file_size(trace);
  Json calls = 200002;
  for (const std::uintmax_t kept : {size - 1, size * 3 / 4, size / 4, std::uintmax_t{5}}) {
    fs::resize_file(trace, kept);
    Json replayed = replay();
    EXPECT_EQ(replayed["complete"], false);
    EXPECT_LE(replayed["calls"], calls);
    calls = replayed["calls"];
    if (kept > size / 2) {
      EXPECT_GT(calls, 0);
    }
    EXPECT_THAT(summary(trace), HasSubstr("cut short"));
  }
}

TEST_F(Fault, RawLogCutAtAnyByteGivesATruePrefixAndSaysSo) {
  ASSERT_EQ(record_fate("recorder", 2).status, killed);
  std::string log = read_file(file_of(".raw"));
  unit::TraceFiles files;
  const unit::Trace whole = files.read(log);
  log.resize(log.find_last_not_of('\0') + 1);
  for (std::size_t at = raw::header_bytes; at < log.size(); ++at) {
    const unit::Trace part = files.read(log.substr(0, at));
    ASSERT_TRUE(part != whole && is_prefix(part, whole)) << "cut after " << at << " bytes";
  }
}

// The long run has a chain of segments.
TEST_F(Fault, FlippedBitInARawLogGivesNoOtherAnswer) {
  for (const int calls : {2, 4000}) {
    fs::remove_all(folder_ / "run");
    ASSERT_EQ(record_fate("recorder", calls).status, killed);
    const fs::path path = file_of(".raw");
    const unit::Trace whole = unit::TraceFiles().read_path(folder_ / "run");
    const File log(path, O_RDWR);
    const auto expect_flips = [&](std::size_t start, std::size_t bytes, std::size_t step) {
      for (std::size_t bit = 8 * start; bit < 8 * (start + bytes); bit += step) {
        char byte = 0;
        log.read_at(bit / 8, bytes_of(byte));
        log.write_at(bit / 8, bytes_of(static_cast<char>(byte ^ (1 << bit % 8))));
        unit::error_of([&] {
          unit::Trace read = unit::TraceFiles().read_path(folder_ / "run");
          if (read == whole) return;
          Ending& ending = read.processes.at(0).ending;
          EXPECT_FALSE(std::exchange(ending, {Ending::How::cut}).is_complete()) << "bit " << bit;
          EXPECT_TRUE(is_prefix(read, whole)) << "bit " << bit;
        });
        log.write_at(bit / 8, bytes_of(byte));
      }
    };
    if (calls == 2) {
      expect_flips(0, offsetof(raw::Header, host), 1);
      expect_flips(0, sizeof(raw::Header), 401);
      expect_flips(raw::header_bytes, 2048, 7);
    } else {
      expect_flips(raw::header_bytes, sizeof(raw::Segment), 1);
    }
  }
}

TEST_F(Fault, TransferWithTooManyDimensionsIsRefusedByName) {
  for (const char* form : {"rectangle", "section"}) {
    fs::remove_all(folder_ / "run");
    const Outcome recorded = record({program("scenarios/dimensions"), form});
    EXPECT_EQ(recorded.out, "finished\n");
    EXPECT_EQ(recorded.status, 2);
    expect_refusal({"replay", "run"}, "more than 64 dimensions");
  }
}

TEST_F(Fault, LostFileMakesARecordingIncomplete) {
  ASSERT_EQ(record({program("scenarios/processes"), "fork_exec"}).status, 0);
  fs::remove(file_of(".trace"));
  EXPECT_EQ(verify()["complete"], false);
}

TEST_F(Fault, DamagedFileIsRefused) {
  ASSERT_EQ(record_fate("none", 1000).status, 0);
  const fs::path trace = file_of(".trace");
  const std::string whole = read_file(trace);
  for (const std::size_t at :
       {std::size_t{8}, std::size_t{16}, whole.size() / 2, whole.size() - 1}) {
    std::string damaged = whole;
    damaged[at] = static_cast<char>(damaged[at] ^ 0x10);
    write_file(trace, damaged);
    expect_refusal({"replay", "run"}, "damaged");
    expect_refusal({"convert", trace, "-o", "copy"}, "damaged");
    EXPECT_FALSE(fs::exists(folder_ / "copy"));
  }
}

using ForeignInput = CommandTest;

TEST_F(ForeignInput, IsRefusedWithTheCause) {
  write_file(folder_ / "notes.txt", "Some notes.\n");
  write_file(folder_ / "bytes", "\x01\x02\n\xff\xfe\x03");
  write_file(folder_ / "empty", "");
  fs::create_directory(folder_ / "folder");
  expect_refusal({"replay", "notes.txt"}, "not a tofrom trace");
  expect_refusal({"replay", "bytes"}, "not a tofrom trace");
  expect_refusal({"replay", TOFROM_RECORDER}, "is a program, not a trace");
  expect_refusal({"replay", "empty"}, "is empty");
  expect_refusal({"replay", "folder"}, "not one that 'tofrom record' made");
  expect_refusal({"replay", "absent"}, "No such file");
}

}  // namespace
}  // namespace tofrom::command_test
