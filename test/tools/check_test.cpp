// What `check` finds in real programs, and the forms in which it says so.
#include <fmt/format.h>

#include <algorithm>
#include <sstream>

#include "replay/check/finding.h"
#include "test/support/command_fixture.h"

namespace tofrom::command_test {
namespace {

using testing::IsEmpty;

const fs::path program_sources = fs::path(TOFROM_SOURCE_DIR) / "test/programs";

Words lines_of(const std::string& text) {
  Words lines;
  std::istringstream stream(text);
  for (std::string line; std::getline(stream, line);) lines.push_back(line);
  return lines;
}

/// As `SEVERITY ID LINE`: the notes, or all but the notes.
Words found_in(const Json& checked, bool notes = false) {
  Words all;
  for (const Json& finding : checked.at("findings")) {
    if ((finding.at("severity") == "note") != notes) continue;
    all.push_back(finding.at("severity").get<std::string>() + ' ' +
                  finding.at("id").get<std::string>() + ' ' + finding.at("line").dump());
  }
  return all;
}

/// A program that has one fault or one kind of waste, and the same program put right.
struct Faulty {
  std::string name;
  Words command;
  Words fixed;
  /// `SEVERITY ID LINE`; any one will do. None for a program that is right as it is.
  Words expected;
};

std::string name_of_faulty(const testing::TestParamInfo<Faulty>& row) { return row.param.name; }
void PrintTo(const Faulty& faulty, std::ostream* out) { *out << faulty.name; }

std::vector<Faulty> reported_by_users() {
  const std::pair<const char*, const char*> cases[] = {
      {"cases/refcount_hides_copy_back.c", "error hidden-copy-back"},
      {"gcc_cases/copyin_on_present.f90", "error skipped-upload"},
      {"cases/delete_drops_result.f90", "error dropped-result"},
      {"cases/freed_while_mapped.c", "error freed-while-mapped"},
      {"cases/swap_leaves_attachment.cpp", "error stale-attachment"},
      {"gcc_cases/member_never_attached.c", "error unattached-pointer"},
      {"cases/adjacent_pieces.c", "error adjacent-pieces"},
      {"aborts/dead_stack_entry.c", "error frame-ended-while-mapped"},
      {"gcc_cases/partly_present.c", "error partly-present"},
      {"cases/mapper_per_element.cpp", "waste mapper-storm"},
      {"cases/descriptor_each_launch.f90", "waste descriptor-storm"},
      {"gcc_cases/copyin_in_loop.c", "waste repeated-upload"}};
  std::vector<Faulty> all;
  for (const auto& [source, finding] : cases) {
    const fs::path path = fs::path(source).replace_extension();
    const fs::path twin = path.parent_path() == "aborts" ? "cases" / path.filename() : path;
    Faulty& faulty = all.emplace_back(
        Faulty{path.filename(), {program(path)}, {program(twin.string() + "_fixed")}, {}});
    const Words lines = lines_of(read_file(program_sources / source));
    for (std::size_t i = 0; i < lines.size(); ++i) {
      if (lines[i].ends_with("HERE"))
        faulty.expected.push_back(finding + (' ' + std::to_string(i + 1)));
    }
  }
  return all;
}

std::vector<Faulty> labelled_cases() {
  const std::pair<const char*, const char*> builds[] = {
      {"openmp.c", "findings/openmp"},        {"openmp.c", "by_gcc/findings/openmp"},
      {"openacc.c", "findings/openacc"},      {"classes.cpp", "findings/classes"},
      {"arrays.f90", "findings/arrays"},      {"acc_arrays.f90", "findings/acc_arrays"},
      {"vectorised.c", "findings/vectorised"}};
  std::vector<Faulty> all;
  for (const auto& [source, binary] : builds) {
    const Words lines = lines_of(read_file(program_sources / "findings" / source));
    for (std::size_t i = 0; i < lines.size(); ++i) {
      const std::size_t comment = std::min(lines[i].rfind(" // "), lines[i].rfind(" ! "));
      if (comment == std::string::npos) continue;
      std::string mark, name, severity, id;
      std::istringstream(lines[i].substr(comment)) >> mark >> name >> severity >> id;
      if (!name.ends_with(':')) continue;
      name.pop_back();
      const bool is_by_gcc = std::string_view(binary).starts_with("by_gcc");
      all.push_back({name + (is_by_gcc ? "_gcc" : ""),
                     {program(binary), name},
                     {program(binary), name, "fixed"},
                     {}});
      if (severity != "correct")
        all.back().expected = {fmt::format("{} {} {}", severity, id, i + 1)};
    }
  }
  return all;
}

struct CheckOf : ProgramTestWith<Faulty> {
  Json check(const Words& command, int status) {
    const Outcome outcome =
        run_tofrom(Words{"check", "--json", "--fail-on", "waste", "--"} + command);
    EXPECT_EQ(outcome.status, status) << outcome.err;
    return Json::parse(outcome.out);
  }
};

TEST_P(CheckOf, OneFindingAtItsLineAndNoneOnceFixed) {
  const Faulty& faulty = GetParam();
  const bool is_note = !faulty.expected.empty() && faulty.expected[0].starts_with("note");
  const Json checked = check(faulty.command, faulty.expected.empty() || is_note ? 0 : 1);
  if (faulty.expected.empty()) {
    EXPECT_THAT(found_in(checked), IsEmpty());
    EXPECT_THAT(checked.at("notes").dump(), Not(HasSubstr("(pid")));
    return;
  }
  EXPECT_THAT(found_in(checked, is_note),
              testing::ElementsAre(testing::AnyOfArray(faulty.expected)))
      << checked.dump(2);
  const Json fixed = check(faulty.fixed, 0);
  EXPECT_THAT(found_in(fixed, is_note), IsEmpty()) << fixed.dump(2);
  // A note names any process that failed.
  EXPECT_THAT(fixed.at("notes").dump(), Not(HasSubstr("(pid")));
}

INSTANTIATE_TEST_SUITE_P(Reported, CheckOf, testing::ValuesIn(reported_by_users()), name_of_faulty);
INSTANTIATE_TEST_SUITE_P(Programs, CheckOf, testing::ValuesIn(labelled_cases()), name_of_faulty);

TEST(Findings, EachHasAnEntryInTheManualWithATestedExample) {
  const std::string page = read_file(TOFROM_SOURCE_DIR "/docs/findings.md");
  for (const check::Kind* kind : check::all_kinds()) {
    const std::string id(kind->id);
    const std::size_t start = page.find("### " + id + '\n');
    ASSERT_NE(start, std::string::npos) << id;
    const std::string entry = page.substr(start, page.find("\n##", start) - start);
    const auto is_example = [&](const Faulty& faulty) {
      return !faulty.expected.empty() &&
             faulty.expected[0].find(' ' + id + ' ') != std::string::npos &&
             entry.find('`' + faulty.name + '`') != std::string::npos;
    };
    EXPECT_TRUE(std::ranges::any_of(labelled_cases(), is_example)) << id;
  }
}

const std::string hidden_copy_back = R"(tofrom trace 1
enter at=solver.c:10 in=main
  item field 0x1000 800 to
enter at=solver.c:3 in=scale
  item values[0:n] 0x1000 800 to
kernel at=solver.c:4 in=scale
  item values 0x1000 0 implicit argument
exit at=solver.c:20 in=main
  item field 0x1000 800 from
)";

struct CheckCommand : CommandTest {
  Outcome check(const std::string& trace, const Words& options = {}) {
    write_file(folder_ / "trace.txt", trace);
    return run_tofrom(Words{"check", "trace.txt"} + options);
  }
  Json findings(const std::string& trace, const Words& options = {}) {
    return Json::parse(check(trace, options + Words{"--json"}).out).at("findings");
  }
};

TEST_F(CheckCommand, ReadsLikeACompilerAndSaysWhatTheCallsCannotShow) {
  const Outcome outcome = check(hidden_copy_back);
  EXPECT_EQ(outcome.status, 1);
  EXPECT_THAT(
      outcome.out,
      testing::StartsWith(
          "solver.c:20: error: 'field' is not copied back here: other references remain (the count "
          "is "
          "now 1) [hidden-copy-back]\n"
          "solver.c:3: note: a reference was taken here through 'values', and still held\n"));
  EXPECT_THAT(outcome.out, HasSubstr("| #pragma omp target update from(field)\n"));
  EXPECT_THAT(outcome.out, HasSubstr("only the calls were checked"));
}

TEST_F(CheckCommand, SpeaksOpenAccAndFortranToThoseWhoUseThem) {
  const Json found = findings(R"(tofrom trace 1
process runtime=gcc-12
kernel at=flow.f90:7 openacc
  item u 0x1000 800 present hold
)");
  ASSERT_EQ(found.size(), 1U);
  EXPECT_EQ(found[0].at("id"), "not-present");
  EXPECT_EQ(found[0].at("directive"), "!$acc enter data copyin(u)");
}

TEST_F(CheckCommand, ALoopGivesOneFindingWithItsCountAndBytes) {
  const std::string loop =
      "double x[1000];\nfor (int i = 0; i < 50; i++) {\n"
      "#pragma omp target map(to: x)\n;\n}\n";
  const Json found = findings(loop);
  ASSERT_EQ(found.size(), 1U);
  EXPECT_EQ(found[0].at("severity"), "waste");
  EXPECT_EQ(found[0].at("wasted"), (Json{{"count", 49}, {"bytes", 49 * 8000}}));
  EXPECT_EQ(check(loop).status, 0);
  EXPECT_EQ(check(loop, {"--fail-on", "waste"}).status, 1);
}

TEST_F(CheckCommand, WasteBelowTheFloorIsANote) {
  const std::string loop =
      "double x[100];\nfor (int i = 0; i < 9; i++) {\n"
      "#pragma omp target map(to: x)\n;\n}\n";
  EXPECT_EQ(findings(loop).at(0).at("severity"), "note");
  EXPECT_EQ(check(loop, {"--fail-on", "waste"}).status, 0);
}

// libomptarget counts each item, and OpenMP each construct once.
TEST_F(CheckCommand, AnotherRuntimeMayHaveAnotherVerdict) {
  const std::string both = "double x[100];\n#pragma omp target map(to: x) map(from: x)\n;\n";
  EXPECT_EQ(findings(both, {"--runtime", "llvm-22"}).at(0).at("id"), "conflicting-clauses");
  EXPECT_THAT(findings(both, {"--runtime", "openmp-6.0"}), IsEmpty());
}

TEST_F(CheckCommand, ACutTraceProvesNothingByWhatItLacks) {
  EXPECT_EQ(check(hidden_copy_back + "end how=cut\n").status, 0);
}

TEST_F(CheckCommand, AnUpdateRacesAnotherThreadsKernelOnlyWhileThatRuns) {
  const std::string item = "  item a 0x1000 800 to\n";
  const std::string start = "tofrom trace 1\nprocess contents=writes\nenter at=a.c:1\n" + item +
                            "kernel at=a.c:2 phases=map\n" + item;
  const std::string end = "kernel at=a.c:2 phases=unmap,settle\n" + item;
  const auto update = [&](const std::string& changed) {
    return "update at=a.c:3 thread=1\n" + item +
           "  saw uploaded 0x1000 800 after count=" + changed + " value=0x1\n";
  };
  EXPECT_THAT(check(start + update("800") + end).out,
              testing::ContainsRegex("a.c:3: error: .*queue-race"));
  EXPECT_EQ(check(start + update("0") + end).status, 0);
  EXPECT_EQ(check(start + end + update("800")).status, 0);
}

TEST_F(CheckCommand, AReadInALibraryIsReportedAtTheKernel) {
  const Json found = findings(R"(tofrom trace 1
process contents=accesses
enter at=a.cpp:1
  item a 0x1000 800 to
kernel at=a.cpp:2
  item a 0x1000 0 implicit argument
  saw device-wrote 0x1000 800 kernel
background
  saw host-read 0x1000 1 before count=1 at=/usr/include/c++/12/numeric:141
)");
  ASSERT_EQ(found.size(), 1U);
  EXPECT_EQ(found[0].at("file"), "a.cpp");
  EXPECT_EQ(found[0].at("line"), 2);
  EXPECT_THAT(found[0].dump(), HasSubstr("numeric"));
}

TEST_F(CheckCommand, AnotherDevicesResultIsNoWriteOfTheHosts) {
  const auto with_first_copy = [&](const std::string& type) {
    const std::string item = "  item c 0x1000 512 ";
    std::string text = "tofrom trace 1\nprocess contents=accesses\nregister devices=2\n";
    for (const char* device : {" device=0", " device=1"}) {
      text += fmt::format("enter{0}\n{1}to\nkernel{0}\n{1}\n", device, item);
      text += fmt::format("  saw device-wrote 0x1000 8 kernel{}\n", device);
    }
    return findings(text + "exit\n" + item + type + "\nexit device=1\n" + item + R"(from
  saw host-wrote 0x1000 1 before device=1
  saw host-newer 0x1000 1 before device=1 count=1
background
  saw host-read-overwritten 0x1000 1 before device=1 count=1
)")
        .dump();
  };
  EXPECT_THAT(with_first_copy("delete"), HasSubstr("lost-host-write"));
  EXPECT_THAT(with_first_copy("from"), Not(HasSubstr("lost-host-write")));
}

TEST_F(CheckCommand, AnotherDevicesResultIsNoSkippedUpload) {
  const auto after = [&](const std::string& type) {
    const std::string item = "  item u 0x1000 512 ";
    return check("tofrom trace 1\nprocess contents=accesses\nregister devices=2\nenter\n" + item +
                 "to\nenter device=1\n" + item + "to\nkernel\n" + item + "\nupdate\n" + item +
                 type + "\nkernel device=1\n" + item +
                 "to\n  saw host-newer 0x1000 256 launch device=1 count=256\n")
        .status;
  };
  EXPECT_EQ(after("to"), 1);
  EXPECT_EQ(after("from"), 0);
}

TEST_F(CheckCommand, OneBufferMayFillEachDeviceInTurn) {
  const auto with_second_hash = [&](int hash) {
    return check(fmt::format(R"(tofrom trace 1
process contents=accesses
register devices=2
enter
  item a 0x1000 256 to
  saw uploaded 0x1000 256 after count=256 value=1
enter device=1
  item a 0x1000 256 to
  saw uploaded 0x1000 256 after device=1 count=256 value={}
kernel
  item a 0x1000 256
  saw host-newer 0x1000 256 launch count=256
  saw kernel-read-stale 0x1000 1 kernel count=1
)",
                             hash))
        .status;
  };
  EXPECT_EQ(with_second_hash(1), 1);
  EXPECT_EQ(with_second_hash(2), 0);
}

