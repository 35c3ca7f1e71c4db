// Real programs, recorded on the real runtime and verified.
#include <csignal>

#include "test/support/command_fixture.h"

namespace tofrom::command_test {
namespace {

class Program : public ProgramTestWith<std::string> {
 protected:
  /// Its attachments hang on the addresses that malloc returns.
  static bool may_mispredict() { return GetParam() == "llvm/recreate_large_pointee"; }

  void record_unchanged(const Outcome& alone, const Words& options, const Words& settings = {}) {
    const Outcome recorded = record({program(GetParam())}, options, settings);
    EXPECT_EQ(recorded.status, alone.status) << recorded.err;
    // This one prints what it reads beyond a device block.
    if (GetParam() == "cases/adjacent_pieces") return;
    EXPECT_EQ(recorded.out, alone.out);
  }

  Json verify_predictions() {
    Json replayed = verify();
    EXPECT_EQ(replayed["complete"], true);
    if (!may_mispredict()) {
      EXPECT_EQ(replayed["verified"]["mispredicted"], 0);
    }
    return replayed;
  }
};

TEST_P(Program, VerifiesInEveryMode) {
  const Outcome alone = run({program(GetParam())});
  const bool has_error = GetParam().starts_with("cases/") && !GetParam().ends_with("_fixed");
  ASSERT_LE(alone.status, has_error ? 1 : 0) << alone.err;

  record_unchanged(alone, {});
  const Json by_default = verify_predictions();

  record_unchanged(alone, {"--calls-only"});
  const Json calls_only = replay();
  EXPECT_EQ(calls_only.at("verified"), nullptr);
  EXPECT_EQ(calls_only.at("totals"), by_default.at("totals"));

  record_unchanged(alone, {"--counts"}, {"OMP_TOOL_LIBRARIES=" + program("scenarios/tool.so")});
  const Json with_counts = verify_predictions();
  Json seen = totals_in(read_file(folder_ / "tool.log"));
  if (may_mispredict() && with_counts.at("verified").at("mispredicted") != 0) {
    seen["to_device"] = with_counts.at("totals").at("to_device");
  }
  EXPECT_EQ(with_counts.at("totals"), seen);
  expect_lossless_conversion(with_counts);
}

INSTANTIATE_TEST_SUITE_P(Llvm, Program, testing::ValuesIn(programs_in({"llvm"})), test_name_of);
INSTANTIATE_TEST_SUITE_P(Cases, Program, testing::ValuesIn(programs_in({"cases"})), test_name_of);

using Threaded = ProgramTestWith<std::string>;

TEST_P(Threaded, VerifiesOnEveryRun) {
  for (int i = 0; i < 20 && !HasFailure(); ++i) {
    const Outcome recorded =
        record({program(GetParam())}, i % 4 == 3 ? Words{"--counts"} : Words{});
    ASSERT_EQ(recorded.status, 0) << recorded.err;
    EXPECT_EQ(verify()["complete"], true);
  }
}

INSTANTIATE_TEST_SUITE_P(Threads, Threaded, testing::ValuesIn(programs_in({"threads"})),
                         test_name_of);
INSTANTIATE_TEST_SUITE_P(Llvm, Threaded, testing::Values("llvm/tasks_threads_devices"),
                         test_name_of);

using Aborting = ProgramTestWith<std::string>;

TEST_P(Aborting, LeavesTheFatalCall) {
  for (const Words& options : {Words{}, Words{"--counts"}, Words{"--calls-only"}}) {
    EXPECT_EQ(record({program(GetParam())}, options).status, 128 + SIGABRT);
    Json replayed = options == Words{"--calls-only"} ? replay() : verify();
    EXPECT_EQ(replayed["complete"], false);
    EXPECT_EQ(replayed["abort"]["line"], line_of(GetParam(), "HERE"));
    EXPECT_EQ(replayed["abort"]["event"], replayed["events"]);
  }
}

INSTANTIATE_TEST_SUITE_P(Aborts, Aborting, testing::ValuesIn(programs_in({"aborts"})),
                         test_name_of);

using DirectiveLoop = ProgramTestWith<std::string>;

TEST_P(DirectiveLoop, VerifiesAcrossManyChunks) {
  ASSERT_EQ(record({program("directive_loop"), GetParam(), "3000", "100000"}).status, 0);
  Json replayed = verify();
  EXPECT_GT(replayed["calls"], 100000);
  EXPECT_EQ(replayed["verified"]["mispredicted"], 0);
}

INSTANTIATE_TEST_SUITE_P(Cells, DirectiveLoop,
                         testing::Values("hit", "create", "attach", "update", "kernel"),
                         test_name_of);

class Environment : public ProgramTest {
 protected:
  Json verify_with(const std::string& name, const Words& settings) {
    const Outcome recorded = record({program(name)}, {"--counts"}, settings);
    EXPECT_EQ(recorded.status, 0) << recorded.err;
    return verify();
  }
};

TEST_F(Environment, AttachAlways) {
  const std::string name = "llvm/attach_auto";
  Json usual = verify_with(name, {});
  Json always = verify_with(name, {"LIBOMPTARGET_TREAT_ATTACH_AUTO_AS_ALWAYS=1"});
  EXPECT_GT(always["totals"]["to_device"]["count"], usual["totals"]["to_device"]["count"]);
}

TEST_F(Environment, WithoutThePool) {
  for (const char* name : {"llvm/recreate_small_pointee", "llvm/recreate_largest_pooled"})
    EXPECT_GT(verify_with(name, {"LIBOMPTARGET_MEMORY_MANAGER_THRESHOLD=0"})["conditional"], 0);
}

TEST_F(Environment, WithoutHiddenHelpers) {
  for (const char* name :
       {"llvm/nowait_chains", "llvm/routines_async", "llvm/tasks_threads_devices"})
    verify_with(name, {"LIBOMP_USE_HIDDEN_HELPER_TASK=0"});
}

TEST_F(Environment, WithoutOrderedTransfers) {
  verify_with("llvm/pointer_attach", {"LIBOMPTARGET_MAP_FORCE_ATOMIC=0"});
}

TEST_F(Environment, DefaultDevice) {
  verify_with("scenarios/sample", {"OMP_DEFAULT_DEVICE=2"});
  const std::string listing = run_tofrom({"replay", "run", "--events"}).out;
  EXPECT_THAT(listing, HasSubstr("on device 2"));
  EXPECT_THAT(listing, Not(HasSubstr("on device 0")));
}

TEST_F(Environment, OffloadDisabledMovesNothing) {
  const Words command{program("directive_loop"), "kernel", "10", "20"};
  ASSERT_EQ(record(command, {}, {"OMP_TARGET_OFFLOAD=disabled"}).status, 0);
  Json replayed = replay();
  EXPECT_GT(replayed["calls"], 0);
  EXPECT_EQ(replayed["totals"], totals_in(""));
  EXPECT_EQ(replayed["abort"], nullptr);
  EXPECT_THAT(replayed["notes"].dump(), HasSubstr("offloading is disabled"));
}

TEST_F(Environment, ToolsDisabledLeavesTheCalls) {
  Json usual = verify_with("scenarios/sample", {});
  const Outcome recorded = record({program("scenarios/sample")}, {}, {"OMP_TOOL=disabled"});
  EXPECT_EQ(recorded.status, 0);
  EXPECT_THAT(recorded.err, HasSubstr("OMP_TOOL=disabled"));
  Json replayed = replay();
  EXPECT_EQ(replayed["verified"], nullptr);
  EXPECT_EQ(replayed["totals"], usual["totals"]);
}

}  // namespace
}  // namespace tofrom::command_test
