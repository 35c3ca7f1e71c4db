// `whatif`. What a change would move is judged by the real runtime, on the program so changed.
#include <absl/strings/str_cat.h>
#include <absl/strings/str_replace.h>
#include <sched.h>

#include "test/support/command_fixture.h"

namespace tofrom::command_test {
namespace {

double bytes_moved(const Json& totals, const char* way) { return totals.at(way).at("bytes"); }

template <class Base>
class Predicting : public Base {
 protected:
  Json whatif(const std::string& trace, const Words& options = {}) {
    const Outcome outcome = this->run_tofrom(Words{"whatif", trace, "--json"} + options);
    EXPECT_EQ(outcome.status, 0) << outcome.err;
    return Json::parse(outcome.out);
  }
  Json scenario(const std::string& trace, const std::string& changes, const Words& options = {}) {
    return whatif(trace, Words{"--apply", changes} + options).at("scenarios").at(0);
  }
  double seconds(const std::string& trace, const Words& options = {}) {
    return whatif(trace, options).at("baseline").at("seconds");
  }
};

class WasteCase : public Predicting<ProgramTestWith<std::string>> {};

TEST_P(WasteCase, BestScenarioMovesWhatTheFixedProgramDoes) {
  record_gcc({program(GetParam() + "_fixed")});
  const Json fixed = verify().at("totals");
  record_gcc({program(GetParam())});
  // So that the ranking does not hang on how busy this machine was.
  const Json study = whatif("run", {"--set", "kernel_speed=1e6", "--set", "host_speed=1e6"});
  EXPECT_EQ(study.at("baseline").at("totals"), replay().at("totals"));
  const Json& best = study.at("scenarios").at(0);
  for (const char* way : {"to_device", "from_device"})
    EXPECT_EQ(best.at("totals").at(way), fixed.at(way)) << best.at("name");
  EXPECT_LT(best.at("seconds"), study.at("baseline").at("seconds"));
  EXPECT_EQ(best.at("edits").at(0).at("line"),
            GetParam().ends_with("element") ? 18 : line_of(GetParam(), "HERE"));
}

INSTANTIATE_TEST_SUITE_P(Cases, WasteCase,
                         testing::Values("cases/mapper_per_element", "cases/descriptor_each_launch",
                                         "gcc_cases/copyin_in_loop"),
                         test_name_of);

class Loops : public Predicting<ProgramTestWith<std::string>> {};

TEST_P(Loops, ChangedMoveWhatTheEditedProgramDoes) {
  for (const std::string name : {"round_trips", "scratch", "deep", "small_arrays", "idle_updates",
                                 "interior", "private_copy"}) {
    SCOPED_TRACE(name);
    const Outcome edited = record_gcc({program(GetParam()), name, "fixed"});
    const Json fixed = replay().at("totals");
    ASSERT_EQ(record_gcc({program(GetParam()), name}, {"--contents"}).out, edited.out);
    const std::string change = name == "idle_updates" ? "trim" : "hoist";
    const Json predicted = scenario("run", change).at("totals");
    // libgomp's merged uploads have gaps, and a place for each argument.
    for (const char* way : {"to_device", "from_device"})
      EXPECT_NEAR(bytes_moved(predicted, way), bytes_moved(fixed, way), 100) << way;
    const Json real = replay("run", {"--device", "host", "--apply", change + ",pool,batch"});
    EXPECT_EQ(real.at("contents").at("wrong_bytes"), 0);
    EXPECT_THAT(real.at("notes").dump(), Not(HasSubstr("spare block")));
  }
}

TEST_P(Loops, ArePredictedAlikeOnOneCoreAndOnAll) {
  record_gcc({program(GetParam()), "deep"}, {"--contents"});
  const Outcome alone = run(
      {"taskset", "-c", std::to_string(sched_getcpu()), TOFROM_COMMAND, "whatif", "run", "--json"});
  EXPECT_EQ(Json::parse(alone.out), whatif("run"));
}

TEST_P(Loops, AssumeNoWriteOnlyWithoutContentsAndSaySo) {
  const int line = line_of("scenarios/loops", "ROUND TRIP");
  for (const bool has_contents : {false, true}) {
    record_gcc({program(GetParam()), "round_trips"}, has_contents ? Words{"--contents"} : Words{});
    const Json assumed = scenario("run", "hoist").at("assumptions").at(0);
    EXPECT_EQ(assumed.at("variable"), "a");
    EXPECT_EQ(std::pair(assumed.at("line"), assumed.at("until").at("line")),
              std::pair(Json(line), Json(line)));
    EXPECT_EQ(assumed.at("host_may_read"), false);
    EXPECT_EQ(assumed.at("host_may_write"), has_contents);
  }
}

INSTANTIATE_TEST_SUITE_P(Both, Loops, testing::Values("scenarios/loops", "scenarios/gcc_loops"),
                         test_name_of);

class Whatif : public Predicting<CommandTest> {
 protected:
  void SetUp() override {
    CommandTest::SetUp();
    write_file(folder_ / "q.c", R"(double a[1000000], b[2000000];
for (int i = 0; i < 20; ++i) {
#pragma omp target map(to: a);
#pragma omp target map(tofrom: b);
}
)");
  }