TEST_F(CheckCommand, AdviceNamesTheDeviceAndSparesWhatDidNotChange) {
  const auto advice_for = [&](int changed) {
    return check(fmt::format(R"(tofrom trace 1
process contents=accesses
register devices=2
enter at=a.c:1 device=1
  item u[0:n] 0x1000 800 to
kernel at=a.c:2 device=1
  item u[0:n] 0x1000 800
  saw host-newer 0x1000 {0} launch device=1 count={0}
  saw kernel-read-stale 0x1000 1 kernel device=1 count=1
)",
                             changed))
        .out;
  };
  EXPECT_THAT(advice_for(800), HasSubstr("omp target update to(u[0:n]) device(1)\n"));
  EXPECT_THAT(advice_for(8), HasSubstr("omp target update to(u[FIRST:LENGTH]) device(1)\n"));
}

TEST_F(CheckCommand, AKernelsScalarCannotTakeAFreedArraysPlace) {
  const auto then_mapping = [&](const std::string& bytes) {
    return check(R"(tofrom trace 1
process contents=accesses
enter at=a.c:1
  item k 0x1000 800 to
background
  saw host-freed 0x1000 800 before
kernel at=a.c:2
  item n 0x9000 )" +
                 bytes + " to\n")
        .status;
  };
  EXPECT_EQ(then_mapping("4"), 0);
  EXPECT_EQ(then_mapping("400"), 1);
}

