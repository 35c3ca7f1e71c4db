// The man page and the completions, as their own programs read them.
#include "test/support/command_fixture.h"

namespace tofrom::command_test {
namespace {

class Manual : public CommandTest {
 protected:
  /// What `reader` prints, with the form in the file `manual`.
  std::string read_by(const std::string& form, const Words& reader) {
    write_file(folder_ / "manual", run_tofrom({"manual", form}).out);
    const Outcome outcome = run(reader, {"HOME=" + folder_.string()});
    EXPECT_EQ(outcome.err, "");
    return outcome.out;
  }

  bool lacks(const std::string& reader) {
    return std::getenv("CI") == nullptr && run({"sh", "-c", "command -v " + reader}).status != 0;
  }

  std::string by_bash(const Words& typed) {
    const std::string script = R"(. ./manual; COMP_WORDS=(tofrom "$@"); COMP_CWORD=$#
      _tofrom tofrom "${COMP_WORDS[-1]}" "${COMP_WORDS[-2]}"; echo -n "${COMPREPLY[*]}")";
    return read_by("bash", Words{"bash", "-c", script, "bash"} + typed);
  }
};

TEST_F(Manual, PageHasEachOptionAndNoWarning) {
  if (lacks("groff")) GTEST_SKIP() << "groff is not installed";
  const std::string page = read_by("man", {"groff", "-man", "-ww", "-Tascii", "-P-cbou", "manual"});
  for (const char* part :
       {"tofrom convert", "-o, --output TRACE (required)", "--format text|binary"})
    EXPECT_THAT(page, HasSubstr(part));
}

TEST_F(Manual, BashCompletesCommandsOptionsValuesAndFiles) {
  write_file(folder_ / "my run", "");
  EXPECT_EQ(by_bash({"repl"}), "replay");
  EXPECT_EQ(by_bash({"replay", "run", "--omp"}), "--ompt-tool");
  EXPECT_EQ(by_bash({"replay", "--runtime", "llvm-2"}), "llvm-22");
  EXPECT_EQ(by_bash({"convert", "--format", "=", "b"}), "binary");
  EXPECT_EQ(by_bash({"replay", "my"}), "my run");
  EXPECT_EQ(by_bash({"replay", "--top", "my"}), "");
  EXPECT_EQ(by_bash({"record", "--", "./app", "--cou"}), "");
}

TEST_F(Manual, FishCompletesOptionsAndValues) {
  if (lacks("fish")) GTEST_SKIP() << "fish is not installed";
  const std::string script =
      "source manual; complete -C 'tofrom replay --omp'; complete -C 'tofrom convert --format b'";
  EXPECT_THAT(read_by("fish", {"fish", "--no-config", "-c", script}),
              testing::MatchesRegex("--ompt-tool\t[^\n]*\nbinary\t[^\n]*\n"));
}

// zsh completes only in a terminal, so this stands in for the function that it would call.
TEST_F(Manual, ZshIsGivenEachCommandsOptions) {
  if (lacks("zsh")) GTEST_SKIP() << "zsh is not installed";
  const std::string script =
      "_arguments() { print -rl -- $@ }; words=(tofrom convert ''); CURRENT=3; . ./manual";
  EXPECT_THAT(read_by("zsh", {"zsh", "-fc", script}),
              testing::ContainsRegex("\n--format=\\[[^\n]*compadd -- text binary"));
}

}  // namespace
}  // namespace tofrom::command_test
