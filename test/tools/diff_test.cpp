// `tofrom diff`, on typed scenarios and on recordings of real programs.
#include <boost/property_tree/xml_parser.hpp>
#include <set>
#include <sstream>

#include "test/support/command_fixture.h"

namespace tofrom::command_test {
namespace {

using testing::ElementsAre;

/// `3 result a`, for each difference in order.
Words brief(const Json& diff) {
  Words lines;
  for (const Json& each : diff["differences"]) {
    lines.push_back(each["line"].dump() + ' ' + each["severity"].get<std::string>() +
                    (each["variable"].is_null() ? "" : ' ' + each["variable"].get<std::string>()));
  }
  return lines;
}

template <class Base>
class WithDiff : public Base {
 protected:
  Json diff(const Words& arguments) {
    const Outcome outcome = this->run_tofrom(Words{"diff", "--json"} + arguments);
    Json json = Json::parse(outcome.out, nullptr, false);
    EXPECT_FALSE(json.is_discarded()) << outcome.err;
    EXPECT_EQ(outcome.status, json["passed"] == true ? 0 : 1) << outcome.err;
    EXPECT_EQ(json["same"], json["differences"].empty());
    return json;
  }

  void write(const std::string& name, const std::string& text) {
    fs::create_directories((this->folder_ / name).parent_path());
    write_file(this->folder_ / name, text);
  }

  /// Of two text traces, given without their header line.
  Json diff_traces(const std::string& a, const std::string& b, const Words& options = {}) {
    write("a", "tofrom trace 1\n" + a);
    write("b", "tofrom trace 1\n" + b);
    return diff(Words{"a", "b"} + options);
  }
};

using Diff = WithDiff<CommandTest>;

std::string call(const std::string& kind, int line, const std::string& item) {
  return kind + " at=s.c:" + std::to_string(line) + "\n item " + item + '\n';
}

std::string repeated(int times, const std::string& text) {
  std::string all;
  while (times-- != 0) all += text;
  return all;
}

std::string solver(int steps, const std::string& edit = "") {
  return call("enter", 1, "a 0x1000 800 to") + edit +
         repeated(steps, call("update", 4, "a 0x1000 800 from") +
                             call("kernel", 5, "a 0x1000 800 tofrom")) +
         call("exit", 9, "a 0x1000 800 from");
}

TEST_F(Diff, IsBlindToAddressesFoldersShiftedLinesAndSpelling) {
  const Json found = diff_traces(
      "enter at=/old/s.f90:10\n item T%X(1:n) 0x1000 80 to\n"
      "update at=/old/s.f90:11\n item t%x 0x1010 8 from base=0x1000\n"
      "update at=/old/s.f90:12\n item t%x 0x1020 8 from base=0x1000\n",
      "enter at=/new/s.f90:11\n item t%x 0x7000 80 to\n"
      "update at=/new/s.f90:12\n item t%x 0x7010 8 from base=0x7000\n"
      "update at=/new/s.f90:40\n item t%x 0x7020 8 from base=0x7000\n");
  EXPECT_EQ(found["same"], true) << found;
  EXPECT_EQ(found["schema"], 1);
}

// These are Flang's items for an assumed-shape array that a kernel maps implicitly.
TEST_F(Diff, AnImplicitDescriptorIsNoResult) {
  const auto trace = [](const std::string& bounds) {
    return R"(enter at=s.f90:8
 item a 0x7000 48
 item a 0x1000 800 to
kernel at=s.f90:9
 item - 0x7000 48 argument
 item - 0x7000 0 to always implicit member-of=0
 item - 0x7008 40 to )" +
           bounds + R"( implicit base=0x7000 member-of=0
 item a 0x7000 8 to from implicit member-of=0
 item a 0x1000 800 to from pointer-and-object implicit base=0x7000 member-of=0 pointer=0x1000
)";
  };
  EXPECT_THAT(brief(diff_traces(trace("always"), trace(""))), ElementsAre(HasSubstr(" cost ")));
}

TEST_F(Diff, IsBlindToTheOrderOfRanksButNotToWhichRankDoesWhat) {
  const auto rank = [](int number, const std::string& type) {
    return "process rank=" + std::to_string(number) + '\n' +
           call("kernel", 3, "a 0x1000 8 " + type);
  };
  EXPECT_EQ(
      diff_traces(rank(0, "to") + rank(1, "tofrom"), rank(1, "tofrom") + rank(0, "to"))["same"],
      true);
  EXPECT_THAT(
      brief(diff_traces(rank(0, "to") + rank(1, "tofrom"), rank(0, "tofrom") + rank(1, "to"))),
      ElementsAre("3 result a"));
}