TEST_F(CheckCommand, TheCompilersOwnScalarsAreNoWaste) {
  const auto launches_with = [&](const std::string& name) {
    const std::string launch = "kernel at=a.f90:7 openacc\n  item " + name + " 0x1000 8 to hold\n";
    return findings("tofrom trace 1\nprocess runtime=gcc-12\n" + launch + launch + launch);
  };
  EXPECT_EQ(launches_with("n").size(), 1U);
  EXPECT_THAT(launches_with("\"a.f90:7#1\""), IsEmpty());
}

TEST_F(CheckCommand, SarifHasTheSameFindings) {
  EXPECT_EQ(check(hidden_copy_back, {"--sarif", "out.sarif"}).status, 1);
  const Json sarif = Json::parse(read_file(folder_ / "out.sarif"));
  EXPECT_EQ(sarif.at("version"), "2.1.0");
  const Json& result = sarif.at("runs").at(0).at("results").at(0);
  EXPECT_EQ(result.at("ruleId"), "hidden-copy-back");
  EXPECT_EQ(result.at("level"), "error");
  const Json& place = result.at("locations").at(0).at("physicalLocation");
  EXPECT_EQ(place.at("artifactLocation").at("uri"), "solver.c");
  EXPECT_EQ(place.at("region").at("startLine"), 20);
  EXPECT_EQ(result.at("relatedLocations").at(0).at("physicalLocation").at("region").at("startLine"),
            3);
  expect_refusal({"check", "trace.txt", "--sarif", "trace.txt"}, "trace.txt");
}

