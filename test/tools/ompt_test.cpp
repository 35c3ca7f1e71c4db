// An OMPT tool is told the same by a replay as by the real runtime.
#include <algorithm>
#include <set>
#include <sstream>

#include "test/support/command_fixture.h"

namespace tofrom::command_test {
namespace {

/// What the tool printed, of the lines that start with one of `starts`.
Words told(const Outcome& outcome, const Words& starts = {""}) {
  Words lines;
  std::istringstream text(outcome.out);
  for (std::string line; std::getline(text, line);) {
    const auto is_start = [&](const std::string& word) {
      return line.starts_with("tool: " + word);
    };
    if (std::ranges::any_of(starts, is_start)) lines.push_back(line.substr(6));
  }
  return lines;
}

Words without_addresses(Words lines) {
  for (std::string& line : lines) line = line.substr(0, line.find(" at "));
  return lines;
}

Words sorted(Words lines) {
  std::ranges::sort(lines);
  return lines;
}

class OmptTool : public ProgramTest {
 protected:
  Outcome record_with_tool(const std::string& name, const std::string& mode,
                           const Words& options = {}) {
    return record({program(name)}, options, {"OMP_TOOL_LIBRARIES=" + tool_, "TOOL_MODE=" + mode});
  }

  Outcome drive(const std::string& mode, const Words& options = {"run"}, int status = 0) {
    Outcome replayed =
        run_tofrom(Words{"replay", "--ompt-tool", tool_} + options, {"TOOL_MODE=" + mode});
    EXPECT_EQ(replayed.status, status) << replayed.err;
    return replayed;
  }

  /// By chance the tool's process may have something of its own at a recorded address.
  static void expect_same(const Words& real, const Outcome& replayed, const Words& seen) {
    ASSERT_GT(real.size(), 10);
    if (replayed.err.empty()) {
      EXPECT_EQ(seen, real);
    } else {
      EXPECT_THAT(replayed.err, HasSubstr("another host address"));
      EXPECT_EQ(without_addresses(seen), without_addresses(real));
    }
  }