TEST_F(Diff, AHiddenCopyBackIsAResultAndItsCauseANote) {
  const Json found = diff_traces(solver(50), solver(50, call("enter", 2, "a 0x1000 800 to")));
  EXPECT_THAT(brief(found), ElementsAre("2 state a", "9 result a"));
  EXPECT_EQ(found["differences"][1]["cause"], "calls");
  const std::string text = run_tofrom({"diff", "a", "b"}).out;
  EXPECT_THAT(text, HasSubstr("s.c:9: result: 'a' is copied back in A, but not in B\n"));
  EXPECT_THAT(text, HasSubstr("in B: other references remain\n"));
  EXPECT_THAT(text, HasSubstr("s.c:2: note: earlier, "));
  EXPECT_THAT(text, HasSubstr("different: 1 changed result\n"));
}

TEST_F(Diff, TextRanksResultsAboveCostsWhileJsonKeepsTheirOrder) {
  const auto program = [](int uploads, const std::string& type) {
    return call("enter", 1, "b 0x2000 8 to") +
           repeated(uploads, call("update", 2, "b 0x2000 8 to")) +
           repeated(30, call("kernel", 3, "a 0x1000 8 " + type));
  };
  const Json found = diff_traces(program(2, "tofrom"), program(9, "to"));
  EXPECT_THAT(brief(found), ElementsAre("2 cost b", "3 result a"));
  EXPECT_EQ(found["differences"][1]["calls"], 30);
  const std::string text = run_tofrom({"diff", "a", "b"}).out;
  EXPECT_LT(text.find("s.c:3: result"), text.find("s.c:2: cost"));
}

TEST_F(Diff, SeesOtherBytesOfTheSameAmountAndACopyThatCrossesAKernel) {
  const std::string start = call("enter", 1, "a 0x1000 80 to");
  EXPECT_THAT(brief(diff_traces(start + call("update", 2, "a 0x1000 8 from"),
                                start + call("update", 2, "a 0x1008 8 from"))),
              ElementsAre("2 result a"));
  EXPECT_THAT(
      brief(diff_traces(
          start + call("kernel", 2, "a 0x1000 80") + call("update", 3, "a 0x1000 80 from"),
          start + call("update", 2, "a 0x1000 80 from") + call("kernel", 3, "a 0x1000 80"))),
      ElementsAre("2 result a"));
}

TEST_F(Diff, AnAddedUploadIsACostUnlessItCanUndoAKernel) {
  const std::string upload = call("update", 7, "a 0x1000 800 to");
  const std::string start = call("enter", 1, "a 0x1000 800 to");
  const std::string kernel = call("kernel", 5, "a 0x1000 800");
  const std::string end = call("exit", 9, "a 0x1000 800 from");
  EXPECT_THAT(brief(diff_traces(start + kernel + end, start + upload + kernel + end)),
              ElementsAre("7 cost a"));
  EXPECT_THAT(brief(diff_traces(start + kernel + end, start + kernel + upload + end)),
              ElementsAre("7 result a"));
}

TEST_F(Diff, NamesTheOneRuleThatMattersAmongSeveral) {
  write("q", "tofrom trace 1\n" + call("enter", 1, "s 0x1000 16 to") +
                 "enter at=s.c:2\n item s.p 0x2000 80 to\n"
                 " item s.p 0x2000 8 attach base=0x1008 pointer=0x2000\n" +
                 call("enter", 3, "s 0x1000 16 to always"));
  write("old.ini", "upload_spares_attached = false\nexits_in_reverse = false\npooled_bytes = 0\n");
  const Json found = diff({"q", "--against", "old.ini"});
  ASSERT_THAT(brief(found), ElementsAre("3 result s"));
  EXPECT_EQ(found["differences"][0]["rules"], Json({"upload_spares_attached"}));
  EXPECT_THAT(found["differences"][0]["message"], HasSubstr("under old.ini"));
}

TEST_F(Diff, FindsTheRuleOfADifferenceThatALongLoopHides) {
  write("q", "tofrom trace 1\n" + call("enter", 1, "a 0x1000 80 to") +
                 repeated(3000, call("update", 2, "a 0x1000 80 to")) +
                 call("update", 2, "a 0x1000 160 to") + call("exit", 3, "a 0x1000 80 from"));
  const Json found = diff({"q", "--against", "gcc-12"});
  const Json& last = found["differences"].back();
  EXPECT_EQ(last["severity"], "abort");
  EXPECT_EQ(last["event"], 3002);
  EXPECT_EQ(last["rules"], Json({"openmp.partial_update"}));
  EXPECT_THAT(brief(found), Not(testing::Contains("3 result a")))
      << "nothing after an abort counts";
}