TEST_F(CheckCommand, SuppressionsMatchByIdPlaceAndVariable) {
  const auto status_with = [&](const std::string& text) {
    write_file(folder_ / "known.txt", text);
    return check(hidden_copy_back, {"--suppress", "known.txt"}).status;
  };
  for (const char* text :
       {"hidden-copy-back", "* solver.c", "hidden-* *.c:20 field", "* * fi*", "* [st]*.[ch]",
        "[hidden-copy-back] solver.c:20: 'field'", "* * \"field\"", "* * \u2018field\u2019",
        "*\xc2\xa0solver.c\xc2\xa0",
        "\xef\xbb\xbf# known\r\n\r\n  Hidden-Copy-Back\tsolver.c:20  # why\r\n"}) {
    EXPECT_EQ(status_with(text), 0) << text;
  }
  for (const char* text : {"", "crash", "* ver.c", "* solver.c:21", "* * values", "* * 'values'"})
    EXPECT_EQ(status_with(text), 1) << text;
  EXPECT_THAT(check(hidden_copy_back, {"--suppress", "known.txt"}).out,
              HasSubstr("known.txt:1 suppresses nothing"));
  write_file(folder_ / "known.txt", "\nhiden-copy-back\n");
  expect_refusal({"check", "trace.txt", "--suppress", "known.txt"}, "known.txt:2: expected one of");
}

