// What the command promises its users, and what the build promises about its folders.
#include <set>

#include "test/support/command_fixture.h"

namespace tofrom::command_test {
namespace {

class Recorded : public ProgramTest {
 protected:
  void SetUp() override {
    ProgramTest::SetUp();
    if (IsSkipped() || HasFailure()) return;
    ASSERT_EQ(record({program("scenarios/sample")}).status, 0);
    first_ = verify();
  }

  void expect_nothing_left_over() const {
    std::set<std::string> names;
    for (const fs::path& entry : fs::directory_iterator(folder_)) names.insert(entry.filename());
    EXPECT_THAT(names, testing::ElementsAre("run", "stderr", "stdout"));
  }

  const std::string enter_ = "sample.c:" + std::to_string(line_of("scenarios/sample", "ENTER"));
  Json first_;
};

TEST_F(Recorded, JsonHasThePromisedFields) {
  EXPECT_EQ(first_["schema"], 1);
  EXPECT_EQ(first_["runtime"], "llvm-22");
  EXPECT_EQ(first_["complete"], true);
  EXPECT_EQ(first_["totals"], Json::parse(R"({
    "allocs": 3, "frees": 3, "allocated_bytes": 464,
    "to_device": {"count": 2, "bytes": 440}, "from_device": {"count": 1, "bytes": 400}})"));
}

TEST_F(Recorded, SummaryNamesLinesAndGivesTheVerdict) {
  const Outcome replayed = run_tofrom({"replay", "run"});
  EXPECT_EQ(replayed.status, 0);
  EXPECT_EQ(replayed.err, "");
  EXPECT_THAT(replayed.out, testing::ContainsRegex(enter_ + " +values +400 B"));
  EXPECT_THAT(replayed.out, HasSubstr("\nverified: 0 mismatches"));
  EXPECT_THAT(replayed.out, Not(HasSubstr("\x1b")));
}

TEST_F(Recorded, EventsListsAllOrARange) {
  const std::string all = run_tofrom({"replay", "run", "--events"}).out;
  EXPECT_THAT(all, testing::ContainsRegex("\n +3 +[^\n]*" + enter_ + ":[^\n]*\n +[^\n]*values"));
  EXPECT_THAT(all, testing::ContainsRegex("\n +" + first_["events"].dump() + "  "));
  const std::string some = run_tofrom({"replay", "run", "--events=3-4"}).out;
  EXPECT_THAT(some, testing::ContainsRegex("\n +3  .*\n +4  "));
  EXPECT_THAT(some, Not(testing::ContainsRegex("\n +[25]  ")));
}

TEST_F(Recorded, MismatchIsStatus1AndIsShownInContext) {
  write_file(folder_ / "rules.ini", "zero_copy = true\n");
  const Outcome text = run_tofrom({"replay", "run", "--runtime", "rules.ini"});
  EXPECT_EQ(text.status, 1);
  for (const std::string& part :
       Words{enter_ + ": first mismatch", "model:", "runtime:", "--events=", "verification failed"})
    EXPECT_THAT(text.out, HasSubstr(part));

  const Outcome json = run_tofrom({"replay", "run", "--runtime", "rules.ini", "--json"});
  EXPECT_EQ(json.status, 1);
  Json verified = Json::parse(json.out)["verified"];
  EXPECT_GT(verified["mismatches"], 0);
  EXPECT_EQ(verified["first_mismatch"]["line"], line_of("scenarios/sample", "ENTER"));
}

TEST_F(Recorded, ReleaseWithoutRulesGetsTheNearest) {
  Json replayed = replay("run", {"--runtime", "llvm-99"});
  EXPECT_THAT(replayed["notes"].dump(), HasSubstr("nearest"));
}

TEST_F(Recorded, BadOptionsAreStatus2) {
  write_file(folder_ / "rules.ini", "no_such_rule = 1\n");
  expect_refusal({"replay", "run", "--runtime", "rules.ini"}, "no_such_rule");
  expect_refusal({"replay", "run", "--runtime", "unheard-of"}, "llvm-22");
  expect_refusal({"replay", "run", "--events=9-3"}, "FIRST-LAST");
  expect_refusal({"replay", "run", "--table=1000"}, "past the last event");
  expect_refusal({"replay", "run", "--events=0"}, "counted from 1");
  expect_refusal({"diff", "run", "run", "--junit", "-", "--json"}, "both need the output");
  const Outcome past = run_tofrom({"replay", "run", "--events=1000"});
  EXPECT_EQ(past.status, 2);
  EXPECT_THAT(past.err, HasSubstr("--events=1000 is past the last event"));
  fs::create_directory(folder_ / "other");
  expect_refusal({"convert", "run", "-o", "other"}, "is a folder");
}

TEST_F(Recorded, IsReplacedByTheNextRun) {
  ASSERT_EQ(record({program("scenarios/processes"), "alone"}).status, 0);
  Json replayed = verify();
  ASSERT_EQ(replayed["processes"].size(), 1);
  EXPECT_THAT(replayed["processes"][0].value("program", ""), testing::EndsWith("processes"));
  expect_nothing_left_over();
}

TEST_F(Recorded, IsKeptIfTheNextProgramCannotStart) {
  const Outcome absent = record({"./absent"});
  EXPECT_EQ(absent.status, 127);
  EXPECT_THAT(absent.err, HasSubstr("./absent"));
  EXPECT_EQ(record({"./stdout"}).status, 126);
  EXPECT_EQ(replay(), first_);
  expect_nothing_left_over();
}

TEST_F(Recorded, IsNotReplacedOnceItHoldsSomethingElse) {
  write_file(folder_ / "run/notes", "mine");
  expect_refusal({"record", "-o", "run", "--", "echo", "ran"}, "also holds notes");
  EXPECT_EQ(read_file(folder_ / "run/notes"), "mine");
  EXPECT_EQ(replay(), first_);
}

using CommandLine = CommandTest;

TEST_F(CommandLine, RecordRefusesAPathThatHoldsAnythingElse) {
  fs::create_directory(folder_ / "folder");
  write_file(folder_ / "folder/file", "mine");
  expect_refusal({"record", "-o", "folder", "--", "echo", "ran"}, "will not replace");
  expect_refusal({"record", "-o", "folder/file", "--", "echo", "ran"}, "will not replace");
  EXPECT_EQ(read_file(folder_ / "folder/file"), "mine");
}

TEST_F(CommandLine, RecordPassesOnArgumentsOutputAndStatus) {
  const Outcome recorded = record(
      {"sh", "-c", "printf '%s|' \"$@\"; exit 42", "sh", "-o", "--help", "", "a b", "--", "[a,b]"});
  EXPECT_EQ(recorded.status, 42);
  EXPECT_EQ(recorded.out, "-o|--help||a b|--|[a,b]|");
}

TEST_F(CommandLine, BadUsageIsStatus2) {
  expect_refusal({}, "Usage: tofrom COMMAND");
  expect_refusal({"dance"}, "no command 'dance'");
  expect_refusal({"record", "--", "true"}, "--output");
  expect_refusal({"record", "-o", "run"}, "program");
  expect_refusal({"record", "-o", "run", "--counts", "--calls-only", "--", "true"}, "excludes");
  expect_refusal({"replay"}, "trace");
  expect_refusal({"replay", "run", "--loudly"}, "--loudly; see 'tofrom replay --help'");
  expect_refusal({"convert", "run"}, "--output");
  expect_refusal({"convert", "run", "-o", "copy", "--format", "xml"}, "xml");
  EXPECT_FALSE(fs::exists(folder_ / "run"));
}

TEST_F(CommandLine, ATimeMustBeANumberInItsRange) {
  for (const char* time : {"nan", "1e30"}) {
    expect_refusal({"reduce", "t", "-o", "s", "--seconds", time}, "--seconds: expected 0 to");
    expect_refusal({"replay", "t", "--wait", time}, "--wait: expected 0 to");
    expect_refusal({"record", "-o", "t", "--contents", "--contents-from", time, "--", "true"},
                   "--contents-from: expected 0 to");
  }
}

TEST_F(CommandLine, HelpAndVersionSucceed) {
  for (const Words& arguments : {Words{"--help"}, Words{"--version"}, Words{"record", "--help"}}) {
    const Outcome outcome = run_tofrom(arguments);
    EXPECT_EQ(outcome.status, 0);
    EXPECT_THAT(outcome.out, HasSubstr("tofrom"));
  }
  const std::string help = run_tofrom({"convert", "--help"}).out;
  EXPECT_THAT(help, HasSubstr("Usage: tofrom convert TRACE -o FILE [OPTIONS]\n"));
  EXPECT_THAT(help, HasSubstr("\n  --format text|binary "));
  EXPECT_EQ(run_tofrom({"help", "convert"}).out, help);
  EXPECT_THAT(run_tofrom({"explain", "--help"}).out, HasSubstr("TRACE VARIABLE|FILE:LINE "));
  EXPECT_THAT(run_tofrom({"whatif", "--help"}).out, HasSubstr("KEY=FIRST:LAST:COUNT"));
}

TEST_F(CommandLine, TheUsualMistakesGetAHint) {
  fs::copy_file("/bin/true", folder_ / "my-app");
  expect_refusal({"whatif", "my-app"}, "is a program");
  expect_refusal({"check", "--", "my-app"}, "./my-app");
  expect_refusal({"check", TOFROM_SOURCE_DIR "/test/samples/info.log"}, "tofrom import");
  expect_refusal({"check", TOFROM_SOURCE_DIR "/docs/examples/tank.c"}, "tofrom check -- PROGRAM");
  write_file(folder_ / "trace", R"(tofrom trace 1
update at=app:0:0 offset=0x11f4
  item - 0x1000 8 to present
)");
  EXPECT_THAT(run_tofrom({"check", "trace"}).out, HasSubstr("compile with -g"));
}

class Layers : public CommandTest {
 protected:
  bool can_include(const std::string& include_path, const std::string& header) {
    EXPECT_TRUE(fs::exists(fs::path(TOFROM_SOURCE_DIR) / header));
    write_file(folder_ / "probe.cpp", "#include \"" + header + "\"\n");
    return run({TOFROM_CXX, "-std=c++20", "-M", "probe.cpp"}, {"CPATH=" + include_path}).status ==
           0;
  }
};

TEST_F(Layers, AnIncludeTheWrongWayDoesNotCompile) {
  EXPECT_TRUE(can_include(TOFROM_ENGINE_INCLUDES, "engine/event.h"));
  EXPECT_FALSE(can_include(TOFROM_ENGINE_INCLUDES, "traces/operation.h"));
  EXPECT_TRUE(can_include(TOFROM_TRACES_INCLUDES, "traces/operation.h"));
  EXPECT_FALSE(can_include(TOFROM_TRACES_INCLUDES, "devices/totals.h"));
}

TEST_F(Layers, AMisspeltEntryPointDoesNotCompile) {
  write_file(folder_ / "probe.cpp", R"(#include "traces/entry_points.h"
constexpr auto right = tofrom::entry_point_named("acc_copyin");
constexpr auto wrong = tofrom::entry_point_named("acc_copy_in");
)");
  const std::string errors =
      run({TOFROM_CXX, "-std=c++20", "-fsyntax-only", "-I", TOFROM_SOURCE_DIR, "probe.cpp"}).err;
  EXPECT_THAT(errors, testing::AllOf(HasSubstr("probe.cpp:3"), Not(HasSubstr("probe.cpp:2"))));
}

using Outputs = CommandTest;

TEST_F(Outputs, AreTextWhereTextIsExpected) {
  write_file(folder_ / "calls", "tofrom trace 1\nkernel\n");
  for (const Words& command : {Words{"convert", "calls", "-o"},
                               Words{"import", TOFROM_SOURCE_DIR "/test/samples/info.log", "-o"}}) {
    EXPECT_THAT(run_tofrom(command + Words{"-"}).out, testing::StartsWith("tofrom trace 1"));
    run_tofrom(command + Words{"copy.TXT"});
    EXPECT_THAT(read_file(folder_ / "copy.TXT"), testing::StartsWith("tofrom trace 1"));
    run_tofrom(command + Words{"copy"});
    EXPECT_THAT(read_file(folder_ / "copy"), testing::StartsWith("\x89TOFROM"));
  }
  // Opening this makes a new terminal.
  expect_refusal({"convert", "calls", "--format", "binary", "-o", "/dev/ptmx"}, "to a terminal");
}

TEST_F(Outputs, NeverReplaceOrEnterAnInput) {
  const std::string scenario = "double x[9];\n#pragma omp target map(to: x) map(from: x)\n";
  fs::create_directory(folder_ / "all");
  write_file(folder_ / "all/q.c", scenario);
  write_file(folder_ / "spec.ini", "base = openmp-6.0\n");
  for (const Words& command :
       std::vector<Words>{{"convert", "all/q.c", "-o", "./all/../all/q.c"},
                          {"rerun", "all/q.c", "-o", "all/"},
                          {"reduce", "all/q.c", "--against", "spec.ini", "-o", "spec.ini"},
                          {"diff", "all", "all", "--junit", "all/q.c"}}) {
    expect_refusal(command, "is an input");
  }
  EXPECT_EQ(read_file(folder_ / "all/q.c"), scenario);
}

using Runtimes = CommandTest;

TEST_F(Runtimes, ManualHasThePageThatTheCommandWrites) {
  EXPECT_EQ(run_tofrom({"runtimes", "--markdown"}).out,
            read_file(TOFROM_SOURCE_DIR "/docs/rule-sets.md"));
}

TEST_F(Runtimes, TwoSetsGiveOnlyTheRulesThatDiffer) {
  write_file(folder_ / "mine.ini", "base = gcc-12\nopenacc.argument_table = on\nzero_copy = on\n");
  const Json compared = Json::parse(run_tofrom({"runtimes", "gcc-12", "mine.ini", "--json"}).out);
  ASSERT_EQ(compared["rules"].size(), 1U);
  EXPECT_EQ(compared["rules"][0]["key"], "openacc.argument_table");
  EXPECT_EQ(compared["rules"][0]["values"], Json::array({"false", "true"}));
  EXPECT_EQ(compared["rules"][0]["evidence"], Json::array({"observed", "overridden"}));
  expect_refusal({"runtimes", "gcc-12", "cray"}, "'cray'");
}

}  // namespace
}  // namespace tofrom::command_test
