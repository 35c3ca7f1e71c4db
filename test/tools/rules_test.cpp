// Every rule is pinned by the real runtime: with another value, some recording fails to verify.
#include "engine/rules.h"

#include <set>

#include "test/support/command_fixture.h"

namespace tofrom::command_test {
namespace {

using Keys = std::set<std::string_view>;

/// The settings that differ from `rules` in one value.
Words changes_to(const Rules& rules, const RuleDescription& rule) {
  const std::string key = std::string(rule.key) + " = ";
  const std::uint64_t value = rule.get(rules);
  if (rule.words.empty()) return {key + std::to_string(value != 0 ? value / 2 : 4096)};
  Words changes;
  for (std::size_t other = 0; other < rule.words.size(); ++other) {
    if (other != value) changes.push_back(key + std::string(rule.words[other]));
  }
  return changes;
}

class ChangedRule : public ProgramTest {
 protected:
  void change_all_but(const Rules& rules, const Keys& unobservable) {
    for (const RuleDescription& rule : rule_descriptions()) {
      for (const std::string& change : changes_to(rules, rule)) {
        if (!unobservable.contains(rule.key) && !unobservable.contains(change))
          unrefuted_.insert(change);
      }
    }
  }

  /// Tries each change that is left on the last recording.
  void refute() {
    const Verdict usual = verdict_under("");
    if (usual == Verdict::differs) return;
    std::erase_if(unrefuted_,
                  [&](const std::string& change) { return verdict_under(change) != usual; });
  }

  std::set<std::string> unrefuted_;

 private:
  enum class Verdict : std::uint8_t { goes_on, aborts, differs };

  Verdict verdict_under(const std::string& change) {
    write_file(folder_ / "rules.ini", change + '\n');
    const Outcome outcome = run_tofrom({"replay", "run", "--json", "--runtime", "rules.ini"});
    EXPECT_LE(outcome.status, 1) << change << '\n' << outcome.err;
    if (outcome.status != 0) return Verdict::differs;
    Json replayed = Json::parse(outcome.out);
    if (replayed["verified"]["mispredicted"] != 0) return Verdict::differs;
    return replayed["abort"].is_null() ? Verdict::goes_on : Verdict::aborts;
  }
};

TEST_F(ChangedRule, DisagreesWithLibomptarget) {
  const Keys unobservable{
      // OMPT does not report the events that order transfers.
      "order_transfers",
      // It matters only where there is no device, and so nothing to compare. It has a test below.
      "offload_mandatory",
      // These are parts of libgomp's strategies.
      "members_leak_block", "merged_gap_bytes", "merged_upload_bytes", "null_attach_aborts",
      "openmp.absent_pointer_aborts", "openmp.argument_table", "openmp.descriptor_pointers_count",
      "openmp.grouping", "openmp.members_share_count",
      // Clang declares a `link` variable's pointer, which no program maps.
      "link_has_placeholder",
      // No program here leaves data mapped when its last image goes, and then loads another.
      "unload_removes_variables"};
  change_all_but(nearest_rule_set("llvm", 22)->rules, unobservable);
  // It has no OpenACC calls.
  std::erase_if(unrefuted_, [](const auto& change) { return change.starts_with("openacc."); });

  // The first refutes many changes at once.
  record({program("random_calls"), "1", "500"}, {"--counts"});
  refute();
  const Words aborts{"aborts/bad_device_directive", "aborts/partly_present_at_update"};
  for (const std::string& name : aborts + programs_in({"llvm"})) {
    if (unrefuted_.empty()) break;
    record({program(name)}, {"--counts"});
    refute();
  }
  EXPECT_THAT(unrefuted_, testing::IsEmpty());
}

TEST_F(ChangedRule, DisagreesWithLibgomp) {
  const Keys unobservable{
      // These are parts of libomptarget's strategies.
      "attach_always", "delete_resets_uncounted", "packed_firstprivate_bytes", "pooled_bytes",
      "sole_reference_is_new", "struct_alignment", "upload_spares_attached", "zero_copy",
      // These are about things that GCC's calls do not have: an array's base, mappers, the call
      // that
      // states requirements, an image's environment, and OpenMP's `present`.
      "empty_section_matches_base", "mapper_head_is_counted", "requires_call_is_obeyed",
      "device_environment_bytes", "openmp.partial_present_update",
      // A plugin hears of no events that order transfers.
      "order_transfers",
      // An OpenMP construct changes a count at most once anyway.
      "openmp.descriptor_pointers_count",
      // libgomp holds the device's lock for a whole `exit data`, so each call is the last user.
      "openmp.removal = by_last_user"};
  change_all_but(nearest_rule_set("gcc", 12)->rules, unobservable);

  std::vector<Words> commands;
  for (const char* model : {"mixed", "openmp", "openacc"})
    commands.push_back({program("gcc_random_calls"), model, "2", "1000"});
  for (const char* error :
       {"null_attach", "holder_absent", "partial_exit", "partial_update", "use_device_absent"})
    commands.push_back({program("scenarios/gcc_errors"), error});
  for (const std::string& name : programs_in({"gcc"})) commands.push_back({program(name)});
  for (const Words& command : commands) {
    if (unrefuted_.empty()) break;
    record_gcc(command);
    refute();
  }
  EXPECT_THAT(unrefuted_, testing::IsEmpty());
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
