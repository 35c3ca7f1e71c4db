// `record --contents`: what it sees, and that it changes nothing.
#include <regex.h>
#include <xxhash.h>

#include <bit>
#include <sstream>

#include "test/support/command_fixture.h"

namespace tofrom::command_test {
namespace {

using testing::ContainsRegex;

bool has_line(const std::string& text, const std::string& pattern) {
  regex_t compiled;
  EXPECT_EQ(regcomp(&compiled, pattern.c_str(), REG_EXTENDED | REG_NEWLINE | REG_NOSUB), 0);
  const bool found = regexec(&compiled, text.c_str(), 0, nullptr, 0) == 0;
  regfree(&compiled);
  return found;
}

class Contents : public ProgramTestWith<std::string> {
 protected:
  Outcome watch(const Words& command, const Words& options = {}, const Words& settings = {}) {
    return record_gcc(command, Words{"--contents"} + options, settings);
  }

  std::string trace_text() { return run_tofrom({"convert", "run", "-o", "-"}).out; }

  /// The program prints what it has done, after the means that it takes to see that.
  void expect_what_it_did(bool is_cpu, const Words& settings = {}) {
    constexpr int aborted = 134;
    const Outcome outcome = watch({program(GetParam())}, {}, settings);
    EXPECT_EQ(outcome.status, aborted) << outcome.err;
    const std::string text = trace_text();
    const bool has_watchpoints = is_cpu && text.find("contents=accesses") != std::string::npos;
    std::istringstream lines(outcome.out);
    int count = 0;
    for (std::string means, line; lines >> means && std::getline(lines, line); ++count) {
      if (means == "watchpoint" ? !has_watchpoints : means == "guard" && !is_cpu) continue;
      EXPECT_TRUE(has_line(text, line)) << line;
    }
    EXPECT_GE(count, 25);
    expect_lossless_conversion(verify());
  }
};

/// The inverse of XXH3 for 8 bytes: the input with its halves swapped, XORed with what the seed
/// gives.
std::uint64_t unmixed(std::uint64_t hash) {
  constexpr std::uint64_t inverse_of_multiplier = 0x02ab'9c72'0d10'24ad;
  hash = (hash ^ hash >> 28 ^ hash >> 56) * inverse_of_multiplier;
  hash = (hash ^ ((hash >> 35) + 8)) * inverse_of_multiplier;
  for (int turn = 1; turn < 64; ++turn) hash ^= std::rotl(hash, 49) ^ std::rotl(hash, 24);
  return hash;
}

using ContentsOfScalars = Contents;

TEST_F(ContentsOfScalars, CannotBeWorkedOutFromTheirHashes) {
  constexpr std::uint64_t secret = 123456789012345;
  const auto difference = [](std::uint64_t a, std::uint64_t b) {
    return std::rotl(unmixed(a) ^ unmixed(b), 32);
  };
  const auto seeded = [](std::uint64_t value) { return XXH3_64bits_withSeed(&value, 8, 42); };
  ASSERT_EQ(difference(seeded(0), seeded(secret)), secret);

  ASSERT_EQ(record({program("llvm/two_scalars")}, {"--contents"}).status, 0);
  std::vector<std::uint64_t> hashes;
  std::istringstream text(trace_text());
  for (std::string line; std::getline(text, line);) {
    if (has_line(line, "saw uploaded"))
      hashes.push_back(std::stoull(line.substr(line.find("value=") + 6), nullptr, 0));
  }
  ASSERT_EQ(hashes.size(), 2);
  EXPECT_NE(difference(hashes[0], hashes[1]), secret);
}

using ContentsOfFaults = Contents;

TEST_P(ContentsOfFaults, AreSeenAndSurviveAnAbort) { expect_what_it_did(true); }

TEST_P(ContentsOfFaults, AreSeenThroughTheRuntimeAlone) {
  expect_what_it_did(false, {"TOFROM_CONTENTS_AS_ON_GPU=1"});
}

TEST_P(ContentsOfFaults, CanBeLimitedByVariableAndTime) {
  std::string wanted;
  std::string other;
  std::istringstream(watch({program(GetParam()), "limits"},
                           {"--contents-of", "x,WANTED", "--contents-until", "0.99"})
                         .out) >>
      wanted >> other;
  const std::string text = trace_text();
  // The run sleeps for a second between its kernels, and a slow start may hide the first too.
  if (text.find("saw uploaded") != std::string::npos) {
    EXPECT_THAT(text, HasSubstr("saw uploaded " + wanted));
  }
  EXPECT_THAT(text, Not(ContainsRegex("saw (uploaded|device-wrote) " + other)));
  EXPECT_THAT(text, Not(HasSubstr("saw device-wrote " + wanted + " 120")));
  EXPECT_THAT(text, HasSubstr("saw unwatched 0x0 0"));
  verify();
}

TEST_P(ContentsOfFaults, NameThatWasNeverMappedIsPointedOut) {
  EXPECT_THAT(
      record_gcc({program(GetParam()), "limits"}, {"--contents", "--contents-of", "WANTED,wnated"})
          .err,
      HasSubstr("nothing named wnated was mapped"));
}

TEST_P(ContentsOfFaults, CanStartLate) {
  std::string wanted;
  std::string other;
  std::istringstream(
      watch({program(GetParam()), "limits"}, {"--contents-of", "wanted", "--contents-from", "0.5"})
          .out) >>
      wanted >> other;
  const std::string text = trace_text();
  EXPECT_THAT(text, HasSubstr("saw device-wrote " + wanted + " 120 kernel"));
  EXPECT_THAT(text, HasSubstr("saw unwatched " + other));
  EXPECT_THAT(text, Not(HasSubstr("saw device-wrote " + other)));
}

INSTANTIATE_TEST_SUITE_P(Both, ContentsOfFaults,
                         testing::Values("scenarios/evidence", "scenarios/gcc_evidence"),
                         test_name_of);

using ContentsOfHarmless = Contents;

TEST_P(ContentsOfHarmless, ChangeNothingAndShowNoFault) {
  const Outcome outcome = watch({program(GetParam())});
  EXPECT_EQ(outcome.status, 0) << outcome.err;
  EXPECT_THAT(outcome.out, HasSubstr("threads and forks: right"));
  EXPECT_THAT(outcome.out, Not(HasSubstr("WRONG")));
  const std::string text = trace_text();
  EXPECT_TRUE(has_line(text, "saw device-newer .* removal"));
  EXPECT_FALSE(has_line(text,
                        "saw (host-freed|host-read "
                        ".*count|unset-down|poison|pointer|over|frame|.*-in-flight|kernel-)"));
  verify();
}

INSTANTIATE_TEST_SUITE_P(All, ContentsOfHarmless,
                         testing::Values("scenarios/harmless", "scenarios/gcc_harmless",
                                         "scenarios/gcc_harmless_with_asan"),
                         test_name_of);

using ContentsOfAnyProgram = Contents;

// These check their own results.
TEST_P(ContentsOfAnyProgram, LeaveItRightAndVerified) {
  const Outcome outcome = watch({program(GetParam())});
  EXPECT_EQ(outcome.status, 0) << outcome.err;
  verify();
}

INSTANTIATE_TEST_SUITE_P(Gcc, ContentsOfAnyProgram, testing::ValuesIn(programs_in({"gcc"})),
                         test_name_of);
INSTANTIATE_TEST_SUITE_P(Llvm, ContentsOfAnyProgram, testing::ValuesIn(programs_in({"llvm"})),
                         test_name_of);

using ContentsOptions = CommandTest;

TEST_F(ContentsOptions, ThatCannotWorkAreRefused) {
  const auto refuse = [&](const Words& options, const std::string& cause) {
    expect_refusal(Words{"record", "-o", "run"} + options + Words{"--", "true"}, cause);
  };
  refuse({"--contents", "--calls-only"}, "excludes");
  refuse({"--contents-of", "a"}, "requires --contents");
  refuse({"--contents", "--contents-from", "2", "--contents-until", "1"}, "must be later");
}

}  // namespace
}  // namespace tofrom::command_test
