// What is known to differ between runtimes and between compilers.
#include <set>

#include "test/support/command_fixture.h"

namespace tofrom::command_test {
namespace {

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