TEST_F(Diff, BlamesTheSameRulesForALongMapperAndManyLinesAsForShortOnes) {
  const auto causes = [&](const std::string& trace) {
    write("q", trace);
    std::set<std::string> all;
    const Json found = diff({"q", "--against", "gcc-12"});
    for (const Json& each : found["differences"])
      all.insert(Json{each["variable"], each["cause"], each["rules"]}.dump());
    EXPECT_FALSE(all.empty());
    return all;
  };
  const auto mapper = [](const std::string& count) {
    return "struct particle { double position, speed, scratch; };\n"
           "#pragma omp declare mapper(struct particle p) map(p.position, p.speed)\n"
           "struct particle cloud[" +
           count +
           "];\n"
           "#pragma omp target enter data map(to: cloud[0:" +
           count +
           "])\n"
           "#pragma omp target exit data map(from: cloud[0:" +
           count + "])\n";
  };
  EXPECT_EQ(causes(mapper("2000")), causes(mapper("10")));
  const auto lines = [](int count) {
    std::string trace = "tofrom trace 1\n" + call("enter", 1, "a 0x1000 80 to");
    for (int line = 2; line < count; ++line) trace += call("update", line, "a 0x1000 80 to");
    return trace + call("update", count, "a 0x1000 160 to");
  };
  EXPECT_EQ(causes(lines(9000)), causes(lines(10)));
}

TEST_F(Diff, SameCallsKeepsTheCompilersItems) {
  write("q", "tofrom trace 1\n" + call("enter", 1, "s 0x1000 16 to") +
                 call("enter", 2, "t 0x2000 80 to") +
                 "enter at=s.c:3\n item s.p[0:10] 0x2000 80 to\n"
                 " item s.p[0:10] 0x2000 8 attach base=0x1008 pointer=0x2000\n");
  const Json translated = diff({"q", "--against", "llvm-19"});
  ASSERT_FALSE(translated["differences"].empty());
  for (const Json& each : translated["differences"]) EXPECT_EQ(each["cause"], "lowering");
  const Json swapped = diff({"q", "--against", "llvm-19", "--same-calls"});
  ASSERT_FALSE(swapped["differences"].empty());
  EXPECT_EQ(swapped["differences"][0]["rules"], Json({"knows_attach"}));
}

TEST_F(Diff, ReportsWhatASpecificationLeavesUndefined) {
  write("q", "tofrom trace 1\n" + call("enter", 1, "a 0x1000 80 to") +
                 call("enter", 2, "a 0x1000 160 to"));
  const Json found = diff({"q", "--against", "openmp-6.0"});
  ASSERT_THAT(brief(found), ElementsAre("2 abort a"));
  EXPECT_THAT(found["differences"][0]["message"],
              HasSubstr("undefined behaviour under openmp-6.0"));
  const Json undefined = replay("q", {"--runtime", "openmp-6.0"})["undefined"];
  EXPECT_EQ(undefined["line"], 2);
  EXPECT_THAT(run_tofrom({"replay", "q", "--runtime", "openmp-6.0"}).out,
              HasSubstr("s.c:2: undefined for a"));
}

TEST_F(Diff, ShowsWhatAPatchedRuntimeReallyDid) {
  const std::string calls = "process runtime=llvm-22 truth=operations\n" +
                            call("enter", 1, "a 0x1000 80 to") +
                            " did allocate host=0x1000 bytes=80 address=0x9000\n"
                            " did to-device host=0x1000 bytes=80 address=0x9000\n" +
                            call("exit", 2, "a 0x1000 80 from");
  const std::string freed = " did free address=0x9000\n";
  const Json found = diff_traces(
      calls + " did from-device host=0x1000 bytes=80 address=0x9000\n" + freed, calls + freed);
  ASSERT_THAT(brief(found), ElementsAre("2 result a"));
  EXPECT_EQ(found["differences"][0]["cause"], "runtime");
  EXPECT_EQ(found["b"]["totals"]["from_device"]["count"], 0);
  EXPECT_EQ(diff({"b", "b"})["same"], true);
  EXPECT_EQ(diff({"a", "b", "--runtime", "llvm-22"})["same"], true);
  EXPECT_EQ(diff_traces(calls, calls + " did allocate device=host bytes=8\n")["same"], false);
  // Only the device address is wrong.
  EXPECT_EQ(diff_traces(calls + " did from-device host=0x1000 bytes=80 address=0x9000\n" + freed,
                        calls + " did from-device host=0x1000 bytes=80 address=0x9008\n" +
                            freed)["differences"][0]["aspects"],
            Json({"departure"}));
}

TEST_F(Diff, ARunThatDiesIsOneDifferenceAndFailsEveryGate) {
  const std::string died = call("enter", 1, "a 0x1000 800 to") +
                           call("update", 4, "a 0x1000 800 from") +
                           call("kernel", 5, "a 0x1000 800 tofrom") + "end how=killed code=11\n";
  const Json found = diff_traces(solver(10), died, {"--fail-on", "result"});
  EXPECT_THAT(brief(found), ElementsAre("5 abort"));
  EXPECT_EQ(found["complete"], false);
  EXPECT_EQ(found["passed"], false);
  EXPECT_THAT(run_tofrom({"diff", "b", "b"}).out, HasSubstr("incomplete: b ends early"));
}

