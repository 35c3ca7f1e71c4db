#include "replay/device/device_replay.h"

#include "test/support/faulty_device.h"
#include "test/support/unit_traces.h"

namespace tofrom::unit {
namespace {

using Fault = FaultyDevice::Fault;
using testing::HasSubstr;

constexpr Change every_tuning = Change::pool | Change::pin | Change::batch | Change::overlap;

/// The replay of a scenario on a device.
struct OnDevice {
  OnDevice(const std::string& scenario, const char* rules, FaultyDevice&& device = FaultyDevice(),
           const DeviceOptions& options = {})
      : file(scenario),
        trace(file.path()),
        result(replay_on_device(trace, RuleChoice(rules), device, options)) {}

  std::uint32_t line(SiteId site) const { return trace.symbols()[site].line; }
  devices::Contents contents() const { return result.contents.value_or(devices::Contents()); }

  ScratchFile file;
  TraceReader trace;
  DeviceResult result;
};

// Each copy's bytes are read before anything replaces them: 4 go up, 1 is a pointer, 3 come back.
const std::string attached_rows = R"(struct { long n; double* cells; } grid;
double wide[20000]; grid.cells = malloc(800);
#pragma omp target enter data map(to: grid, wide)
#pragma omp target enter data map(to: grid.cells[0:100])
#pragma omp target map(grid);
#pragma omp target update from(wide[0:100])
#pragma omp target update to(wide[0:100])
#pragma omp target map(grid);
#pragma omp target exit data map(from: grid.cells[0:100], wide)
#pragma omp target;
)";

TEST(DeviceReplay, TheFaithfulPathMakesTheRuntimesCopies) {
  const OnDevice run(attached_rows, "llvm-22");
  EXPECT_EQ(run.contents().wrong_bytes, 0);
  EXPECT_EQ(run.contents().followed_pointers, 1);
  EXPECT_EQ(run.result.calls.copies, 8);
  EXPECT_EQ(run.result.calls.launches, 3);
  EXPECT_THAT(run.result.assumptions, testing::IsEmpty());
}

TEST(DeviceReplay, EveryDroppedLateOrMisplacedCopyFails) {
  for (const Fault fault : {Fault::dropped, Fault::late, Fault::misplaced}) {
    for (const Change tuning : {Change::none, every_tuning}) {
      // The tuned path is meant to be late with the copy back that nothing reads.
      if (fault == Fault::late && tuning != Change::none) continue;
      // The checked run comes first. Its 8 copies are among the first 14 chances.
      for (int victim = 0; victim < 14; ++victim) {
        if (fault == Fault::late && victim >= 8) break;
        const OnDevice run(attached_rows, "llvm-22", FaultyDevice(fault, victim),
                           {.changes = tuning});
        EXPECT_TRUE(run.result.has_wrong_bytes())
            << "fault " << static_cast<int>(fault) << ", copy " << victim << ", tuning "
            << +bits(tuning);
      }
    }
  }
  const OnDevice late(attached_rows, "llvm-22", FaultyDevice(Fault::late),
                      {.changes = every_tuning});
  EXPECT_TRUE(late.result.has_wrong_bytes());
}

TEST(DeviceReplay, WrongBytesAreCountedAndPlaced) {
  const OnDevice run("char a[100];\ntarget enter data map(to: a)\ntarget map(a);\n", "llvm-22",
                     FaultyDevice(Fault::dropped));
  const devices::WrongBytes first = run.contents().first_wrong.value_or(devices::WrongBytes());
  EXPECT_EQ(run.line(first.moment.site), 3);
  EXPECT_EQ(run.trace.symbols()[first.name].text, "a");
  // The kernel and the end each see them, but for one that may be right by chance.
  EXPECT_THAT(run.contents().wrong_bytes, testing::AllOf(testing::Ge(196), testing::Le(200)));
}

TEST(DeviceReplay, QueuesAreStreamsThatWaitForEvents) {
  const std::string queues = R"(double a[1000];
acc enter data copyin(a) async(1)
acc parallel present(a) async(2) wait(1);
acc wait(2)
acc exit data copyout(a)
)";
  const OnDevice run(queues, "gcc-14");
  EXPECT_EQ(run.contents().wrong_bytes, 0);
  EXPECT_EQ(run.result.calls.events, 1);
  EXPECT_TRUE(OnDevice(queues, "gcc-14", FaultyDevice(Fault::no_events)).result.has_wrong_bytes());
}