TEST_F(CheckCommand, ShowsNoUnrelatedFileAndNoControlCode) {
  const auto naming = [&](const std::string& file, const std::string& text) {
    write_file(folder_ / file, text);
    return check("tofrom trace 1\nupdate at=" + file +
                 ":1\n  item \"x\\033[2J\" 0x1000 8 to present\n")
        .out;
  };
  EXPECT_THAT(naming("keys.txt", "secret\n#pragma omp target\n"), Not(HasSubstr("secret")));
  EXPECT_THAT(naming("keys.c", "secret\n"), Not(HasSubstr("secret")));
  const std::string shown = naming("own.c", "#pragma omp target update \033[2J\n");
  EXPECT_THAT(shown, HasSubstr("1 | #pragma omp target update"));
  EXPECT_THAT(shown, Not(HasSubstr("\033")));
}

TEST_F(CheckCommand, RefusesWhatItCannotRun) {
  expect_refusal({"check"}, "a trace, or a program");
  expect_refusal({"check", "--", "./absent"}, "absent");
  expect_refusal({"check", TOFROM_COMMAND}, "is a program");
}

TEST_F(CheckCommand, DoesNotPassWhatItCouldNotCheck) {
  const auto expect = [&](const std::string& lines, int status, const std::string& words) {
    const Outcome outcome = check("tofrom trace 1\n" + lines);
    EXPECT_EQ(outcome.status, status) << lines;
    EXPECT_THAT(outcome.out, HasSubstr(words));
    EXPECT_EQ(outcome.out.find("inconclusive") != std::string::npos, status > 1) << outcome.out;
  };
  const std::string gcc = "process runtime=gcc-12\nregister devices=1\n";
  const std::string on_host = "kernel at=a.c:3 device=host\n";
  expect("", 2, "nothing to check");
  expect(gcc + on_host, 3, "every directive ran on the host");
  expect(gcc + "kernel\n" + on_host, 0, "1 of 2 directives ran on the host");
  expect(gcc + "kernel\nkernel at=a.c:4 device=2\n", 3, "as at a.c:4");
  expect(gcc + "kernel\nend\n" + gcc + on_host, 3, "TOFROM_CPU_DEVICES");
  expect("process runtime=gcc-12 env.ACC_DEVICE_TYPE=host\nkernel openacc device=host\n", 3,
         "unset ACC_DEVICE_TYPE");
  expect(gcc + on_host + "end\n" + gcc + "update\n item a 0x1000 8 to present\n", 1, "not-present");
}

