// `fuzz`, on the installed runtimes.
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

// Without its guard this case has libgomp raise a declared variable's infinite count.
TEST_F(Fuzz, LeavesOutAPresentGroupWhoseEntryWasCreatedAfterAnItemThatOnlyLooked) {
  fuzz({"--runtime", "gcc-12", "--seed", "1297414316", "--cases", "1"}, 0);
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

}  // namespace
}  // namespace tofrom::command_test
