// Runs GCC programs on the CPU device, with no recorder.
#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <sys/wait.h>

#include <cstdio>
#include <filesystem>
#include <string>

namespace {

namespace fs = std::filesystem;

const fs::path device = TOFROM_CPU_DEVICE;
const fs::path programs = TOFROM_DEVICE_PROGRAMS;
const std::string late = "TOFROM_CPU_DEVICE_ASYNC=late";

std::string quote(const fs::path& path) { return "'" + path.string() + "'"; }

/// Both streams, then the status if it is not 0.
std::string output_of(const std::string& command) {
  // NOLINTNEXTLINE(bugprone-command-processor)
  std::FILE* pipe = popen((command + " 2>&1").c_str(), "r");
  if (pipe == nullptr) return "could not start " + command;
  std::string output;
  for (int next = 0; (next = std::fgetc(pipe)) != EOF;) output += static_cast<char>(next);
  const int status = pclose(pipe);
  return status == 0 ? output : output + "status " + std::to_string(WEXITSTATUS(status));
}

struct Case {
  std::string name;
  std::string program;
  std::string arguments = {};
  std::string settings = {};
  std::string expected = "passed\n";
};

void PrintTo(const Case& test, std::ostream* out) { *out << test.program; }

class CpuDevice : public testing::TestWithParam<Case> {};

TEST_P(CpuDevice, Program) {
  const Case& test = GetParam();
  if (!fs::exists(programs / test.program)) GTEST_SKIP() << "no compiler for " << test.program;
  // The caller's library path comes after, so that it can choose another libgomp.
  EXPECT_EQ(output_of("LD_LIBRARY_PATH=" + quote(device.parent_path()) +
                      "${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH} " + test.settings + " timeout 60 " +
                      quote(programs / test.program) + " " + test.arguments),
            test.expected);
}

const Case cases[] = {
    {"HasSeparateMemory", "kernels", "separate_memory"},
    {"AlignsAndCountsBlocks", "kernels", "allocation", "ACC_DEVICE_TYPE=nvidia"},
    {"KernelLeavesTheCallersTeam", "kernels", "fresh_team", "OMP_TARGET_OFFLOAD=mandatory"},
    {"KernelMayExit", "kernels", "kernel_exits", "", "before\nstatus 7"},

    {"VariablesStartAsInTheFile", "declared", "initial_values"},
    {"LibraryVariablesStartAsInTheFile", "declared", "in_library"},
    {"KernelAndRoutineShareALinkVariable", "declared", "link_clause"},
    {"EachDeviceHasItsOwnVariables", "declared", "two_devices", "TOFROM_CPU_DEVICES=2"},
    {"UpdateReachesARunningKernel", "declared", "update_during_kernel"},
    {"ShutdownResetsVariables", "declared", "shutdown_resets"},
    {"FortranRoutineSeesModuleVariables", "module_variables"},
    {"ServesARealImage", "nvptx_image"},
    {"FindsALocallyLoadedLibgomp", "loader",
     quote(device) + " " + quote(programs / "libdeclared.so")},

    {"AsyncWorkIsDoneAtOnce", "queues", "missing_wait", "", "1 then 1\npassed\n"},
    {"LateWorkShowsAMissingWait", "queues", "missing_wait", late, "0 then 1\npassed\n"},
    {"LateWorkRunsOnlyWhatItDependsOn", "queues", "dependency", late},
    {"LateWorkSeesTheRightScalars", "queues", "scalars", late},
    {"LateWorkKeepsFreedBlocks", "queues", "free_under_work", late},
    {"LateKernelMayExit", "queues", "kernel_exits", late, "before\nstatus 7"},

    {"RejectsABadCount", "kernels", "allocation", "TOFROM_CPU_DEVICES=17",
     "tofrom: CPU device: TOFROM_CPU_DEVICES is '17'; expected a number from 1 to 16\nstatus 1"},
    {"RejectsABadSchedule", "kernels", "allocation", "TOFROM_CPU_DEVICE_ASYNC=soon",
     "tofrom: CPU device: TOFROM_CPU_DEVICE_ASYNC is 'soon'; expected 'immediate' or 'late'\n"
     "status 1"},
};

INSTANTIATE_TEST_SUITE_P(, CpuDevice, testing::ValuesIn(cases),
                         [](const auto& test) { return test.param.name; });

TEST(CpuDeviceLibrary, NeedsOnlyLibcAndExportsOnlyEntryPoints) {
  const std::string needed = output_of(TOFROM_READELF " -d " + quote(device) + " | grep NEEDED");
  EXPECT_THAT(needed, testing::MatchesRegex(R"(([^[]*\[(libc|libdl|libpthread|ld)[-.6][^[]*)+)"));
  EXPECT_THAT(
      output_of(TOFROM_NM " -D --defined-only " + quote(device)),
      testing::MatchesRegex("([0-9a-f]+ T (GOMP_OFFLOAD_[a-z2_]+|tofrom_declared_variables)\n)+"));
}

}  // namespace
