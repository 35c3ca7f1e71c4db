// Every rule is pinned by the real runtime: with another value, some recording fails to verify.
#include "engine/rules.h"

#include <set>

#include "test/support/command_fixture.h"

namespace tofrom::command_test {
namespace {

/// The rules that no operation on the host device shows.
const std::set<std::string_view> unobservable{
    // OMPT does not report the events that order transfers.
    "order_transfers",
    // It matters only where there is no device, and so nothing to compare. It has a test below.
    "offload_mandatory",
};

std::string other_value(bool value) { return value ? "false" : "true"; }
std::string other_value(std::uint64_t value) { return std::to_string(value / 2); }

class ChangedRule : public ProgramTest {
 protected:
  bool disagrees_under(const std::string& rules) {
    const Outcome replayed = run_tofrom({"replay", "run", "--json", "--runtime", rules});
    EXPECT_LE(replayed.status, 1) << replayed.err;
    return replayed.status == 1 || Json::parse(replayed.out)["verified"]["mispredicted"] != 0;
  }
};

TEST_F(ChangedRule, DisagreesWithSomeRecording) {
  const Rules& rules = nearest_rule_set("llvm", 22)->rules;
  std::set<std::string> unrefuted;
  for (const RuleDescription& rule : rule_descriptions()) {
    if (unobservable.contains(rule.key)) continue;
    const std::string key(rule.key);
    const auto changed = [&](auto member) { return other_value(rules.*member); };
    write_file(folder_ / (key + ".ini"), key + " = " + std::visit(changed, rule.member) + '\n');
    unrefuted.insert(key);
  }
  ASSERT_EQ(unrefuted.size() + unobservable.size(), rule_descriptions().size());

  for (const std::string& name : programs_in({"llvm"})) {
    if (unrefuted.empty()) break;
    ASSERT_EQ(record({program(name)}, {"--counts"}).status, 0);
    if (disagrees_under("llvm-22")) continue;
    std::erase_if(unrefuted, [&](const std::string& key) { return disagrees_under(key + ".ini"); });
  }
  EXPECT_THAT(unrefuted, testing::IsEmpty());
}

TEST_F(ChangedRule, MandatoryOffloadAbortsWhereTheProgramWentOn) {
  const Words command{program("directive_loop"), "hit", "10", "20"};
  ASSERT_EQ(record(command, {}, {"OMP_TARGET_OFFLOAD=disabled"}).status, 0);
  write_file(folder_ / "rules.ini", "offload_mandatory = true\n");
  EXPECT_EQ(replay()["abort"], nullptr);
  const Outcome changed = run_tofrom({"replay", "run", "--json", "--runtime", "rules.ini"});
  EXPECT_NE(Json::parse(changed.out)["abort"], nullptr);
}

}  // namespace
}  // namespace tofrom::command_test