TEST_F(Diff, ToleranceIsOnTotalsAndNeverOnResults) {
  EXPECT_EQ(diff_traces(solver(99), solver(103))["passed"], false);
  EXPECT_EQ(diff({"a", "b", "--tolerance", "4%"})["passed"], true);
  EXPECT_EQ(diff({"a", "b", "--tolerance", "3.9"})["passed"], false);
  EXPECT_EQ(diff({"b", "a", "--tolerance", "0"})["passed"], true);
  EXPECT_EQ(diff({"a", "b", "--fail-on", "result"})["passed"], true);
  EXPECT_EQ(diff_traces(solver(99), solver(99, call("enter", 2, "a 0x1000 800 to")),
                        {"--tolerance", "1000"})["passed"],
            false);
}

TEST_F(Diff, FoldersAreComparedByName) {
  const std::string header = "tofrom trace 1\n";
  write("old/same.txt", header + solver(2));
  write("new/same", header + solver(2));
  write("old/longer", header + solver(2));
  write("new/longer", header + solver(3));
  write("old/lost", header + solver(2));
  const Json found = diff({"old", "new", "--fail-on", "result"});
  Words verdicts;
  for (const Json& trace : found["traces"])
    verdicts.push_back(trace["name"].get<std::string>() + ' ' + trace["same"].dump() + ' ' +
                       trace["passed"].dump());
  EXPECT_THAT(verdicts, ElementsAre("longer false true", "lost false false", "same.txt true true"));
  EXPECT_EQ(found["passed"], false);
  EXPECT_EQ(diff({"old", "--against", "llvm-22"})["traces"].size(), 3);
  write("new/lost", "");
  EXPECT_EQ(run_tofrom({"diff", "old", "new"}).status, 2);
  expect_refusal({"diff", "old", "new/same"}, "is one trace");
}

TEST_F(Diff, JUnitIsWellFormedWhateverTheNames) {
  const auto kernel = [](const std::string& type) {
    return R"(kernel at="<&\"\x01\xff\xef\xbf\xbf>.c:3")"
           "\n item "
           R"("a<b>\x1b" 0x1000 8 )" +
           type + '\n';
  };
  diff_traces(kernel("tofrom"), kernel("to"), {"--junit", "out.xml"});
  const std::string xml = read_file(folder_ / "out.xml");
  EXPECT_EQ(xml.find_first_of("\x01\x1b\xff\xef"), std::string::npos);
  std::istringstream in(xml);
  boost::property_tree::ptree tree;
  read_xml(in, tree);
  EXPECT_EQ(tree.get<int>("testsuites.<xmlattr>.failures"), 1);
  EXPECT_THAT(tree.get<std::string>("testsuites.testsuite.testcase.failure.<xmlattr>.message"),
              HasSubstr("'a<b>\\x1b' is copied back in A"));
  EXPECT_THAT(run_tofrom({"diff", "a", "b"}).out, Not(HasSubstr("\x1b")));
  EXPECT_THAT(run_tofrom({"diff", "a", "a", "--junit", "-"}).out,
              HasSubstr(R"(tests="1" failures="0")"));
}

TEST_F(Diff, RefusesBadUsage) {
  write("a", "tofrom trace 1\n" + solver(1));
  expect_refusal({"diff", "a"}, "two traces, or one trace and --against");
  expect_refusal({"diff", "a", "a", "--against", "gcc-12"}, "two traces, or one trace");
  expect_refusal({"diff", "a", "a", "--same-calls"}, "--same-calls goes with");
  expect_refusal({"diff", "a", "a", "--tolerance", "nan"}, "a percentage");
  expect_refusal({"diff", "a", "a", "--junit", "a"}, "is an input");
  expect_refusal({"diff", "a", "missing"}, "missing");
  expect_refusal({"diff", "a", "--against", "nvhpc"}, "nvhpc");
}

TEST_F(Diff, ThreadsMayTakeOtherTurnsButNotLoseACopy) {
  const auto by = [](int thread, const std::string& kind, int line, const std::string& item) {
    return call(kind + " thread=" + std::to_string(thread), line, item);
  };
  const std::string in_0 = by(0, "enter", 1, "a 0x1000 8 to");
  const std::string in_1 = by(1, "enter", 5, "p 0x1000 8 to");
  const std::string out_0 = by(0, "exit", 2, "a 0x1000 8 from");
  const std::string out_1 = by(1, "exit", 6, "p 0x1000 8 from");
  const std::string apart = in_0 + out_0 + in_1 + out_1;
  EXPECT_EQ(diff_traces(apart, in_1 + in_0 + out_1 + out_0)["same"], true);
  EXPECT_EQ(diff_traces(in_0 + in_1 + out_0 + out_1, in_1 + in_0 + out_1 + out_0)["same"], true);
  EXPECT_THAT(brief(diff_traces(apart, in_1 + in_0 + in_0 + out_1 + out_0)),
              testing::Contains("2 result a"));
}

