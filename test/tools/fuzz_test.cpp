// `fuzz` and `reduce`, on the installed runtimes.
#include <fmt/core.h>

#include "test/support/command_fixture.h"

namespace tofrom::command_test {
namespace {

using testing::IsSupersetOf;

class Fuzz : public ProgramTest {
 protected:
  Json fuzz(const Words& options, int status) {
    const Outcome outcome = run_tofrom(Words{"fuzz", "--json"} + options);
    EXPECT_EQ(outcome.status, status) << outcome.out << outcome.err;
    return Json::parse(outcome.out);
  }

  void expect_agreement(const std::string& runtime, const Words& reached_at_least) {
    const Json result = fuzz({"--runtime", runtime, "--seed", "0", "--cases", "64"}, 0);
    EXPECT_GT(result["compared"]["operations"], 1000);
    EXPECT_GT(result["compared"]["answers"], 500);
    EXPECT_GT(result["compared"]["pointers"], 100);
    EXPECT_GT(result["aborts"], 5);
    Words reached;
    for (const Json& rule : result["rules"]) {
      if (rule["reached"] == true) reached.push_back(rule["key"]);
    }
    EXPECT_THAT(reached, IsSupersetOf(reached_at_least));
    EXPECT_FALSE(fs::exists(folder_ / "fuzz-failures"));
  }
};

TEST_F(Fuzz, AgreesWithLibomptarget) {
  expect_agreement("llvm-22", {"mapper_head_is_counted", "zero_copy", "knows_attach"});
}

TEST_F(Fuzz, AgreesWithLibgomp) {
  expect_agreement("gcc-12", {"merged_upload_bytes", "openacc.grouping", "openmp.argument_table"});
}

TEST_F(Fuzz, SavesAWrongRuleReducedWithItsCommand) {
  write_file(folder_ / "wrong.ini", "base = llvm-22\nmapper_head_is_counted = true\n");
  const Json result = fuzz({"--runtime", "wrong.ini", "--seed", "0", "-n", "4", "-o", "kept"}, 1);
  const Json& failure = result["failures"].at(0);
  EXPECT_THAT(read_file(folder_ / failure["file"]),
              HasSubstr(failure["command"].get<std::string>()));

  EXPECT_LE(replay(failure["file"])["events"], 4);
  EXPECT_EQ(run_tofrom({"replay", failure["file"], "--runtime", "wrong.ini"}).status, 1);
  const Json again =
      fuzz({"--runtime", "wrong.ini", "--seed", failure["seed"].dump(), "-n", "1"}, 1);
  EXPECT_EQ(again["failures"].at(0)["call"], failure["call"]);
}

TEST_F(Fuzz, RefusesWhatItCannotCompare) {
  EXPECT_EQ(run_tofrom({"fuzz", "--library", "nowhere.so"}).status, 3);
  expect_refusal({"fuzz", "--all", "--runtime", "llvm-22"}, "excludes");
  expect_refusal({"fuzz", "--runtime", "llvm-22", "--cases", "0"}, "--cases");
  const Json llvm = fuzz({"--cases", "1", "--seed", "1"}, 0);
  expect_refusal({"fuzz", "--library", llvm["library"], "--runtime", "gcc-12"}, "not meant for");
}

class AllReleases : public Fuzz, public testing::WithParamInterface<const char*> {};

TEST_P(AllReleases, ReachEveryRuleThatCanMatterForOne) {
  const Json survey = fuzz({"--all", "--coverage", "--seed", GetParam(), "--cases", "256"}, 0);
  // test/run does not unpack libgomp 16, and the others seldom or never show what it brought.
  const Words of_gcc_16{"knows_iterators", "present_defers_to_descriptor"};
  const bool lacks_gcc_16 = survey["missing"] == Json::array({"gcc-16"});
  if (!survey["missing"].empty() && !lacks_gcc_16 && getenv("CI") == nullptr)
    GTEST_SKIP() << "tools/unpack-runtimes has not been run";
  Words unreached;
  Words of_no_release;
  for (const Json& rule : survey["rules"]) {
    if (rule["reached_by"].empty())
      (rule["releases"].empty() ? of_no_release : unreached).push_back(rule["key"]);
  }
  EXPECT_THAT(unreached, testing::IsSubsetOf(lacks_gcc_16 ? of_gcc_16 : Words{}));
  EXPECT_THAT(of_no_release,
              testing::UnorderedElementsAre(
                  "knows_zero", "openmp.partial_is_undefined", "openacc.partial_is_undefined",
                  "openmp.descriptor_pointers_count", "openacc.deletion"));
}

INSTANTIATE_TEST_SUITE_P(Unpacked, AllReleases, testing::Values("0"));

class Fuzzed : public CommandTest {
 protected:
  const fs::path cases_ = TOFROM_SOURCE_DIR "/test/programs/fuzzed";
  const fs::path crash_ = cases_ / "unset_argument.txt";
};

// Each is a reduced case with what the real runtime did, too rare for the short runs to meet.
TEST_F(Fuzzed, RareCasesHaveNoMismatch) {
  int cases = 0;
  for (const auto& file : fs::directory_iterator(cases_)) {
    if (file.path().filename().string().starts_with("unset_")) continue;
    const Json replayed = replay(file.path());
    EXPECT_EQ(replayed["abort"].is_null(), replayed["complete"]) << file.path();
    ++cases;
  }
  EXPECT_GT(cases, 0);
}

// libgomp crashed in the last call, on what the first kernel's list had left in the heap.
TEST_F(Fuzzed, TheModelSaysWhereTheRuntimeReadsWhatItNeverSet) {
  const std::string listing = run_tofrom({"replay", "--events", crash_}).out;
  const std::size_t warning = listing.find("without setting it, and can crash");
  ASSERT_NE(warning, std::string::npos) << listing;
  EXPECT_GT(warning, listing.find("start of target"));
}

class Reduce : public ProgramTest {
 protected:
  /// `calls`, spread evenly among thousands that have no difference.
  void plant(const Words& calls, const std::string& runtime = "llvm-22") {
    constexpr std::size_t rounds = 1000;
    std::string text = fmt::format("tofrom trace 1\nprocess runtime={}\n", runtime);
    for (std::size_t i = 0; i < rounds; ++i) {
      if (i % 100 == 50 && i / 100 < calls.size()) text += calls[i / 100] + '\n';
      const std::string item = fmt::format("item v{} {} 64", i % 37, 0x10000 + i % 37 * 64);
      text += fmt::format(
          "enter at=app.c:101\n{0} to\nupdate at=app.c:102\n{0} from\nexit at=app.c:103\n{0} "
          "from\n",
          item);
    }
    write_file(folder_ / "large.txt", text);
  }

