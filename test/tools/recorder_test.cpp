// The recorder inside programs of every shape, none of which it may change.
#include <set>
#include <sstream>

#include "test/support/command_fixture.h"

namespace tofrom::command_test {
namespace {

using testing::AnyOf;
using testing::EndsWith;
using testing::StartsWith;

const std::string sample = "scenarios/sample";

Words words_of(const std::string& text) {
  Words words;
  std::istringstream in(text);
  for (std::string word; in >> word;) words.push_back(word);
  return words;
}

std::string without_addresses(std::string text) {
  for (std::size_t at = 0; (at = text.find("0x", at)) != std::string::npos;)
    text.erase(at, text.find_first_not_of("0123456789abcdef", at + 2) - at);
  return text;
}

class Recorder : public ProgramTest {
 protected:
  /// Returns what was printed on standard error.
  std::string record_unchanged(const Words& command) {
    const Outcome alone = run(command);
    EXPECT_EQ(alone.status, 0) << alone.err;
    const Outcome recorded = record(command, {"--counts"});
    EXPECT_EQ(recorded.status, 0) << recorded.err;
    EXPECT_EQ(recorded.out, alone.out);
    return recorded.err;
  }

  void expect_processes(const Words& command, std::size_t processes, int uploads, int downloads) {
    record_unchanged(command);
    Json replayed = verify();
    EXPECT_EQ(replayed["complete"], true);
    EXPECT_EQ(replayed["processes"].size(), processes);
    EXPECT_EQ(replayed["totals"]["to_device"]["count"], uploads);
    EXPECT_EQ(replayed["totals"]["from_device"]["count"], downloads);
    EXPECT_EQ(replayed["notes"], Json::array());
    ASSERT_EQ(run_tofrom({"convert", "run", "-o", "run.txt"}).status, 0);
    EXPECT_EQ(replay("run.txt"), replayed);
  }

  void expect_no_call(const Words& command, const std::string& cause) {
    const std::string said = record_unchanged(command);
    EXPECT_THAT(said, HasSubstr("no mapping call was seen"));
    EXPECT_THAT(said, HasSubstr(cause));
    Json replayed = replay();
    EXPECT_EQ(replayed["calls"], 0);
    EXPECT_EQ(replayed["complete"], true);
  }

  void expect_tool_undisturbed(const Words& command, Words settings) {
    for (const char* callbacks : {"TOOL_IS_EMI=1", "TOOL_IS_PLAIN=1"}) {
      SCOPED_TRACE(callbacks);
      settings.emplace_back(callbacks);
      ASSERT_EQ(run(command, settings).status, 0);
      const std::string alone = take_tool_log();
      EXPECT_THAT(alone, HasSubstr("to_device 400"));
      for (const Words& options : {Words{"--calls-only"}, Words{}}) {
        ASSERT_EQ(record(command, options, settings).status, 0);
        EXPECT_EQ(take_tool_log(), alone);
      }
      verify();
    }
  }

  const std::string loader_ = program("scenarios/loader");
  const std::string library_ = program("scenarios/library.so");
  const std::string processes_ = program("scenarios/processes");
  const std::string tool_ = program("scenarios/tool.so");