TEST_F(Diff, ATaskOrThreadHidesNoChangedSection) {
  const std::string start = call("enter", 1, "a 0x1000 800 to");
  const auto task = [](int line) { return call("kernel nowait", line, "a 0x1000 800 tofrom"); };
  const auto update = [](int line, const std::string& range) {
    return call("update", line, "a " + range + " from");
  };
  const std::string right = start + task(2) + update(3, "0x1100 80");
  EXPECT_THAT(brief(diff_traces(right, start + task(2) + update(3, "0x1000 80"))),
              ElementsAre("3 result a"));
  EXPECT_THAT(brief(diff_traces(right, start + task(2) + update(3, "0x1100 8"))),
              ElementsAre("3 result a"));
  EXPECT_THAT(brief(diff_traces(right, start + update(2, "0x1100 80") + task(3))),
              ElementsAre("2 result a"));
  const auto leave = [&](const std::string& begin) {
    return start + call("exit thread=1", 4, "a " + begin + " 80 from base=0x1000");
  };
  EXPECT_THAT(brief(diff_traces(leave("0x1000"), leave("0x1100"))), ElementsAre("4 result a"));
}

TEST_F(Diff, ASharedVariableHidesNoCostOfAnother) {
  const auto program = [](const std::string& process) {
    return process + call("enter", 1, "t 0x1000 8 to") +
           call("kernel thread=1", 2, "t 0x1000 8 to\n item p 0x2000 80 to");
  };
  EXPECT_THAT(brief(diff_traces(program(""), program("process runtime=gcc-12\n"))),
              testing::Contains("2 cost p"));
  EXPECT_THAT(diff({"a", "a"})["notes"].dump(), HasSubstr("threads or tasks share 't'"));
}

TEST_F(Diff, AnUpdateOfOneElementDoesNotStandForTheArray) {
  const std::string start = call("enter", 1, "a 0x1000 800 to") +
                            call("kernel", 2, "a 0x1000 800") +
                            call("update", 3, "a 0x1000 8 from");
  const std::string end = call("exit", 5, "a 0x1000 800 from");
  EXPECT_THAT(brief(diff_traces(start + end, start + call("exit", 5, "a 0x1000 800 delete"))),
              ElementsAre("5 result a"));
  EXPECT_THAT(brief(diff_traces(start + end, start + call("update", 4, "a 0x1000 800 to") + end)),
              ElementsAre("4 result a"));
}

TEST_F(Diff, AKernelsOwnCopyBackFollowsIt) {
  const std::string first = call("kernel", 1, "a 0x1000 8 tofrom");
  EXPECT_THAT(brief(diff_traces(first + call("kernel", 2, "a 0x1000 8 tofrom"),
                                first + call("kernel", 2, "a 0x1000 8 to"))),
              ElementsAre("2 result a"));
}

TEST_F(Diff, AnotherDeviceIsAResultUnlessTheWholeProgramMoves) {
  const auto program = [](const std::string& one, const std::string& other,
                          const std::string& read) {
    return call("enter device=" + one, 1, "a 0x1000 8 to") +
           call("enter device=" + other, 2, "a 0x1000 8 to") +
           call("update device=" + read, 3, "a 0x1000 8 from");
  };
  EXPECT_THAT(brief(diff_traces(program("0", "1", "0"), program("0", "1", "1"))),
              ElementsAre("3 result a"));
  EXPECT_EQ(diff_traces(program("0", "1", "0"), program("2", "3", "2"))["same"], true);
}

TEST_F(Diff, SeesAnotherTargetOfAPointerAndAnotherOffsetOfACopy) {
  const auto attach = [](const std::string& target) {
    return call("enter", 1, "s 0x1000 8 to\n item a 0x2000 8 to\n item b 0x3000 8 to") +
           call("enter", 2, "s.p " + target + " 8 attach always base=0x1000 pointer=" + target);
  };
  EXPECT_THAT(brief(diff_traces(attach("0x2000"), attach("0x3000"))), ElementsAre("2 result s.p"));
  const auto copy = [](const std::string& to, const std::string& from) {
    return call("allocate", 1, "d 0 800 address=0x9000") +
           call("copy source-device=host", 2,
                "d " + to + " 80 base=0x9000\n item a " + from + " 80 base=0x1000");
  };
  EXPECT_THAT(brief(diff_traces(copy("0x9000", "0x1000"), copy("0x9100", "0x1000"))),
              ElementsAre("2 result d"));
  EXPECT_THAT(brief(diff_traces(copy("0x9000", "0x1000"), copy("0x9000", "0x1100"))),
              ElementsAre("2 result d"));
}