struct CheckProgram : ProgramTest {};

TEST_F(CheckProgram, AdviceCanBeWritten) {
  for (const auto& [name, advice] :
       {std::pair("bare_pointer", "| #pragma acc parallel copy(a[0:LENGTH])"),
        std::pair("row_pointers", "map each rows[i][0:LENGTH], and call acc_attach"),
        std::pair("pointer_to_structure", "| #pragma acc parallel copy(g->MEMBER[0:LENGTH])"),
        std::pair("queued_scalar", "| #pragma acc parallel firstprivate(first)"),
        std::pair("read_before_wait", "| #pragma acc wait(1)")}) {
    EXPECT_THAT(run_tofrom({"check", "--", program("findings/openacc"), name}).out,
                HasSubstr(advice));
  }
}

TEST_F(CheckProgram, RunOnTheHostIsStatus3) {
  for (const auto& [name, setting] : {std::pair("gcc_deaths", "OMP_DEFAULT_DEVICE=1"),
                                      {"gcc_deaths", "OMP_TARGET_OFFLOAD=disabled"},
                                      {"deaths", "OMP_TARGET_OFFLOAD=disabled"}}) {
    const Outcome outcome = run_tofrom(
        {"check", "--json", "--", program(std::string("scenarios/") + name), "none", "1"},
        {setting});
    EXPECT_EQ(outcome.status, 3) << name << ' ' << setting;
    EXPECT_EQ(Json::parse(outcome.out).at("inconclusive"), "no-device");
    EXPECT_THAT(outcome.out + outcome.err,
                HasSubstr(between('(' + std::string(setting), "(", "=")));
  }
}

TEST_F(CheckProgram, RunThatFailsOrMapsNothingIsStatus2) {
  for (const auto& [script, words] : {std::pair("kill -SEGV $$", "sh was killed by signal 11"),
                                      {"\"$0\" none 1; exit 3", "sh exited with status 3"},
                                      {"\"$0\" between_calls 1; true", "it died"}}) {
    const Outcome outcome = run_tofrom({"check", "--json", "--sarif", "out.sarif", "--", "sh", "-c",
                                        script, program("scenarios/gcc_deaths")});
    EXPECT_EQ(outcome.status, 2) << script;
    const Json checked = Json::parse(outcome.out);
    EXPECT_EQ(checked.at("inconclusive"), "run-failed");
    EXPECT_EQ(checked.at("complete"), false);
    EXPECT_THAT(checked.at("notes").dump(), HasSubstr(words));
    EXPECT_THAT(read_file(folder_ / "out.sarif"), HasSubstr("\"executionSuccessful\": false"));
  }
  const Outcome nothing = run_tofrom({"check", "--", "true"});
  EXPECT_EQ(nothing.status, 2);
  EXPECT_THAT(nothing.out,
              testing::EndsWith("0 calls\ninconclusive: there was nothing to check\n"));
}

TEST_F(CheckProgram, ReduceKeepsAFindingThatNeedsTheContents) {
  ASSERT_EQ(
      run_tofrom({"check", "-o", "run", "--", program("findings/openmp"), "skipped_in_region"})
          .status,
      1);
  const Outcome reduced =
      run_tofrom({"reduce", "run", "--finding", "skipped-upload", "-o", "small.txt", "--json"});
  ASSERT_EQ(reduced.status, 0) << reduced.err;
  EXPECT_LE(Json::parse(reduced.out).at("events"), 3);
  EXPECT_THAT(run_tofrom({"check", "small.txt"}).out, HasSubstr("[skipped-upload]"));
  expect_refusal({"reduce", "run", "--finding", "crash", "-o", "none.txt"}, "check finds no crash");
}