  const std::string tool_ = program("scenarios/full_tool.so");
};

TEST_F(OmptTool, SeesWhatItSawInTheRealRun) {
  for (const char* name :
       {"llvm/pointer_attach", "llvm/device_memory", "llvm/associate", "llvm/classic_flang",
        "llvm/declare_target", "llvm/indirect", "llvm/derived_types"}) {
    for (const char* mode : {"emi", "plain"}) {
      SCOPED_TRACE(std::string(name) + ", " + mode);
      const Outcome real = record_with_tool(name, mode);
      const Outcome replayed = drive(mode);
      expect_same(told(real), replayed, told(replayed));
    }
  }
}

TEST_F(OmptTool, SeesTheSameFromTheModelButForAddresses) {
  for (const char* name : {"llvm/pointer_attach", "llvm/device_memory", "llvm/firstprivate"}) {
    SCOPED_TRACE(name);
    const Words real = told(record_with_tool(name, "emi", {"--calls-only"}));
    ASSERT_GT(real.size(), 10);
    EXPECT_EQ(without_addresses(told(drive("emi"))), without_addresses(real));
  }
}

TEST_F(OmptTool, KeepsItsThreadLocalStateWhenKernelsOverlap) {
  const Outcome real = record_with_tool("threads/rendezvous", "emi");
  const Outcome replayed = drive("emi");
  const Words kinds{"target", "submit", "begin", "end"};
  expect_same(sorted(told(real, kinds)), replayed, sorted(told(replayed, kinds)));
}

TEST_F(OmptTool, GetsTheSameOperationsAsRecordsInBuffers) {
  const Words kinds{"target", "submit 1 2", "end"};
  const Outcome real = record_with_tool("llvm/pointer_attach", "emi");
  const Outcome replayed = drive("trace");
  expect_same(told(real, kinds), replayed, told(replayed, kinds));
}

TEST_F(OmptTool, CountsWhatLibgompsPluginWasAskedFor) {
  for (const char* name : {"gcc/acc_async", "gcc/omp_deferred"}) {
    ASSERT_EQ(record_gcc({program(name)}).status, 0);
    const Json totals = replay().at("totals");
    for (const Words& rules : {Words{}, Words{"--runtime", "gcc-12"}}) {
      fs::remove(folder_ / "tool.log");
      // The library is found in the current folder, and its output stays out of the JSON.
      fs::copy(program("scenarios/tool.so"), folder_, fs::copy_options::skip_existing);
      EXPECT_EQ(replay("run", rules + Words{"--ompt-tool", "tool.so"}).at("totals"), totals);
      EXPECT_EQ(totals_in(read_file(folder_ / "tool.log")), totals) << name;
    }
  }
  EXPECT_TRUE(Json::accept(drive("emi", {"run", "--json"}).out));
}

TEST_F(OmptTool, IsToldOfTheHostsEventsThatTheTraceShows) {
  write_file(folder_ / "trace", R"(tofrom trace 1
register devices=1 handle=7
kernel teams=4 trips=100
enter openacc async=1 thread=1
  item a 0x10000000 8 to
wait openacc wait=all
wait openacc wait=all via=acc_async_test_all
unregister handle=7
)");
  EXPECT_THAT(
      told(drive("host", {"trace", "--runtime", "gcc-12"})),
      testing::ElementsAre("never 1 1", "thread 1", "initialize 0", "load 0",
                           "parallel 4, league 1", "work 1 1 100", "work 1 2 0", "thread 1",
                           "task 1", "schedule 7", "schedule 1", "sync 1 1", "sync 1 2", "unload 0",
                           "finalize 0", "thread end", "thread end", "the end"));
}

TEST_F(OmptTool, ReadsEqualBytesOnlyWhereTheHashesWereEqual) {
  std::string trace = "tofrom trace 1\nenter\n  item a 0x10000000 9000 alloc\n";
  for (const char* seen : {"value=100", "value=200", "value=100", "", ""}) {
    trace += "update\n  item a 0x10000000 9000 to\n";
    if (*seen != '\0') trace += std::string("  saw uploaded 0x10000000 9000 ") + seen + '\n';
  }
  write_file(folder_ / "trace", trace);
  const Words hashes = told(drive("data", {"trace"}), {"data"});
  ASSERT_EQ(hashes.size(), 5);
  EXPECT_EQ(hashes[0], hashes[2]);
  EXPECT_EQ(std::set(hashes.begin(), hashes.end()).size(), 4);
}

TEST_F(OmptTool, FindsSourceLinesByItsCodeAddresses) {
  ASSERT_EQ(record({program("scenarios/sample")}).status, 0);
  const std::string line = std::to_string(line_of("scenarios/sample", "ENTER"));
  EXPECT_THAT(drive("lines").out, testing::ContainsRegex("main at [^\n]*sample.c:" + line + "\n"));
}

TEST_F(OmptTool, RunsAnewForEachProcess) {
  write_file(folder_ / "trace", "tofrom trace 1\nprocess\nkernel\nend\nprocess\nkernel device=1\n");
  EXPECT_THAT(
      told(drive("emi", {"trace"}), {"initialize", "the end"}),
      testing::ElementsAre("initialize 0", "the end", "initialize 0", "initialize 1", "the end"));
}

// As under LLVM 22.
TEST_F(OmptTool, ThatDetachesItselfSeesItsThreadEndFirst) {
  write_file(folder_ / "trace", "tofrom trace 1\nkernel\nkernel\n");
  EXPECT_THAT(told(drive("leave", {"trace"}), {"target", "th"}),
              testing::ElementsAre("target 1 1 on 0, depth 1", "target 1 2 on 0, depth 0",
                                   "thread end", "the end"));
}

TEST_F(OmptTool, FailureIsNamed) {
  std::string trace = "tofrom trace 1\n";
  for (int i = 0; i < 3000; ++i) trace += "kernel\n  item a 0x10000000 8 to\n";
  write_file(folder_ / "trace", trace);
  expect_refusal({"replay", "trace", "--ompt-tool", "absent.so"}, "absent.so");
  expect_refusal({"replay", "trace", "--ompt-tool", "libm.so.6"}, "no ompt_start_tool");
  EXPECT_THAT(drive("decline", {"trace"}, 2).err, HasSubstr("declined"));
  EXPECT_THAT(drive("crash", {"trace"}, 2).err, HasSubstr("killed by signal 6"));
}

}  // namespace
}  // namespace tofrom::command_test