  /// The time of the scenario as libgomp would run it.
  double seconds_of(const std::string& source) {
    write_file(folder_ / "w.c", source);
    return seconds("w.c", {"--runtime", "gcc-12", "--apply", "pool"});
  }
};

// These are the workloads of test/benchmarks/workloads.c, as libgomp 12 ran them on that card.
TEST_F(Whatif, TheDefaultMachinePredictsRealRunsOnAnH100) {
  const auto round_trips = [](const std::string& times, const std::string& length) {
    return "int* v; v = malloc(4 * " + length + ");\nfor (int i = 0; i < " + times +
           "; ++i) {\n#pragma omp target map(tofrom: v[0:" + length + "]);\n}\n";
  };
  EXPECT_NEAR(seconds_of(round_trips("20", "16777216")), 0.281, 0.15 * 0.281);
  EXPECT_NEAR(seconds_of(round_trips("5000", "16")), 0.139, 0.25 * 0.139);
  EXPECT_NEAR(seconds_of(R"(struct { long n; int* v; } rows[10000];
#pragma omp target enter data map(to: rows)
for (int i = 0; i < 10000; ++i) {
  rows[i].v = malloc(256);
#pragma omp target enter data map(to: rows[i].v[0:64])
}
for (int i = 0; i < 10000; ++i) {
#pragma omp target exit data map(from: rows[i].v[0:64])
}
)"),
              0.298, 0.15 * 0.298);
}

TEST_F(Whatif, RanksEachChangeAndSaysWhatItAssumes) {
  const Json study = whatif("q.c");
  Words names;
  double previous = 0;
  for (const Json& each : study.at("scenarios")) {
    names.push_back(each.at("name"));
    EXPECT_GE(each.at("seconds").get<double>(), std::exchange(previous, each.at("seconds")));
    EXPECT_FALSE(each.at("assumes").empty());
  }
  EXPECT_THAT(names, testing::UnorderedElementsAre("hoist", "trim", "flatten", "pool", "pin",
                                                   "batch", "overlap", "unified"));
  EXPECT_LT(std::ranges::find(names, "hoist"), std::ranges::find(names, "pin"));
  EXPECT_EQ(study.at("machine").at("error"), nullptr);
  const std::string text = run_tofrom({"whatif", "q.c"}).out;
  EXPECT_THAT(text, testing::ContainsRegex("read or write +b +q.c:4 +line 4"));
  EXPECT_THAT(text, HasSubstr("no error has been measured for h100-pcie5"));
}

TEST_F(Whatif, AChangeCanBeForOneVariableOrLine) {
  for (const std::string only : {"a", "q.c:3"}) {
    const Json totals = scenario("q.c", "hoist", {"--only", only}).at("totals");
    EXPECT_EQ(totals.at("to_device").at("count"), 1 + 20);
    EXPECT_EQ(totals.at("from_device").at("count"), 20);
    const Json listed = scenario("q.c", "pool,pin,overlap", {"--only", only}).at("edits");
    EXPECT_EQ(listed.size(), 3);
    for (const Json& edit : listed) EXPECT_EQ(edit.at("variable"), "a");
  }
  expect_refusal({"whatif", "q.c", "--only", "c"}, "maps no variable 'c'");
}

TEST_F(Whatif, AVariableThatReachesNoDeviceIsNotCalledUnknown) {
  write_file(folder_ / "lost.txt",
             "tofrom trace 1\nprocess runtime=llvm-22\nenter device=-7\n item a 0x1000 8 to\n");
  expect_refusal({"explain", "lost.txt", "a"}, "calls list 'a', but none reaches a device");
}

TEST_F(Whatif, HoistKeepsWhatAnotherDeviceReadsAndSaysWhatItPutsOff) {
  write_file(folder_ / "two.c", R"(double a[100], b[100];
#pragma omp target map(from: b) device(0);
for (int i = 0; i < 5; ++i) {
#pragma omp target map(from: a) map(to: b) device(0);
#pragma omp target map(to: a) device(1);
}
)");
  const Json hoisted = scenario("two.c", "hoist");
  EXPECT_EQ(hoisted.at("totals").at("from_device").at("count"), 1 + 5);
  EXPECT_EQ(hoisted.at("totals").at("to_device").at("count"), 5);
  const auto is_late = [](const Json& each) {
    return each.at("line") == 2 && each.at("host_may_read") == false;
  };
  EXPECT_TRUE(std::ranges::any_of(hoisted.at("assumptions").get<std::vector<Json>>(), is_late));
}

TEST_F(Whatif, NamesAnAbort) {
  write_file(folder_ / "p.c", "double a[9];\n#pragma omp target map(present, to: a);\n");
  EXPECT_THAT(run_tofrom({"whatif", "p.c"}).out, HasSubstr("p.c:2: llvm-22 aborts here"));
}

TEST_F(Whatif, ACapOnMemoryNamesTheLineThatRunsOut) {
  const Json study = whatif("q.c", {"--memory", "20MiB"});
  EXPECT_EQ(study.at("baseline").at("peak_bytes"), 16'000'000);
  EXPECT_EQ(study.at("baseline").at("out_of_memory"), nullptr);
  const Json& last = study.at("scenarios").back();
  EXPECT_THAT(last.at("name"), testing::AnyOf("hoist", "unified"));
  EXPECT_EQ(last.at("peak_bytes"), 24'000'000);
  EXPECT_EQ(last.at("out_of_memory").at("line"), 4);
  EXPECT_THAT(run_tofrom({"whatif", "q.c", "--memory", "10M"}).out,
              HasSubstr("q.c:4: as recorded, a device of 10.0 MiB runs out of memory here, for b"));
}

TEST_F(Whatif, SharedMemoryMovesNothingAndOnlyInAPrediction) {
  const Json totals = scenario("q.c", "unified", {"--machine", "apu"}).at("totals");
  EXPECT_EQ(bytes_moved(totals, "to_device") + bytes_moved(totals, "from_device"), 0);
  EXPECT_EQ(totals.at("allocs"), 0);
  expect_refusal({"replay", "q.c", "--device", "host", "--apply", "unified"},
                 "can only be predicted");
}

// Each copy takes 1 ms, each kernel 4 and the host 2 before it; nothing else takes any time.
TEST_F(Whatif, WorkWaitsForItsHostStreamAndEngine) {
  std::string ini =
      "[calls]\nlaunch_and_wait=0\n[machine]\ncopy_engines = "
      "2\n[llvm]\ncall=0\nitem=0\nentry=0\ncopy=0\nlaunch=0\n";
  for (const char* way : {"to", "from"}) {
    for (const char* kind : {"pageable", "pinned", "packed"})
      ini += std::string("[") + way + "_device_" + kind + "]\n1 = 0\n4M = 1000\n";
  }
  for (const char* free : {"within_device", "alloc_and_free", "pin_and_unpin",
                           "alloc_and_free_beside_a_live_small_block"})
    ini += std::string("[") + free + "]\n1 = 0\n";
  write_file(folder_ / "m.ini", ini);
  std::string trace =
      "tofrom trace 1\nprocess truth=operations\nenter\n item a 0x1000000 0x400000\n item b "
      "0x2000000 0x400000\n";
  for (int i = 0; i < 5; ++i) {
    const std::string time =
        " time=" + std::to_string(2000 + 6000 * i) + ".." + std::to_string(6000 + 6000 * i);
    absl::StrAppend(
        &trace, "kernel", time, "\n did launch", time,
        "\nupdate\n item a 0x1000000 0x400000 from\nupdate\n item b 0x2000000 0x400000 to\n");
  }
  write_file(folder_ / "t.txt", trace);
  const Words machine{"--machine", "m.ini"};
  const auto changed = [&](const Words& more) {
    return scenario("t.txt", "pin,overlap", machine + more).at("seconds").get<double>();
  };
  EXPECT_NEAR(seconds("t.txt", machine), 5 * (2 + 4 + 1 + 1) * 1e-3, 1e-6);
  EXPECT_NEAR(seconds("t.txt", machine + Words{"--as-replay"}), 5 * (1 + 1) * 1e-3, 1e-6);
  EXPECT_NEAR(
      seconds("t.txt", machine + Words{"--set", "kernel_speed=4", "--set", "bandwidth=0.5"}),
      5 * (2 + 1 + 2 + 2) * 1e-3, 1e-6);
  EXPECT_NEAR(changed({}), (2 + 5 * (4 + 1)) * 1e-3, 1e-6);
  EXPECT_NEAR(changed({"--set", "copy_engines=1"}), (2 + 5 * (4 + 1 + 1)) * 1e-3, 1e-6);

  // If the host's work is to write `b`, it must wait for the last upload.
  write_file(folder_ / "t.txt",
             absl::StrReplaceAll(
                 trace, {{"operations", "operations contents=writes"},
                         {"\n did launch", "\n saw host-wrote 0x2000000 8 before\n did launch"}}));
  EXPECT_NEAR(changed({}), 5 * (2 + 4 + 1) * 1e-3, 1e-6);
  EXPECT_EQ(scenario("t.txt", "overlap").at("assumptions").at(0).at("host_may_write"), true);
}

TEST_F(Whatif, ASweepIsCsv) {
  const Outcome swept =
      run_tofrom({"whatif", "q.c", "--apply", "hoist,pin", "--sweep", "bandwidth=1:2:3"});
  EXPECT_THAT(swept.out,
              testing::MatchesRegex(
                  "bandwidth,scenario,seconds,[a-z_,]+\n"
                  "(1,\"baseline\",[0-9.]+,40,480000000,20,[^\n]+true\n1,\"hoist,pin\",[^\n]+\n)"
                  "(1.5,[^\n]+\n){2}(2,[^\n]+\n){2}"));
  expect_refusal({"whatif", "q.c", "--sweep", "bandwidth=1:2:1000"}, "from 1 to 100 values");
  expect_refusal({"whatif", "q.c", "--sweep", "=cmd()=1"}, "unknown key");
}

TEST_F(Whatif, AMachineFileIsReadAsPeopleSaveItOrRefusedByItsKey) {
  const std::string clean = "[machine]\nbase = h100-pcie5\n[scale]\nbandwidth = 2\n";
  const double expected = seconds("q.c", {"--set", "scale.bandwidth=2"});
  const std::string saved =
      "\xef\xbb\xbf; A faster link.\r\n\r\n" +
      absl::StrReplaceAll(clean, {{"\n", " \r\n"}, {"[s", "[S"}, {"h100", "H100"}});
  for (const std::string& text : {clean, saved}) {
    write_file(folder_ / "m.ini", text);
    EXPECT_EQ(seconds("q.c", {"--machine", "m.ini"}), expected);
  }
  for (const auto& [text, cause] :
       {std::pair{clean + "bandwith = 1\n", "m.ini: unknown key 'scale.bandwith'"},
        {clean + "latency = nan\n", "scale.latency: expected a number"},
        {clean + "host_speed = 0\n", "a speed must be at least"},
        {clean + "[migration]\nlarge = 1\n", "expected a size"},
        {"[machine]\nname = bare\n", "there is no [alloc_and_free]"}}) {
    write_file(folder_ / "m.ini", text);
    expect_refusal({"whatif", "q.c", "--machine", "m.ini"}, cause);
  }
  expect_refusal({"whatif", "q.c", "--machine", "h200"}, "apu, h100-pcie5");
}

TEST_F(Whatif, SaysIfEveryDirectiveStayedOnTheHost) {
  write_file(folder_ / "host.txt", "tofrom trace 1\nkernel device=host\n item a 0x1000 800 to\n");
  EXPECT_THAT(run_tofrom({"whatif", "host.txt"}).out, HasSubstr("no data reached a device"));
}

TEST_F(Whatif, CalibrateMakesAMachineWithItsError) {
  const Outcome outcome =
      run_tofrom({"calibrate", "--device", "host", "--largest", "64KiB", "-o", "host.ini"});
  ASSERT_EQ(outcome.status, 0) << outcome.err;
  EXPECT_THAT(outcome.err, HasSubstr("wrote host.ini, for --machine; on 24 traces"));
  write_file(folder_ / "idle.txt", "tofrom trace 1\n");
  expect_refusal({"calibrate", "--device", "host", "--traces", "idle.txt", "-o", "host.ini"},
                 "idle.txt gives a device no work");
  EXPECT_THAT(
      read_file(folder_ / "host.ini"),
      testing::ContainsRegex("to_device_pageable]\n16 = [0-9.]+\n([0-9 =.]+\n){5}65536 = "));
  const Json study = whatif("q.c", {"--machine", "host.ini"});
  EXPECT_EQ(study.at("machine").at("error").at("traces"), 24);
  EXPECT_GT(study.at("baseline").at("seconds"), 0);
  EXPECT_THAT(run_tofrom({"whatif", "q.c", "--machine", "host.ini"}).out, HasSubstr("% at worst"));
}

}  // namespace
}  // namespace tofrom::command_test