TEST_F(Diff, AnotherSizeOrLoopLengthHidesNoChangedSection) {
  const auto kernel = [](const std::string& size, const std::string& begin) {
    return call("kernel", 1,
                "b 0x2000 " + size + " to\n item a " + begin + " 80 tofrom base=0x1000");
  };
  EXPECT_THAT(brief(diff_traces(kernel("8", "0x1000"), kernel("16", "0x1100"))),
              ElementsAre("1 result a"));
  const auto loop = [](int times, const std::string& begin) {
    return call("enter", 1, "a 0x1000 800 to") +
           repeated(times, call("update", 2, "a " + begin + " 80 from"));
  };
  EXPECT_THAT(brief(diff_traces(loop(10, "0x1000"), loop(9, "0x1100"))), ElementsAre("2 result a"));
}

TEST_F(Diff, AHoistedUploadIsARiskOnlyIfTheLoopStopsAskingForIt) {
  const auto loop = [](const std::string& type) {
    return repeated(5, call("kernel", 2, "a 0x1000 80 " + type));
  };
  const std::string hoisted = call("enter", 1, "a 0x1000 80 to");
  EXPECT_EQ(diff_traces(loop("to"), hoisted + loop("present"), {"--tolerance", "0"})["passed"],
            false);
  EXPECT_EQ(diff({"a", "b", "--fail-on", "result"})["passed"], false);
  EXPECT_THAT(run_tofrom({"diff", "a", "b"}).out, HasSubstr("add --allow-risks"));
  EXPECT_EQ(diff({"a", "b", "--allow-risks"})["passed"], true);
  EXPECT_EQ(diff_traces(loop("to"), hoisted + loop("to"), {"--allow-risks"})["passed"], false);
}

/// Two versions of a program, and the worst that differs. An edit is written `<before|after>`.
struct Edit {
  std::string name;
  std::string worst;
  std::string program;
};

