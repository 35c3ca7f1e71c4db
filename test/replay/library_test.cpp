// The public library: sessions, traces and matchers.
#include <gtest/gtest-spi.h>
#include <unistd.h>

#include "replay/library/tofrom.h"
#include "test/support/unit_engine.h"

namespace tofrom::unit {
namespace {

using testing::ElementsAre;
using testing::Not;

Event directive(EventKind kind, Items items) { return {.kind = kind, .items = std::move(items)}; }

const Event enter_a = directive(EventKind::enter, {map(a, to)});
const Event exit_a = directive(EventKind::exit, {map(a, from)});

struct Diary : Subscriber {
  void on_process(const Process& process) override { heard.push_back(process.program); }
  void on_call(std::uint64_t number, const Record&, std::span<const Effect>) override {
    heard.push_back(std::to_string(number));
    if (reaction) std::exchange(reaction, {})();
  }
  void on_sync_point(const std::string& name) override { heard.push_back(name); }

  std::vector<std::string> heard;
  /// To the next call.
  std::function<void()> reaction;
};

struct Library : testing::Test {
  ~Library() override { std::filesystem::remove(path); }

  /// Two processes, of which the second enters twice.
  void write_sample(TraceFormat format) const {
    write_trace(path, format, [](OutputTrace& output) {
      Event named = enter_a;
      named.site = output.site({.text = "main", .file = "app.c", .line = 12});
      named.items[0].name = output.name({.text = "a", .file = ""});
      Process process;
      process.program = "first";
      output.begin_process(process);
      output.write(exit_a);
      process.program = "second";
      output.begin_process(process);
      output.write(named);
      output.write(named);
    });
  }