std::string round_trips(int times, int bytes) {
  return fmt::format("char a[{}];\nfor (int i = 0; i < {}; i++) {{\ntarget map(tofrom: a);\n}}\n",
                     bytes, times);
}

TEST(DeviceReplay, EachRuntimeKeepsItsHabits) {
  // libomptarget's MemoryManager keeps small blocks, and a call ends with one synchronisation.
  const devices::Calls llvm = OnDevice(round_trips(10, 64), "llvm-22").result.calls;
  EXPECT_EQ(llvm.allocations, 1);
  EXPECT_EQ(llvm.waits, 10);
  // libgomp's plugin allocates for each construct, and its copies and launches are synchronous.
  const devices::Calls gcc = OnDevice(round_trips(10, 64), "gcc-12").result.calls;
  EXPECT_EQ(gcc.allocations, 10);
  EXPECT_EQ(gcc.waits, 30);
}

TEST(DeviceReplay, SmallRoundTripsNeedNoCopyAndNoWait) {
  const OnDevice run(round_trips(100, 64), "gcc-12", FaultyDevice(), {.changes = every_tuning});
  EXPECT_EQ(run.contents().wrong_bytes, 0);
  const devices::Calls& calls = run.result.calls;
  EXPECT_EQ(calls.allocations, 1);
  EXPECT_EQ(calls.copies, 0);
  EXPECT_EQ(calls.launches, 201);
  EXPECT_EQ(calls.waits, 1);
  ASSERT_EQ(run.result.assumptions.size(), 1);
  const Assumption& assumed = run.result.assumptions[0];
  EXPECT_EQ(std::tuple(assumed.from->line, assumed.until->line, assumed.copies),
            std::tuple(3, 3, 99));
}

TEST(DeviceReplay, LargeRoundTripsArePinnedOnceAndPipelined) {
  const OnDevice run(round_trips(2, 5 << 20), "gcc-12", FaultyDevice(), {.changes = every_tuning});
  EXPECT_EQ(run.contents().wrong_bytes, 0);
  EXPECT_EQ(run.result.calls.pins, 2) << "the array, and the buffer for the table of arguments";
  EXPECT_EQ(run.result.calls.copies, 8);
  const DeviceOptions pins{.changes = Change::pin};
  EXPECT_EQ(OnDevice(round_trips(1, 100'000), "gcc-12", FaultyDevice(), pins).result.calls.pins, 0);
}

TEST(DeviceReplay, AFailureNamesItsEventAndLeavesNothingHeld) {
  const ScratchFile file(round_trips(3, 400'000));
  TraceReader trace(file.path());
  for (const Fault fault : {Fault::failed_call, Fault::out_of_memory}) {
    for (const Change tuning : {Change::none, every_tuning}) {
      for (int victim = 1; victim < (fault == Fault::failed_call ? 12 : 3); ++victim) {
        FaultyDevice device(fault, victim);
        const auto run = [&] {
          replay_on_device(trace, RuleChoice("gcc-12"), device, {.changes = tuning});
        };
        EXPECT_THAT(run, testing::ThrowsMessage<Unavailable>(testing::AllOf(
                             HasSubstr(":3: event "),
                             HasSubstr(fault == Fault::failed_call ? "failed" : "out of memory"))));
        EXPECT_TRUE(device.held.empty() && device.pinned.empty());
      }
    }
  }
}

TEST(DeviceReplay, ATraceTooLargeForTheHostIsRefusedUntouched) {
  const ScratchFile file("char* p = malloc(1L << 40);\ntarget map(p[0:1L << 40]);\n");
  TraceReader trace(file.path());
  FaultyDevice device(Fault::failed_call);
  EXPECT_THAT([&] { replay_on_device(trace, RuleChoice(""), device, {}); },
              testing::ThrowsMessage<Error>(HasSubstr("TiB of the host's memory")));
  EXPECT_FALSE(device.has_struck());
}

TEST(DeviceReplay, ACopyPastItsBlockTouchesNoOtherMemory) {
  const OnDevice run(
      "char a[9000]; char* d = omp_target_alloc(16, 0);\n"
      "omp_target_memcpy(d, a, 9000, 0, 0, 0, omp_get_initial_device());\n",
      "llvm-22");
  EXPECT_EQ(run.contents().wrong_bytes, 0);
  EXPECT_THAT(*run.result.notes.begin(),
              HasSubstr("1 copy names device memory that is in no block"));
}

}  // namespace
}  // namespace tofrom::unit
