// The reducer, with made-up symptoms.
#include "replay/reduce/reduce.h"

#include <set>

#include "test/support/unit_traces.h"

namespace tofrom::reduce {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

/// Shows in any trace that has calls from all of some lines.
class HasLines final : public Symptom {
 public:
  HasLines(const Symbols& symbols, std::set<std::uint32_t> lines)
      : symbols_(symbols), lines_(std::move(lines)) {}

  bool find_in(const MemoryTrace& calls, const Wanted& /*wanted*/) override {
    return shows_in(calls);
  }
  bool shows_in(const MemoryTrace& calls) override {
    std::set<std::uint32_t> missing = lines_;
    for (const Record& record : calls.records) missing.erase(symbols_[record.event.site].line);
    return missing.empty();
  }
  std::string agreement() const override { return "all agree"; }

 private:
  const Symbols& symbols_;
  std::set<std::uint32_t> lines_;
};

/// The lines of the calls that are left.
std::vector<std::uint32_t> reduced(const std::string& text, const std::set<std::uint32_t>& needed,
                                   std::size_t window_events = 1'000'000) {
  const unit::ScratchFile file("tofrom trace 1\n" + text);
  TraceReader trace(file.path());
  HasLines symptom(trace.symbols(), needed);
  ReduceOptions options;
  options.time_limit = std::chrono::hours(1);
  options.window_events = window_events;
  std::vector<std::uint32_t> lines;
  for (const Record& record : reduce(trace, symptom, options).shrunk.trace.records)
    lines.push_back(trace.symbols()[record.event.site].line);
  return lines;
}

std::string loop(int turns) {
  std::string text;
  for (int i = 0; i < turns; ++i)
    text +=
        "enter at=a.c:90\nitem a 0x1000 8 to\nkernel at=a.c:91\nexit at=a.c:92\nitem a 0x1000 8\n";
  return text;
}

TEST(Reducer, FindsScatteredCalls) {
  std::string text;
  for (int line = 1; line <= 5; ++line) text += loop(100) + fmt::format("update at=a.c:{}\n", line);
  EXPECT_THAT(reduced(text + loop(100), {1, 2, 3, 4, 5}), ElementsAre(1, 2, 3, 4, 5));
}

TEST(Reducer, KeepsRegionsAndSplitCallsWhole) {
  EXPECT_THAT(reduced("enter region at=a.c:1\nenter region at=a.c:2\nexit region at=a.c:3\n"
                      "kernel phases=map thread=1 at=a.c:4\nkernel phases=map thread=2 at=a.c:5\n"
                      "kernel phases=unmap,settle thread=1 at=a.c:6\nexit region at=a.c:7\n"
                      "kernel phases=unmap,settle thread=2 at=a.c:8\n",
                      {4, 7}),
              ElementsAre(1, 4, 6, 7));
}

TEST(Reducer, KeepsTheImageAndTheMemoryThatACallUses) {
  EXPECT_THAT(reduced("register handle=1 at=a.c:1\nregister handle=2 at=a.c:2\n"
                      "allocate at=a.c:3\nitem - 0 64 address=0x5000\n"
                      "allocate at=a.c:4\nitem - 0 64 address=0x6000\n"
                      "associate at=a.c:5\nitem a 0x1000 8 address=0x5008\n"
                      "unregister handle=1 at=a.c:6\n",
                      {5}),
              ElementsAre(1, 3, 5));
}

TEST(Reducer, GivesAForkedChildItsParentsCalls) {
  EXPECT_THAT(reduced("process pid=1\nupdate at=a.c:1\nfork handle=7\nupdate at=a.c:2\nend\n"
                      "process pid=2\nupdate at=a.c:3\nend\n"
                      "process pid=3 forked-from=7\nupdate at=a.c:3\nend\ndone\n",
                      {1, 3}),
              ElementsAre(1, 3));
}

TEST(Reducer, DropsTheTurnsOfLoopsFromATraceTooLongToHold) {
  const std::string start = "enter at=a.c:1\nitem b 0x2000 8 to\n";
  EXPECT_THAT(reduced(start + loop(1000) + "update at=a.c:2\n", {1, 2}, 100), ElementsAre(1, 2));
}

TEST(Reducer, RefusesATraceWhoseCallsAllStillCount) {
  std::string text;
  for (int i = 0; i < 1000; ++i) text += "enter at=a.c:1\nitem b 0x2000 8 to\n";
  EXPECT_THAT(unit::error_of([&] { reduced(text, {2}, 100); }), HasSubstr("too large"));
}

}  // namespace
}  // namespace tofrom::reduce