  const std::string path = testing::TempDir() + "tofrom-library-" + std::to_string(getpid());
  Session session;
  Diary early;
  Diary late;
};

TEST_F(Library, SubscriberHearsOnlyWhileSubscribed) {
  session.apply(enter_a);
  session.subscribe(early);
  session.subscribe(early);
  {
    Diary gone;
    session.subscribe(gone);
  }
  session.apply(enter_a);
  session.unsubscribe(early);
  session.apply(exit_a);
  EXPECT_THAT(early.heard, ElementsAre("2"));
  EXPECT_EQ(session.mappings().at(0).counts, (Counts{1, 0}));
}

TEST_F(Library, LateSubscriberGetsWhatWasHeldAndThenTheRest) {
  session.apply(enter_a);
  session.hold();
  session.apply(exit_a);
  session.sync_point("left");
  Expectations expected;
  expected.expect_at("left", Does({{from_device, a}, {free, a}}));
  session.subscribe(expected);
  session.subscribe(early);
  session.release();
  session.subscribe(late);
  session.apply(enter_a);
  EXPECT_THAT(early.heard, ElementsAre("2", "left", "3"));
  EXPECT_THAT(late.heard, ElementsAre("3"));
}

TEST_F(Library, SubscriberCanChangeTheSessionFromItsCallback) {
  session.hold();
  early.reaction = [&] {
    session.sync_point("point");
    session.subscribe(late);
    session.unsubscribe(early);
    EXPECT_THROW(session.apply(exit_a), std::logic_error);
  };
  session.subscribe(early);
  session.apply(enter_a);
  session.apply(exit_a);
  EXPECT_THAT(early.heard, ElementsAre("1"));
  EXPECT_THAT(late.heard, ElementsAre("1", "point", "2"));
}

TEST_F(Library, WrittenTraceReplaysWithItsSyncPoints) {
  for (const TraceFormat format : {TraceFormat::text, TraceFormat::binary}) {
    write_sample(format);
    InputTrace input(path);
    Diary diary;
    session.subscribe(diary);
    session.sync_point_after(2, "entered");
    const ReplaySummary summary = session.replay(input);
    EXPECT_THAT(diary.heard, ElementsAre("first", "1", "second", "2", "entered", "3"));
    EXPECT_EQ(summary.totals.to_device, (Transfers{1, a.bytes}));
  }
}

TEST_F(Library, TraceCanBeFilteredInPlace) {
  write_sample(TraceFormat::binary);
  InputTrace input(path);
  write_trace(path, TraceFormat::text, [&](OutputTrace& output) {
    output.name({.text = "another", .file = ""});
    input.next_process();
    input.next_process();
    output.write(*input.next_record(), input);
  });
  InputTrace filtered(path);
  ASSERT_TRUE(filtered.next_process());
  const Event event = filtered.next_record()->event;
  EXPECT_EQ(filtered[event.site].line, 12);
  EXPECT_EQ(filtered[event.items.at(0).name].text, "a");
  EXPECT_EQ(filtered.next_record(), nullptr);
}

TEST_F(Library, BadInputThrowsAndLeavesTheOldTrace) {
  write_sample(TraceFormat::text);
  const auto size = std::filesystem::file_size(path);
  for (const Event& bad : {Event{.kind = EventKind::copy}, Event{.site = SiteId{9}}}) {
    EXPECT_THROW(write_trace(path, TraceFormat::text, [&](OutputTrace& out) { out.write(bad); }),
                 std::runtime_error);
  }
  EXPECT_EQ(std::filesystem::file_size(path), size);
  EXPECT_THROW(session.apply({.kind = EventKind::copy}), std::runtime_error);
  EXPECT_THROW(Session("unheard-of"), std::runtime_error);
}

TEST_F(Library, SyncPointDemandsWhatWasExpectedSoFar) {
  Expectations expected;
  session.subscribe(expected);
  expected.expect(Includes({{from_device, a}}));
  session.apply(enter_a);
  EXPECT_NONFATAL_FAILURE(session.sync_point("too early"), "at the sync point \"too early\"");
  expected.expect(Never({to_device}));
  session.apply(exit_a);
  session.sync_point("after");
  EXPECT_NONFATAL_FAILURE(Expectations().expect_at("lost", DoesNoWork()), "\"lost\" never came");
  EXPECT_NONFATAL_FAILURE(Expectations().expect(Includes({{launch}})), "at the end");
}

const Effects sample_effects{{.kind = allocate, .reason = not_present, .host = a},
                             {.kind = to_device, .reason = new_entry, .host = a},
                             {.kind = launch},
                             {.kind = to_device, .reason = new_entry, .host = b},
                             {.kind = free, .reason = last_reference, .host = a}};

TEST(Matchers, TellOrderFromSetAndAllFromSome) {
  EXPECT_THAT(sample_effects, Does({{allocate, a}, {to_device}, {any, b}, {free}}));
  EXPECT_THAT(sample_effects, Does({{allocate}, {to_device}, {launch}, {to_device}, {free}}));
  EXPECT_THAT(sample_effects, Not(Does({{allocate}, {to_device}, {to_device}})));
  EXPECT_THAT(sample_effects, Not(Does({{free}, {to_device}, {to_device}, {allocate}})));
  EXPECT_THAT(sample_effects, DoesInAnyOrder({{free}, {to_device}, {to_device, a}, {allocate}}));
  EXPECT_THAT(sample_effects,
              Not(DoesInAnyOrder({{free}, {to_device, a}, {to_device, a}, {allocate}})));
  EXPECT_THAT(sample_effects, Includes({{launch}, {.bytes = 128}}));
  EXPECT_THAT(sample_effects, Not(Includes({{free}, {launch}})));
  EXPECT_THAT(sample_effects, IncludesInAnyOrder({{free}, {launch}}));
  EXPECT_THAT(sample_effects, Never({.kind = to_device, .device = 1}));
  EXPECT_THAT(sample_effects, Not(Never({any, any, last_reference})));
}

TEST(Matchers, FailureShowsOnlyTheDifferenceAsSuch) {
  testing::StringMatchResultListener message;
  Does({{allocate, a}, {from_device, a}, {to_device, b}, {free, a}})
      .MatchAndExplain(sample_effects, &message);
  EXPECT_THAT(message.str(), testing::MatchesRegex(
                                 "[^\n]*\n  allocate[^\n]*\n\\+ [^\n]*64 B at 0x1000[^\n]*\n"
                                 "- [^\n]*64 B at 0x1000\n  [^\n]*0x2000[^\n]*\n  free[^\n]*\n"));
}

}  // namespace
}  // namespace tofrom::unit
