// Scenarios: against what compilers make of the same text, MLIR's flags, and the page of departures.
#include <fmt/format.h>

#include <map>
#include <regex>

#include "test/support/command_fixture.h"
#include "traces/lowering/translator.h"
#include "traces/trace_reader.h"

namespace tofrom::command_test {
namespace {

using testing::ElementsAre;
using testing::ElementsAreArray;

std::string source_of(const std::string& name) { return TOFROM_SOURCE_DIR "/test/programs/" + name; }

/// A trace's calls in words that leave out where things lie, but not which are the same.
class CallList {
 public:
  explicit CallList(const fs::path& path) : trace_(path) {
    Translator translator(trace_.symbols());
    const bool translates = translator.begin_process(trace_.next_process().value_or(Process{}), Lowering::clang_22, Lowering::clang_22);
    while (const Record* given = trace_.next_record()) {
      const Event& event = (translates ? translator.translate(*given) : *given).event;
      if (!starts_mapping_call(event) || event.kind == EventKind::select_device) continue;
      call_ = fmt::format("line {}, kind {}, devices {} {}, traits {:#x}", trace_.symbols()[event.site].line,
                          static_cast<int>(event.kind), event.device, event.source_device, bits(event.traits));
      lines.push_back(call_);
      for (const Item& item : event.items) add(item, event.kind);
    }
  }

  Words lines;

 private:
  void add(const Item& item, EventKind kind) {
    const bool is_indirect = has(item.type, MapType::attach | MapType::pointer_and_object);
    // The recorder reads no pointer on the way out, and a strided item's address is the compiler's.
    const bool has_offset = !has(item.type, MapType::strided) && (!is_indirect || kind == EventKind::enter || kind == EventKind::kernel);
    lines.push_back(fmt::format("{}: object {} + {}, {} bytes, type {:#x}, member of {}, words {}", call_,
                                objects_.try_emplace(item.base, objects_.size()).first->second,
                                has_offset ? item.begin - (is_indirect ? item.pointer : item.base) : 0,
                                item.bytes, bits(item.type), item.member_of, fmt::join(item.words, ",")));
    for (const Item& component : item.components) add(component, kind);
  }

  TraceReader trace_;
  std::string call_;
  std::map<Address, std::size_t> objects_;
};

using SameText = ProgramTestWith<std::string>;

TEST_P(SameText, MakesTheCompilersCalls) {
  const std::string name = GetParam().substr(0, GetParam().find('.'));
  ASSERT_EQ(record({program(name)}).status, 0);
  const Words real = CallList(folder_ / "run").lines;
  const Words typed = CallList(source_of(GetParam())).lines;
  ASSERT_GT(real.size(), 50U);
  for (std::size_t i = 0; i < std::min(real.size(), typed.size()); ++i) ASSERT_EQ(typed[i], real[i]);
  EXPECT_EQ(typed.size(), real.size());
  EXPECT_EQ(replay(source_of(GetParam())).at("totals"), verify().at("totals"));
}

INSTANTIATE_TEST_SUITE_P(Scenario, SameText, testing::Values("llvm/also_scenario.c", "llvm/also_scenario_fortran.f90"));

}  // namespace
}  // namespace tofrom::command_test