  Json reduce(const Words& options) {
    const Outcome outcome =
        run_tofrom(Words{"reduce", "large.txt", "-o", "small.txt", "--json"} + options);
    EXPECT_EQ(outcome.status, 0) << outcome.err;
    return Json::parse(outcome.out);
  }

  // libomptarget 22 copies nothing to a range that holds an attached pointer; 16 does.
  const Words upload_over_pointer{
      "enter at=app.c:1\nitem s 0x900000 48 to",
      "enter at=app.c:2\nitem s.p 0x910000 80 to pointer-and-object base=0x900008 pointer=0x910000",
      "enter at=app.c:3\nitem v0 0x10000 64 to\nitem s 0x900000 48 to always"};
};

TEST_F(Reduce, KeepsOnlyTheCallsThatADifferenceNeeds) {
  plant(upload_over_pointer);
  const Json result = reduce({"--against", "llvm-16", "--same-calls"});
  EXPECT_EQ(result["events"], 3);
  EXPECT_EQ(result["line"], 3);
  EXPECT_EQ(result["variable"], "s");
  EXPECT_THAT(read_file(folder_ / "small.txt"), Not(HasSubstr("v0")));
  const Outcome diff = run_tofrom({"diff", "small.txt", "--against", "llvm-16", "--same-calls"});
  EXPECT_EQ(diff.status, 1);
  EXPECT_THAT(diff.out, HasSubstr("upload_spares_attached"));
}

TEST_F(Reduce, KeepsTheDifferenceThatIsAskedFor) {
  plant(upload_over_pointer + Words{"enter at=app.c:4\nitem t 0x920000 8 to",
                                    "update at=app.c:5\nitem t 0x920000 16 to"});
  write_file(folder_ / "other.ini",
             "upload_spares_attached = false\n[openmp]\npartial_update = abort\n");
  EXPECT_EQ(reduce({"--against", "other.ini"})["line"], 5);
  EXPECT_EQ(reduce({"--against", "other.ini", "--variable", "s"})["line"], 3);
  expect_refusal({"reduce", "large.txt", "-o", "none.txt", "--against", "other.ini", "--line", "9"},
                 "agree at line 9");
  EXPECT_FALSE(fs::exists(folder_ / "none.txt"));
}

// Without its target the pointer would still be written under llvm-19, but with null.
TEST_F(Reduce, DoesNotTurnAnAttachmentIntoANullPointer) {
  plant({"enter at=app.c:1\nitem w 0x900000 48 to", "enter at=app.c:2\nitem a 0x910000 80 to",
         "enter at=app.c:3\nitem w.p[0:10] 0x910000 80 to\n"
         "item w.p[0:10] 0x910000 8 attach base=0x900008 pointer=0x910000"});
  EXPECT_THAT(reduce({"--against", "llvm-19"})["message"].get<std::string>(),
              HasSubstr("is attached under llvm-19"));
}

TEST_F(Reduce, KeepsAMismatchWithTheRealRuntimeAndWritesItInC) {
  plant(upload_over_pointer);
  EXPECT_EQ(reduce({"--runtime", "llvm-16", "--emit-c", "small.c"})["line"], 3);
  EXPECT_EQ(replay("small.txt")["calls"], 3);
  EXPECT_EQ(run_tofrom({"replay", "small.txt", "--runtime", "llvm-16"}).status, 1);
  EXPECT_THAT(read_file(folder_ / "small.c"), HasSubstr("__tgt_target_data_begin"));
  expect_refusal({"reduce", "large.txt", "-o", "small.txt"}, "the model agrees");
}

TEST_F(Reduce, KeepsAnAbortThatTheModelMisses) {
  plant({"enter at=app.c:1\nitem t 0x920000 8 to", "update at=app.c:2\nitem t 0x920000 16 to"},
        "gcc-12");
  write_file(folder_ / "lenient.ini", "[openmp]\npartial_update = ignore\n");
  const Json result = reduce({"--runtime", "lenient.ini"});
  EXPECT_EQ(result["line"], 2);
  EXPECT_THAT(result["message"].get<std::string>(), HasSubstr("stopped by the runtime"));
}

TEST_F(Reduce, NeverReplacesItsInput) {
  plant({});
  expect_refusal({"reduce", "large.txt", "-o", "./large.txt", "--against", "llvm-16"},
                 "is an input");
}

}  // namespace
}  // namespace tofrom::command_test
