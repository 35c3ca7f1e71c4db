#include "replay/rule_choice.h"

#include "test/support/unit_traces.h"
#include "traces/gomp_abi.h"

namespace tofrom::unit {
namespace {

using testing::AllOf;
using testing::HasSubstr;

Process recorded(const std::string& runtime, std::map<std::string, std::string> environment = {}) {
  Process process;
  process.runtime = runtime;
  process.environment = std::move(environment);
  return process;
}

Rules rules_with(const std::string& variable, const std::string& value) {
  return RuleChoice("").choose(recorded("llvm-22", {{variable, value}})).rules;
}

Rules rules_from(std::string_view ini, const Process& process = {}) {
  return RuleChoice(ScratchFile(ini).path()).choose(process).rules;
}

TEST(RuleChoice, UnknownReleaseGetsTheNearestSetAndANote) {
  EXPECT_EQ(RuleChoice("").choose(recorded("llvm-22")).note, "");
  const ChosenRules chosen = RuleChoice("").choose(recorded("llvm-99"));
  EXPECT_EQ(chosen.name, "llvm-22");
  EXPECT_THAT(chosen.note, AllOf(HasSubstr("llvm-99"), HasSubstr("llvm-22")));
}

TEST(RuleChoice, RecorderCanTellEachGccReleaseThatHasRules) {
  int newest = 0;
  for (const RuleSet& set : rule_sets()) {
    if (set.family != "gcc" || !set.is_release()) continue;
    EXPECT_THAT(gomp::novelties, testing::Contains(testing::Pair(testing::_, set.version)));
    newest = std::max(newest, set.version);
  }
  EXPECT_EQ(gomp::release_of([](const char* /*symbol*/) { return true; }), newest);
}

TEST(RuleChoice, VersionsMayBeGivenInFullOrLeftOut) {
  const auto name_for = [](const char* request) { return RuleChoice(request).choose({}).name; };
  EXPECT_EQ(name_for("gcc-12.2.0"), "gcc-12");
  EXPECT_EQ(name_for("rocm-6.2"), "llvm-19");
  EXPECT_EQ(name_for("gcc"), "gcc-16");
  EXPECT_EQ(name_for("gcc-2019"), "gcc-2019");
  EXPECT_EQ(name_for("OpenMP-5.1"), "openmp-5.2");
  EXPECT_EQ(name_for("openmp-6"), "openmp-6.0");
}

TEST(RuleChoice, RequestBeatsTheRecordedRuntime) {
  EXPECT_EQ(RuleChoice("LLVM-22").choose(recorded("other-1")).name, "llvm-22");
}

TEST(RuleChoice, UnknownFamilyIsAnErrorThatListsTheSets) {
  EXPECT_THAT(error_of([] { return RuleChoice("other-1"); }),
              AllOf(HasSubstr("other-1"), HasSubstr("llvm-22")));
}

TEST(RuleChoice, RecordedEnvironmentSetsTheRuntimesSwitches) {
  EXPECT_TRUE(rules_with("LIBOMPTARGET_TREAT_ATTACH_AUTO_AS_ALWAYS", "Yes").attach_always);
  EXPECT_FALSE(rules_with("LIBOMPTARGET_MAP_FORCE_ATOMIC", "OFF").order_transfers);
  EXPECT_TRUE(rules_with("LIBOMPTARGET_MAP_FORCE_ATOMIC", "2").order_transfers);
  EXPECT_EQ(rules_with("LIBOMPTARGET_MEMORY_MANAGER_THRESHOLD", "0").pooled_bytes, 0U);
  EXPECT_TRUE(rules_with("OMP_TARGET_OFFLOAD", "MANDATORY").offload_mandatory);
}

TEST(RuleChoice, OldLibomptargetTakesOnlyFalseForOff) {
  const auto orders = [](const char* word) {
    const Process process = recorded("llvm-15", {{"LIBOMPTARGET_MAP_FORCE_ATOMIC", word}});
    return RuleChoice("").choose(process).rules.order_transfers;
  };
  EXPECT_FALSE(orders("FALSE"));
  EXPECT_TRUE(orders("False"));
  EXPECT_TRUE(orders("0"));
}

TEST(RuleChoice, FileOverridesItsKeysAloneAndBeatsTheEnvironment) {
  Rules expected = nearest_rule_set("llvm", 22)->rules;
  expected.zero_copy = true;
  expected.pooled_bytes = 256;
  const Process process = recorded("llvm-22", {{"LIBOMPTARGET_MEMORY_MANAGER_THRESHOLD", "0"}});
  for (const std::string_view ini : {
           "base = llvm-22\nzero_copy = true\npooled_bytes = 256\n",
           "\xef\xbb\xbfZero_Copy=ON\r\n\r\n# An APU.\r\n\tpooled_bytes\t= 0x100 # bytes",
       }) {
    SCOPED_TRACE(ini);
    EXPECT_EQ(rules_from(ini, process), expected);
  }
}

TEST(RuleChoice, SemicolonStartsACommentAsInOtherIniFiles) {
  EXPECT_TRUE(rules_from("; An APU.\nzero_copy = true\n").zero_copy);
}

TEST(RuleChoice, BadSettingIsReportedWithItsKey) {
  const auto error_in = [](std::string_view ini) { return error_of([&] { rules_from(ini); }); };
  EXPECT_THAT(error_in("zero_cpy = true\n"), HasSubstr("zero_cpy"));
  EXPECT_THAT(error_in("zero_copy = maybe\n"), AllOf(HasSubstr("zero_copy"), HasSubstr("maybe")));
  EXPECT_THAT(error_in("pooled_bytes = -1\n"), HasSubstr("pooled_bytes"));
  EXPECT_THAT(error_in("zero_copy = on\nzero_copy = off\n"), HasSubstr("zero_copy"));
}

TEST(RuleChoice, StrategyIsAWordAndMayBeForOneModel) {
  Rules expected = nearest_rule_set("gcc", 12)->rules;
  expected.openacc.partial_exit = Partial::ignore;
  EXPECT_EQ(rules_from("openacc.partial_exit = ignore\n", recorded("gcc-12")), expected);
  EXPECT_EQ(rules_from("base = gcc-12\n[openacc]\npartial_exit = Ignore\n"), expected);
  EXPECT_THAT(error_of([] { rules_from("blocks = large\n"); }), HasSubstr("per_construct"));
}

}  // namespace
}  // namespace tofrom::unit
