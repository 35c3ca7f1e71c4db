// What is known to differ between runtimes and between compilers.
#include <algorithm>
#include <set>

#include "test/support/command_fixture.h"

namespace tofrom::command_test {
namespace {

/// A scenario of test/programs/differences, whose first line says what the real runtimes do.
struct Known {
  const char* name;
  const char* rules;
  const char* against;
  const char* severity;
  /// A key of the rules, or `lowering` where the compilers differ.
  const char* cause;
  Words options{};
};

std::string name_of_known(const testing::TestParamInfo<Known>& row) { return row.param.name; }

struct KnownDifference : CommandTest, testing::WithParamInterface<Known> {};

TEST_P(KnownDifference, DiffNamesTheLineAndTheRule) {
  const Known& known = GetParam();
  const std::string scenario =
      std::string(TOFROM_SOURCE_DIR "/test/programs/differences/") + known.name + ".txt";
  const std::string text = read_file(scenario);
  const auto line = 1 + std::ranges::count(text.substr(0, text.find("HERE")), '\n');

  const Outcome outcome = run_tofrom(
      Words{"diff", scenario, "--runtime", known.rules, "--against", known.against, "--json"} +
      known.options);
  ASSERT_THAT(outcome.status, testing::AnyOf(0, 1)) << outcome.err;
  const Json result = Json::parse(outcome.out);
  Words causes;
  for (const Json& difference : result.at("differences")) {
    if (difference.at("line") != line || difference.at("severity") != known.severity) continue;
    causes = causes + difference.at("rules").get<Words>() + Words{difference.at("cause")};
  }
  EXPECT_THAT(causes, testing::Contains(known.cause)) << result.dump(2);
  EXPECT_EQ(outcome.status, 1);
}

const std::vector<Known> between_llvm_releases = {
    {"pointer_lowering", "llvm-19", "llvm-22", "result", "lowering"},
    {"attach_item", "llvm-22", "llvm-19", "result", "knows_attach", {"--same-calls"}},
    {"upload_over_pointer", "llvm-19", "llvm-22", "result", "upload_spares_attached"},
    {"padded_structure", "llvm-16", "llvm-19", "result", "padding_widens_host"},
    {"structure_alignment", "llvm-16", "llvm-19", "cost", "struct_alignment"},
    {"pointers_sent_again", "llvm-16", "llvm-19", "cost", "shadows_follow_item"},
    {"attachment_outlives_entry", "llvm-16", "llvm-19", "result", "shadows_outlive_entry"},
    {"update_both_ways", "llvm-16", "llvm-19", "result", "update_downloads_first"},
    {"empty_section_at_base", "llvm-14", "llvm-15", "result", "empty_section_matches_base"},
    {"empty_section_after_entry",
     "llvm-19",
     "llvm-22",
     "result",
     "empty_section_matches_earlier",
     {"--same-calls"}},
    {"delete_member", "llvm-14", "llvm-15", "cost", "delete_resets_uncounted"},
    {"last_decrement", "llvm-14", "llvm-15", "abort", "last_decrement_waits"},
    {"absent_device_pointer", "llvm-19", "llvm-22", "result", "absent_address_is_host"},
    {"empty_copy", "llvm-16", "llvm-19", "cost", "maps_copy_empty"},
    {"packed_firstprivate", "llvm-16", "llvm-19", "cost", "packing_adds_remainder"},
    {"strided_update", "llvm-19", "llvm-22", "result", "lowering"},
};
INSTANTIATE_TEST_SUITE_P(LlvmReleases, KnownDifference, testing::ValuesIn(between_llvm_releases),
                         name_of_known);

const std::vector<Known> between_gcc_releases = {
    {"argument_table", "gcc-12", "gcc-14", "cost", "openacc.argument_table"},
    {"absent_empty_section", "gcc-12", "gcc-14", "result", "absent_pointer_is_host"},
    {"absent_no_create", "gcc-12", "gcc-14", "result", "absent_pointer_is_host"},
    {"attach_null", "gcc-12", "gcc-14", "abort", "null_attach_aborts"},
    {"null_is_present", "gcc-14", "gcc-16", "result", "openmp.null_is_present"},
    {"unordered_members", "gcc-12", "gcc-14", "abort", "unordered_members"},
    {"always_present", "gcc-12", "gcc-14", "abort", "always_present_is_unknown"},
    {"unmap_associated", "gcc-12", "gcc-14", "abort", "unmap_needs_own_mapping"},
    {"iterator", "gcc-14", "gcc-16", "cost", "knows_iterators"},
    {"virtual_count", "gcc-2019", "gcc-12", "result", "openacc.counting"},
};
INSTANTIATE_TEST_SUITE_P(GccReleases, KnownDifference, testing::ValuesIn(between_gcc_releases),
                         name_of_known);

const std::vector<Known> between_llvm_and_gcc = {
    {"shared_block", "llvm-22", "gcc-12", "cost", "blocks"},
    {"update_by_word", "llvm-22", "gcc-12", "cost", "openmp.copies_by_word"},
    {"extension", "llvm-22", "gcc-12", "state", "error_exit_status"},
    {"partial_update", "llvm-22", "gcc-12", "abort", "openmp.partial_update"},
    {"partial_exit", "llvm-22", "gcc-12", "result", "openmp.partial_exit"},
    {"unmapped_pointer", "llvm-22", "gcc-12", "result", "absent_pointer_is_host"},
    {"absent_device_pointer", "llvm-22", "gcc-12", "abort", "absent_address_is_host"},
    {"null_is_present", "llvm-22", "gcc-12", "result", "openmp.null_is_present"},
    {"member_between", "llvm-22", "gcc-12", "result", "blocks"},
    {"member_between_mapped", "llvm-22", "gcc-12", "abort", "blocks"},
    {"later_member", "llvm-22", "gcc-12", "abort", "blocks"},
    {"two_sections", "llvm-22", "gcc-12", "state", "openmp.counting"},
    {"release_and_delete", "llvm-22", "gcc-12", "cost", "openmp.counting"},
    {"attach_when_present", "llvm-22", "gcc-12", "result", "attachment"},
    {"changed_pointer", "llvm-22", "gcc-12", "result", "attachment"},
    {"detach", "llvm-22", "gcc-12", "cost", "attachment"},
    {"never_attached", "llvm-22", "gcc-12", "abort", "attachment"},
    {"null_section", "llvm-22", "gcc-12", "abort", "null_attach_aborts"},
    {"host_pointer_by_update", "llvm-22", "gcc-12", "result", "openmp.copies_by_word"},
    {"host_pointer_by_always", "llvm-22", "gcc-12", "result", "attachment"},
    {"host_pointer_by_region", "llvm-22", "gcc-12", "result", "attachment"},
    {"failed_association", "llvm-22", "gcc-12", "result", "refusal_errno"},
};
INSTANTIATE_TEST_SUITE_P(LlvmAndGcc, KnownDifference, testing::ValuesIn(between_llvm_and_gcc),
                         name_of_known);

struct TwiceBuilt {
  const char* name;
  /// The one move that only one of the two compilers makes, for a reason that no trace shows.
  std::set<std::string> unforeseen{};
};

/// Such as "field to_device", for whole variables.
std::set<std::string> moves_in(const Json& replayed) {
  std::set<std::string> moves;
  for (const Json& row : replayed.at("lines")) {
    if (!row.at("variable").is_string()) continue;
    std::string variable = row.at("variable");
    if (variable.starts_with("this->")) variable.erase(0, 6);
    // Labels, and a block's arguments and padding, are the compiler's own.
    if (variable.starts_with('(') || variable.find('#') != std::string::npos) continue;
    variable = variable.substr(0, variable.find_first_of("[(.%-"));
    for (const char* direction : {"to_device", "from_device"}) {
      if (row.at("totals").at(direction).at("count") != 0) moves.insert(variable + " " + direction);
    }
  }
  return moves;
}

std::set<std::string> in_only_one(std::set<std::string> some, const std::set<std::string>& others) {
  for (const std::string& other : others) {
    if (some.erase(other) == 0) some.insert(other);
  }
  return some;
}

using OtherCompiler = ProgramTestWith<TwiceBuilt>;

TEST_P(OtherCompiler, MovesWhatTheTranslationForetells) {
  const TwiceBuilt& built = GetParam();
  ASSERT_EQ(record({program(built.name)}).status, 0);
  const Json by_llvm = verify();
  const Json for_gcc = replay("run", {"--runtime", "gcc-12", "--translate"});
  ASSERT_EQ(record_gcc({program(std::string("by_gcc/") + built.name)}).status, 0);
  const Json by_gcc = verify();
  const Json for_llvm = replay("run", {"--runtime", "llvm-22", "--translate"});

  EXPECT_FALSE(moves_in(by_gcc).empty());
  EXPECT_EQ(in_only_one(moves_in(for_gcc), moves_in(by_gcc)), built.unforeseen);
  if (!built.unforeseen.empty()) {
    EXPECT_FALSE(for_gcc.at("untranslated").empty());
    return;
  }
  EXPECT_EQ(moves_in(for_llvm), moves_in(by_llvm));
  for (const char* key : {"allocs", "frees", "from_device"}) {
    EXPECT_EQ(for_gcc.at("totals").at(key), by_gcc.at("totals").at(key)) << key;
  }
  EXPECT_EQ(for_gcc.at("totals").at("to_device").at("count"),
            by_gcc.at("totals").at("to_device").at("count"));
}

INSTANTIATE_TEST_SUITE_P(
    , OtherCompiler,
    testing::Values(TwiceBuilt{"cases/adjacent_pieces_fixed"},
                    TwiceBuilt{"cases/dead_stack_entry_fixed"},
                    TwiceBuilt{"cases/descriptor_each_launch"},
                    TwiceBuilt{"cases/freed_while_mapped_fixed"},
                    // A double, which Clang passes by value.
                    TwiceBuilt{"cases/refcount_hides_copy_back_fixed", {"factor to_device"}},
                    TwiceBuilt{"cases/swap_leaves_attachment_fixed"}, TwiceBuilt{"llvm/arrays"},
                    // An assumed-shape argument, for which only Flang uploads a descriptor.
                    TwiceBuilt{"llvm/descriptors", {"values to_device"}},
                    TwiceBuilt{"llvm/nowait_chains"}, TwiceBuilt{"llvm/pointer_attach"},
                    TwiceBuilt{"llvm/recreate_large_pointee"}, TwiceBuilt{"llvm/refcounts"}),
    [](const auto& row) { return test_name_of({row.param.name, row.index}); });

}  // namespace
}  // namespace tofrom::command_test
