#include "replay/summary/summary.h"

#include "test/support/unit_replay.h"

namespace tofrom::unit {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::Not;

std::string text_of(const Replayed& run) {
  return summary_text(run.result, run.trace.symbols(), {});
}

std::string json_of(const Replayed& run) {
  return summary_json(run.result, run.trace.symbols(), nullptr);
}

TEST(Summary, TotalsGoByLineAndVariableWithTheMostMovedFirst) {
  const Replayed run(R"(
    enter at=heat.c:3
      item small 0x1000 8 to
    kernel at=heat.c:5
      item large 0x2000 64 tofrom
    kernel at=heat.c:5
      item large 0x2000 64 from)");
  EXPECT_EQ(run.result.breakdown.total(), (Totals{{3, 136}, 2, {2, 72}, {2, 128}}));
  EXPECT_EQ(run.result.peak_bytes, 72U);
  EXPECT_EQ(run.result.still_mapped, (Transfers{1, 8}));
  const auto rows = run.result.breakdown.rows(run.trace.symbols());
  ASSERT_EQ(rows.size(), 2U);
  EXPECT_EQ(rows[0].variable, "large");
  EXPECT_EQ(rows[0].site.line, 5U);
  EXPECT_THAT(text_of(run), AllOf(HasSubstr("heat.c:5"), HasSubstr("not verified")));
}

TEST(Summary, CutTraceIsCalledIncomplete) {
  const Replayed run("process pid=1\nenter\nenter\n");
  EXPECT_THAT(text_of(run), HasSubstr("cut short"));
  EXPECT_THAT(json_of(run), HasSubstr("\"complete\": false"));
}

TEST(Summary, ChildWithoutItsParentGetsANote) {
  EXPECT_THAT(text_of(Replayed("process forked-from=7\nenter\n")), HasSubstr("empty tables"));
}

TEST(Summary, RunawayTransferIsAnErrorThatNamesItsEvent) {
  const std::string calls = "enter\nupdate\n item a 8 2 to strided words=0,0xffffffffff,7,0,1,4";
  EXPECT_THAT(error_of([&] { Replayed{calls}; }), HasSubstr("event 2"));
}

/// Has `escaped` in every text that a summary shows: heading, table, abort and mismatch.
std::string trace_that_says(std::string_view escaped) {
  return fmt::format(R"(
    process pid=1 truth=operations program="{0}" host="{0}" rank="{0}"
    enter at="{0}:3"
      item "{0}" 0x1000 8 to
      item "{0}" 0x2000 8 present
    end how=killed code=6
    done)",
                     escaped);
}

// Escape, bell, delete, and the one-character form of "escape [".
constexpr std::string_view controls = R"(\033[2J\007\177\302\233)";

auto IsInert() {
  return AllOf(Not(HasSubstr("\033")), Not(HasSubstr("\007")), Not(HasSubstr("\177")),
               Not(HasSubstr("\302\233")), HasSubstr("[2J"));
}

TEST(Summary, TextKeepsControlCharactersInert) {
  EXPECT_THAT(text_of(Replayed(trace_that_says(controls))), IsInert());
}

TEST(Summary, JsonKeepsControlCharactersInert) {
  EXPECT_THAT(json_of(Replayed(trace_that_says(controls))), IsInert());
}

TEST(Summary, JsonHoldsOnlyUtf8) {
  EXPECT_THAT(json_of(Replayed(trace_that_says(R"(caf\351)"))), Not(HasSubstr("\351")));
}

TEST(Summary, SharedBlockAndUploadCountForEachVariableWithItsOwnBytes) {
  const Replayed run(R"(
    process runtime=gcc-12
    kernel at=heat.c:5
      item first 0x1000 12 to
      item second 0x2000 40 tofrom align=8)");
  EXPECT_EQ(run.result.breakdown.total(), (Totals{{1, 72 + 31}, 1, {1, 72}, {1, 40}}));
  std::map<std::string, Totals> rows;
  for (const auto& row : run.result.breakdown.rows(run.trace.symbols()))
    rows[row.variable] = row.totals;
  EXPECT_EQ(rows["first"], (Totals{{1, 12}, 0, {1, 12}, {}}));
  EXPECT_EQ(rows["second"], (Totals{{1, 40}, 0, {1, 40}, {1, 40}}));
  EXPECT_EQ(rows[std::string(Breakdown::remainder)], (Totals{{1, 20 + 31}, 1, {1, 20}, {}}));
}

}  // namespace
}  // namespace tofrom::unit