const std::vector<Edit> edits{
    {"the_host_may_read_before_a_later_copy_back", "risk",
     "target enter data map(to: a)\n target map(a);\n <target update from(a)|>\n target exit data "
     "map(<delete|from>: a)"},
    {"a_kernel_writes_after_an_earlier_copy_back", "result",
     "target enter data map(to: a)\n target map(a);\n <|target update from(a)>\n target map(a);\n"
     "target exit data map(<from|delete>: a)"},
    {"a_kernel_reads_before_a_later_upload", "result",
     "target enter data map(<to|alloc>: a)\n target map(a);\n <|target update to(a)>\n target "
     "map(a);"},
    {"the_host_may_write_after_an_earlier_upload", "risk",
     "target enter data map(<alloc|to>: a)\n <target update to(a)|>\n target map(a);"},
    {"an_added_copy_back_may_undo_the_host", "risk",
     "target enter data map(to: a)\n target map(a);\n target update from(a)\n target exit data "
     "map(<delete|from>: a)"},
    {"an_added_upload_may_undo_a_kernel", "risk",
     "target enter data map(to: a)\n target map(a);\n <|target update to(a)>\n target map(a);"},
    {"a_copy_back_that_brings_nothing_new", "cost",
     "target enter data map(to: a, b)\n target map(a);\n target update from(a)\n target map(b);\n"
     "target exit data map(<from|delete>: a)"},
    {"a_copy_back_of_what_a_library_may_have_written", "result",
     "target enter data map(to: p[0:8])\n target update from(p[0:8])\n target data "
     "use_device_ptr(p)\n{\n}\n"
     "target exit data map(<from|delete>: p[0:8])"},
    {"a_copy_back_through_an_attached_pointer", "result",
     "s.p = p;\n target enter data map(to: s, s.p[0:8])\n target update from(s.p[0:8])\n target "
     "map(s);\n"
     "target exit data map(<from|delete>: s.p[0:8])"},
    {"a_copy_crosses_the_second_of_two_kernels", "result",
     "target enter data map(to: a)\n target map(a);\n <target update from(a)|target map(a);>\n"
     "<target map(a);|target update from(a)>"},
    {"a_copy_crosses_a_kernel_on_other_data", "risk",
     "target enter data map(to: a, b)\n target map(a);\n <target update from(a)|target map(b);>\n"
     "<target map(b);|target update from(a)>"},
    {"a_line_that_only_one_side_has_copies_once", "result",
     "for (int i = 0; i < 3; i++) {\n <target enter data map(to: a)|>\n target map(alloc: a);\n }"},
    {"an_entry_is_made_anew", "risk",
     "target enter data map(alloc: a)\n target map(a);\n <|target exit data map(delete: a)>\n"
     "<|target enter data map(alloc: a)>\n target map(a);"},
    {"an_entry_lasts_one_kernel_of_many", "risk",
     "<target enter data map(alloc: a)|>\n for (int i = 0; i < 3; i++) {\n target map(alloc: a);\n "
     "}"},
    {"an_allocation_is_hoisted", "cost",
     "<|target enter data map(alloc: a)>\n for (int i = 0; i < 3; i++) {\n target map(alloc: a);\n "
     "}"},
    {"a_swap_is_lost", "result",
     "target enter data map(to: p[0:8], q[0:8])\n for (int i = 0; i < 4; i++) {\n"
     "target map(p[0:8], q[0:8]);\n <swap(p, q);|>\n }\n target exit data map(from: p[0:8], "
     "q[0:8])"},
    {"a_swap_changes_its_turn", "result",
     "target enter data map(to: p[0:8], q[0:8])\n for (int i = 0; i < 4; i++) {\n <|swap(p, q);>\n"
     "target map(p[0:8], q[0:8]);\n <swap(p, q);|>\n }"},
    {"an_odd_number_of_swaps", "cost",
     "target enter data map(to: p[0:8], q[0:8])\n for (int i = 0; i < <4|5>; i++) {\n"
     "target map(p[0:8], q[0:8]);\n swap(p, q);\n }\n target exit data map(from: p[0:8], q[0:8])"},
    {"a_longer_loop_moves_an_alias", "result",
     "target enter data map(to: a)\n for (int i = 0; i < <4|5>; i++) {\n p = &a[<i|i % 2>];\n"
     "target map(a);\n target update from(p[0:1])\n }"},
    {"an_alias_has_another_offset", "result",
     "target enter data map(to: a)\n p = &a[<0|4>];\n target update from(p[0:4])"},
    {"another_row_is_read", "risk",
     "for (int i = 0; i < 3; i++) {\n rows[i] = malloc(64);\n target enter data map(to: "
     "rows[i][0:8])\n }\n"
     "target update from(rows[<0|1>][0:8])"},
    {"independent_work_changes_places", "", "target map(<a|b>);\n target map(<b|a>);"},
    {"a_section_is_too_short", "risk", "target map(p[0:<8|7>]);"},
    {"a_section_is_longer", "cost", "target map(p[0:<7|8>]);"},
    {"an_update_does_not_grow_with_its_array", "result",
     "target enter data map(to: p[0:<4|8>])\n target update from(p[0:4])"},
    {"an_upload_is_rarer", "risk",
     "target enter data map(to: a)\n for (int i = 0; i < 4; i++) {\n if (i < <4|2>) {\n target "
     "update to(a)\n }\n"
     "target map(a);\n }"},
    {"a_longer_loop_copies_the_same_parts", "cost",
     "target enter data map(to: a)\n for (int i = 0; i < <6|8>; i++) {\n target map(a);\n"
     "target update from(a[i:1])\n }"},
    {"a_longer_loop_copies_other_parts", "result",
     "target enter data map(to: a)\n for (int i = 0; i < <6|8>; i++) {\n target map(a);\n"
     "target update from(a[<i|i % 4>:1])\n }"},
    {"lifetimes_overlap", "cost",
     "target enter data map(to: a)\n <target exit data map(delete: a)|>\n"
     "target enter data map(alloc: b)\n <|target exit data map(delete: a)>"},
    {"a_copy_back_is_not_waited_for", "risk",
     "target enter data map(to: a)\n target update from(a) <|nowait>"},
    {"a_wait_is_lost", "risk",
     "acc enter data copyin(a)\n acc update self(a) async(1)\n <acc wait(1)|>"},
    {"a_wait_is_for_another_queue", "risk",
     "acc enter data copyin(a)\n acc update self(a) async(1)\n acc wait(<1|2>)"},
};

class DiffOfEdits : public Diff, public testing::WithParamInterface<Edit> {};

TEST_P(DiffOfEdits, PassTheGateOnlyIfTheResultIsKnownToStay) {
  const auto& [name, worst, program] = GetParam();
  for (const std::size_t side : {0U, 1U}) {
    std::string text = program;
    for (std::size_t bar = 0; (bar = text.find('|')) != std::string::npos;) {
      const std::size_t open = text.rfind('<', bar);
      const std::size_t close = text.find('>', bar);
      text.replace(open, close - open + 1,
                   side == 0 ? text.substr(open + 1, bar - open - 1)
                             : text.substr(bar + 1, close - bar - 1));
    }
    write(side == 0 ? "a/s.c" : "b/s.c",
          "double a[8], b[8], *rows[3], *p = malloc(64), *q = malloc(64);\n"
          "struct { int n; double* p; } s;\n" +
              text + '\n');
  }
  const Json found = diff({"a/s.c", "b/s.c", "--fail-on", "result"});
  std::string seen;
  for (const char* severity : {"state", "cost", "risk", "result", "abort"}) {
    for (const Json& each : found["differences"])
      seen = each["severity"] == severity ? severity : seen;
  }
  EXPECT_EQ(seen, worst) << found["differences"].dump(1);
  EXPECT_EQ(found["passed"], worst.empty() || worst == "cost");
}

INSTANTIATE_TEST_SUITE_P(Scenarios, DiffOfEdits, testing::ValuesIn(edits),
                         [](const auto& each) { return each.param.name; });