 private:
  std::string take_tool_log() {
    std::string log = read_file(folder_ / "tool.log");
    fs::remove(folder_ / "tool.log");
    return log;
  }
};

TEST_F(Recorder, FollowsALibraryLoadedLocally) {
  expect_processes({loader_, library_, "work", "work"}, 1, 2, 2);
  EXPECT_EQ(row_at(replay(), line_of("scenarios/library", "KERNEL"))["variable"], "a");
}

TEST_F(Recorder, LetsALibraryBeUnloadedAndLoadedAgain) {
  expect_processes({loader_, library_, "work", "close", library_, "work"}, 1, 2, 2);
}

// As in a Python process with one extension built by GCC and one by Clang.
TEST_F(Recorder, KeepsRoutinesWithTheirRuntimeBesideLibgomp) {
  expect_processes({loader_, "libgomp.so.1", library_, "work"}, 1, 1, 1);
}

TEST_F(Recorder, ForkedChildInheritsTheMappings) {
  expect_processes({processes_, "child"}, 2, 1, 2);
}

TEST_F(Recorder, GrandchildInheritsTheMappings) {
  expect_processes({processes_, "grandchild"}, 3, 1, 3);
}

TEST_F(Recorder, FollowsForkAndExec) { expect_processes({processes_, "fork_exec"}, 2, 2, 2); }

TEST_F(Recorder, FollowsExec) { expect_processes({processes_, "exec"}, 2, 2, 1); }

TEST_F(Recorder, GoesOnAfterAFailedExec) { expect_processes({processes_, "failed_exec"}, 1, 1, 1); }

TEST_F(Recorder, FollowsTheProgramsOfAScript) {
  write_file(folder_ / "script", "#!/bin/sh\n\"$1\" one\ncd /\n\"$1\" two\n");
  fs::permissions(folder_ / "script", fs::perms::owner_all);
  expect_processes({"./script", processes_}, 2, 2, 2);
}

TEST_F(Recorder, KeepsAToolInOmpToolLibraries) {
  expect_tool_undisturbed({program(sample)}, {"OMP_TOOL_LIBRARIES=absent.so:" + tool_});
}

TEST_F(Recorder, KeepsAToolPreloadedAheadOfIt) {
  expect_tool_undisturbed({program(sample)}, {"LD_PRELOAD=" + tool_});
}

TEST_F(Recorder, KeepsAToolPreloadedBehindIt) {
  expect_tool_undisturbed(
      {"sh", "-c", "LD_PRELOAD=\"$LD_PRELOAD $1\" exec \"$0\"", program(sample), tool_}, {});
}

TEST_F(Recorder, KeepsAToolInTheExecutable) {
  expect_tool_undisturbed({program("scenarios/sample_with_tool")}, {});
}

TEST_F(Recorder, CountsLeaveTheRuntimesInfoOutputAsItWas) {
  for (const std::string& name : {sample, std::string("aborts/present_at_enter")}) {
    for (const std::string level : {"0", "2", "8", "32", "-1"}) {
      SCOPED_TRACE(level);
      const Words settings{"LIBOMPTARGET_INFO=" + level};
      const std::string alone = run({program(name)}, settings).err;
      const std::string recorded = record({program(name)}, {"--counts"}, settings).err;
      EXPECT_EQ(without_addresses(recorded.substr(0, ('\n' + recorded).find("\ntofrom: "))),
                without_addresses(alone));
      EXPECT_GT(verify()["verified"]["counts"], 0);
    }
  }
}

TEST_F(Recorder, PassesOnLibgompsRoutinesForTheHost) {
  EXPECT_EQ(record_gcc({program("scenarios/libgomp")}).out, "42\n");
  const Json replayed = replay();
  EXPECT_THAT(replayed.value("runtime", ""), StartsWith("gcc-"));
  EXPECT_GT(replayed.at("calls"), 0);
  EXPECT_EQ(replayed.at("totals").at("allocs"), 0);
}

TEST_F(Recorder, ExplainsAStaticProgram) {
  expect_no_call({program("scenarios/plain_static")}, "linked statically");
}

TEST_F(Recorder, ExplainsAPlainProgram) {
  expect_no_call({program("scenarios/plain")}, "-fopenmp-targets");
}

TEST_F(Recorder, ExplainsAProgramWithoutDeviceCode) {
  expect_no_call({program("scenarios/plain_openmp")}, "uses OpenMP but not libomptarget");
}

TEST_F(Recorder, ExplainsAProgramThatRunsNoDirective) {
  expect_no_call({processes_, "idle"}, "ended before any directive");
}

TEST_F(Recorder, KeepsFirstprivateScalarsOutOfTheTrace) {
  constexpr std::uint64_t secret = 0x1122334455667788;
  record_unchanged({program(sample)});
  const std::string text = run_tofrom({"convert", "run", "-o", "-"}).out;
  EXPECT_THAT(text, HasSubstr("secret"));
  EXPECT_THAT(text, Not(AnyOf(HasSubstr("1122334455667788"), HasSubstr(std::to_string(secret)))));
}

TEST_F(Recorder, NamesVariablesAndLines) {
  record_unchanged({program(sample)});
  const Json replayed = verify();
  Json directive = row_at(replayed, line_of(sample, "ENTER"));
  EXPECT_THAT(directive.value("file", ""), EndsWith("sample.c"));
  EXPECT_EQ(directive["variable"], "values");
  EXPECT_EQ(directive["totals"]["to_device"]["bytes"], 400);
  Json routine = row_at(replayed, line_of(sample, "ALLOCATE"));
  EXPECT_THAT(routine.value("file", ""), EndsWith("sample.c"));
  EXPECT_EQ(routine["totals"]["allocated_bytes"], 24);
}

TEST_F(Recorder, NamesFortranVariablesAndLines) {
  record_unchanged({program("llvm/arrays")});
  std::set<std::pair<int, std::string>> uploads;
  const Json replayed = verify();
  for (const Json& row : replayed.at("lines")) {
    if (row.at("totals").at("to_device").at("count") == 0) continue;
    ASSERT_TRUE(row.at("line").is_number() && row.at("variable").is_string()) << row;
    EXPECT_THAT(row.value("file", ""), EndsWith("arrays.f90"));
    uploads.emplace(row.value("line", 0), row.value("variable", ""));
  }
  EXPECT_THAT(uploads, testing::Contains(testing::Pair(9, StartsWith("fixed"))));
  EXPECT_THAT(uploads, testing::Contains(testing::Pair(19, StartsWith("field"))));
}

TEST_F(Recorder, GivesModuleAndOffsetWithoutDebugInformation) {
  record_unchanged({program("scenarios/sample_without_g")});
  const Json rows = verify().at("lines");
  EXPECT_FALSE(rows.empty());
  for (const Json& row : rows) {
    EXPECT_THAT(row.value("module", ""), EndsWith("sample_without_g"));
    EXPECT_THAT(row.value("offset", ""), StartsWith("0x"));
  }
  const std::string summary = run_tofrom({"replay", "run"}).out;
  EXPECT_THAT(summary, HasSubstr("sample_without_g+0x"));
  EXPECT_THAT(summary, HasSubstr("compile with -g"));
}

TEST_F(Recorder, TableAgreesWithTheRuntimesOwnDump) {
  const Outcome recorded = record({program(sample), "dump"});
  ASSERT_EQ(recorded.status, 0);
  // A row is: host address, device address, bytes, count, hold count, variable.
  std::set<Words> dumped;
  const Words words = words_of(recorded.out + recorded.err);
  for (std::size_t i = 0; i + 6 < words.size(); ++i) {
    if (words[i] != "info:" || !words[i + 1].starts_with("0x")) continue;
    dumped.insert({std::to_string(std::stoull(words[i + 1], nullptr, 16)), words[i + 3],
                   words[i + 4], words[i + 5], words[i + 6]});
  }
  ASSERT_EQ(dumped.size(), 2) << recorded.out << recorded.err;

  const std::string listing = run_tofrom({"replay", "run", "--events"}).out;
  const std::size_t call = listing.find("sample.c:" + std::to_string(line_of(sample, "DUMPED")));
  ASSERT_NE(call, std::string::npos) << listing;
  const std::string event = words_of(listing.substr(listing.rfind('\n', call))).front();
  std::set<Words> modelled;
  const Json table = replay("run", {"--table=" + event}).at("table");
  for (const Json& row : table) {
    modelled.insert({std::to_string(std::stoull(row.value("host", ""), nullptr, 16)),
                     row.at("bytes").dump(), row.at("dynamic").dump(), row.at("hold").dump(),
                     row.value("variable", "")});
  }
  EXPECT_EQ(modelled, dumped);
  EXPECT_EQ(replay("run", {"--table"}).at("table"), Json::array());
}

using RecorderLibrary = CommandTest;

TEST_F(RecorderLibrary, NeedsOnlyTheCLibrary) {
  const fs::path with_contents =
      fs::path(TOFROM_RECORDER).replace_filename("libtofrom-contents-recorder.so");
  const std::string dynamic =
      run({TOFROM_READELF, "--dynamic", TOFROM_RECORDER, with_contents}).out;
  EXPECT_THAT(dynamic, HasSubstr("[libc.so"));
  for (const std::string& word : words_of(dynamic)) {
    if (!word.starts_with("[lib")) continue;
    EXPECT_THAT(word, AnyOf(StartsWith("[libc."), StartsWith("[libdl."), StartsWith("[libpthread."),
                            StartsWith("[libtofrom-")));
  }
}

TEST_F(RecorderLibrary, ExportsOnlyHooks) {
  std::istringstream lines(run({TOFROM_NM, "-D", "--defined-only", "-P", TOFROM_RECORDER}).out);
  Words names;
  for (std::string line; std::getline(lines, line);) names.push_back(words_of(line).at(0));
  EXPECT_THAT(names, testing::Contains("__tgt_target_kernel"));
  EXPECT_THAT(names,
              testing::Each(AnyOf(StartsWith("__tgt_"), StartsWith("omp_"), StartsWith("llvm_omp_"),
                                  StartsWith("GOMP_"), StartsWith("GOACC_"), StartsWith("acc_"),
                                  "dlopen", "dlclose", StartsWith("exec"), "fexecve", "_exit",
                                  "_Exit", "ompt_start_tool", "tofrom_mark")));
}

}  // namespace
}  // namespace tofrom::command_test