TEST_F(CheckProgram, WhatTheProgramDidCountsUnderOtherRules) {
  for (const auto& [name, id] : {std::pair("swap_leaves_attachment", "[stale-attachment]"),
                                 std::pair("delete_drops_result", "[dropped-result]")}) {
    const Outcome outcome =
        run_tofrom({"check", "--runtime", "gcc-12", "--", program(std::string("cases/") + name)});
    EXPECT_THAT(outcome.out, HasSubstr(id));
  }
}

struct ExplainCommand : CommandTest {
  Json steps(const std::string& trace, const std::string& subject) {
    write_file(folder_ / "trace.txt", trace);
    const Outcome outcome = run_tofrom({"explain", "trace.txt", subject, "--json"});
    EXPECT_EQ(outcome.status, 0) << outcome.err;
    return Json::parse(outcome.out).at("histories").at(0).at("steps");
  }
};

TEST_F(ExplainCommand, FollowsAVariableThroughItsOtherNames) {
  const Json all = steps(hidden_copy_back, "field");
  ASSERT_EQ(all.size(), 4U);
  const Json& retain = all[1].at("actions").at(0);
  EXPECT_EQ(retain.at("variable"), "values[0:n]");
  EXPECT_EQ(retain.at("first_counts").at("before").at("dynamic"), 1);
  EXPECT_EQ(retain.at("first_counts").at("after").at("dynamic"), 2);
  const std::string text = run_tofrom({"explain", "trace.txt", "field"}).out;
  EXPECT_THAT(text, testing::ContainsRegex(
                        "no copy back +800 B +other references remain; held by solver.c:3"));
  EXPECT_THAT(text, HasSubstr("still mapped at the end; held by solver.c:3"));
}

TEST_F(ExplainCommand, SaysWhetherANameStoodForOneArrayOrSeveral) {
  const std::string start = R"(tofrom trace 1
enter at=a.c:1
  item p 0x1000 800 to
  item q 0x2000 800 to
kernel at=a.c:2
  item x 0x1000 0 implicit argument
)";
  const auto text_of = [&](const std::string& trace) {
    write_file(folder_ / "trace.txt", trace);
    return run_tofrom({"explain", "trace.txt", "x"}).out;
  };
  EXPECT_THAT(text_of(start), HasSubstr("its storage was mapped before that as 'p', at a.c:1\n"));
  EXPECT_THAT(text_of(start + "kernel at=a.c:2\n  item x 0x2000 0 implicit argument\n"),
              testing::ContainsRegex("several pieces of storage.*'p', at a.c:1; 'q', at a.c:1\n"));
}

TEST_F(ExplainCommand, AnotherDevicesResultIsNoWriteOfTheHosts) {
  const auto change_after = [&](const std::string& type) {
    const Json all = steps(fmt::format(R"(tofrom trace 1
process contents=accesses
register devices=2
enter
  item c 0x1000 512 to
enter device=1
  item c 0x1000 512 to
exit
  item c 0x1000 512 {}
exit device=1
  item c 0x1000 512 delete
  saw host-wrote 0x1000 8 before device=1
)",
                                       type),
                           "c");
    return all.back().at("actions").at(0).at("action");
  };
  EXPECT_EQ(change_after("delete"), "the host wrote");
  EXPECT_EQ(change_after("from"), "the host's copy changed");
}

TEST_F(ExplainCommand, ALineHasOnlyItsOwnCalls) {
  EXPECT_EQ(steps(hidden_copy_back, "solver.c:20").size(), 1U);
  expect_refusal({"explain", "trace.txt", "solver.c:19"}, "it has solver.c:20");
  expect_refusal({"explain", "trace.txt", "feild"}, "it has field");
}

TEST_F(ExplainCommand, FoldsLoopsAndKeepsTheirOrder) {
  const Json all = steps(R"(double x[100];
for (int i = 0; i < 500; i++) {
#pragma omp target enter data map(to: x)
#pragma omp target update from(x)
}
#pragma omp target exit data map(delete: x)
)",
                         "x");
  Words shape;
  for (const Json& step : all)
    shape.push_back(step.at("line").dump() + 'x' + step.at("times").dump() +
                    (step.at("loop").is_null() ? "" : " looped"));
  EXPECT_EQ(shape, (Words{"3x1", "4x500 looped", "3x499 looped", "6x1"}));
  EXPECT_EQ(all[2].at("actions").at(0).at("last_counts").at("after").at("dynamic"), 500);
}

}  // namespace
}  // namespace tofrom::command_test