TEST_F(Diff, TheOrderOfCallsCountsAndNotThatOfTheirLines) {
  const std::string start = call("enter", 1, "a 0x1000 8 to");
  const auto update = [](int line, const std::string& items) {
    return call("update", line, items);
  };
  const std::string up = "a 0x1000 8 to";
  const std::string down = "a 0x1000 8 from";
  EXPECT_THAT(brief(diff_traces(start + update(2, up) + update(3, down),
                                start + update(3, down) + update(2, up))),
              testing::Contains("2 result a"));
  const std::string kernel = call("kernel", 5, "a 0x1000 8");
  EXPECT_EQ(diff_traces(start + kernel + update(2, down), start + kernel + update(9, down))["same"],
            true);
}

TEST_F(Diff, ItemsWithoutNamesAreToldApartByTheirEntries) {
  const auto kernel = [](const std::string& one, const std::string& other) {
    return call("kernel", 1, "- 0x1000 8 " + one + "\n item - 0x2000 8 " + other);
  };
  EXPECT_EQ(diff_traces(kernel("to", "from"), kernel("from", "to"))["same"], false);
}

TEST_F(Diff, AnAbortOnBothSidesIsNoNewAbort) {
  write("q", "tofrom trace 1\n" + call("enter", 1, "a 0x1000 80 to") +
                 call("enter", 2, "a 0x1000 160 to"));
  const Json found = diff({"q", "--against", "gcc-12", "--fail-on", "result"});
  EXPECT_THAT(brief(found), testing::Contains("2 state a"));
  EXPECT_EQ(found["passed"], true);
}

TEST_F(Diff, SpellsAFileOneWayAndKeepsNotesInJUnit) {
  const std::string enter = "enter at=/src/s.c:1\n item a 0x1000 8 to\n";
  const Json found =
      diff_traces(enter + "end code=0\n", call("enter", 1, "a 0x1000 8") + "end code=3\n",
                  {"--junit", "out.xml"});
  EXPECT_EQ(found["differences"][0]["file"], "/src/s.c");
  EXPECT_THAT(read_file(folder_ / "out.xml"), HasSubstr("the exit status is 3 in B, and 0 in A"));
}

using DiffOfRuns = WithDiff<ProgramTestWith<std::string>>;

TEST_P(DiffOfRuns, TwoRecordingsOfAThreadedProgramAreTheSame) {
  for (const char* name : {"a", "b"}) {
    const Words command{program(GetParam())};
    ASSERT_EQ((GetParam().starts_with("gcc") ? record_gcc(command) : record(command)).status, 0);
    fs::rename(folder_ / "run", folder_ / name);
  }
  const Json found = diff({"a", "b"});
  EXPECT_EQ(found["same"], true) << found.dump(1);
  EXPECT_EQ(found["a"]["totals"]["allocs"], replay("a")["totals"]["allocs"]);
}

INSTANTIATE_TEST_SUITE_P(Threads, DiffOfRuns,
                         testing::ValuesIn(programs_in({"threads", "gcc_threads"})), test_name_of);

using DiffOfPrograms = WithDiff<ProgramTest>;

TEST_F(DiffOfPrograms, ADescriptorThatIsNoLongerSentIsOnlyACost) {
  record({program("cases/descriptor_each_launch")});
  fs::rename(folder_ / "run", folder_ / "wasteful");
  record({program("cases/descriptor_each_launch_fixed")});
  const Json found = diff({"wasteful", "run", "--tolerance", "0"});
  EXPECT_EQ(found["same"], false);
  EXPECT_EQ(found["passed"], true) << found.dump(1);
}

TEST_F(DiffOfPrograms, AFaultAndItsFixDifferAtTheLineOfTheLostCopy) {
  record({program("cases/refcount_hides_copy_back_fixed")});
  fs::rename(folder_ / "run", folder_ / "fixed");
  record({program("cases/refcount_hides_copy_back")});
  const int line = line_of("cases/refcount_hides_copy_back", "HERE");
  EXPECT_THAT(brief(diff({"fixed", "run"})),
              testing::Contains(std::to_string(line) + " result field"));
}

TEST_F(DiffOfPrograms, ReplayTranslatesOnlyWhenAsked) {
  record({program("llvm/pointer_attach")});
  const Json translated = replay("run", {"--runtime", "gcc-12", "--translate"});
  EXPECT_EQ(translated["translated"], true);
  EXPECT_TRUE(translated["verified"].is_null());
  EXPECT_EQ(translated["totals"], diff({"run", "--against", "gcc-12"})["b"]["totals"]);
  const Outcome as_recorded = run_tofrom({"replay", "run", "--runtime", "gcc-12"});
  EXPECT_EQ(as_recorded.status, 1);
  EXPECT_THAT(as_recorded.out, HasSubstr("--translate"));
}

}  // namespace
}  // namespace tofrom::command_test
