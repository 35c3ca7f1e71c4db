// The calls that Clang and Flang make for directives.
#include <algorithm>

#include "traces/llvm_abi.h"
#include "traces/rerun/encoding.h"
#include "traces/rerun/planner.h"

namespace tofrom::rerun {
namespace {

/// That of the release's own compiler, since none reads a later one.
std::uint64_t kernel_arguments_version(int release) {
  return release < 16 ? 1 : release < 19 ? 2 : 3;
}

/// No libomptarget has classic Flang's forms with dependences or a parallel region.
EntryPoint without_classic_suffix(EntryPoint entry) {
  std::string symbol(row_of(entry).symbol);
  for (const std::string_view suffix : {"_depend", "_parallel"}) {
    if (const std::size_t at = symbol.find(suffix); at != std::string::npos) {
      return entry_point_named(symbol.erase(at, suffix.size()));
    }
  }
  return entry;
}

}  // namespace

void Planner::llvm_directive(const Record& record) {
  const Event* event = &record.event;
  // libomptarget has no data constructs: the end passes the items of the start again.
  Event region_end;
  if (has(event->traits, Trait::region) && event->kind == EventKind::enter) {
    thread_->regions.push_back(*event);
  } else if (has(event->traits, Trait::region) && event->kind == EventKind::exit) {
    if (thread_->regions.empty()) return;
    region_end = std::move(thread_->regions.back());
    thread_->regions.pop_back();
    region_end.kind = EventKind::exit;
    event = &region_end;
  }

  const bool is_nowait = has(event->traits, Trait::nowait);
  const bool has_mappers = std::ranges::any_of(
      event->items, [](const Item& item) { return has(item.type, MapType::mapper); });
  Record wanted{.event = {.kind = event->kind}, .truth = {}};
  if (row_of(record.entry).symbol.starts_with("__tgt_") &&
      (!has_mappers || has_in_name(record.entry, "_mapper") ||
       has_in_name(record.entry, "_kernel"))) {
    wanted.entry = without_classic_suffix(record.entry);
  }
  // From release 16 a flag says `nowait`.
  const bool has_flag =
      row_of(wanted.entry).symbol == "__tgt_target_kernel" && setup_.library.release >= 16;
  const EntryPoint entry = entry_for(wanted, flag_if(is_nowait && !has_flag, Trait::nowait));

  const Operand none{};
  const Operand device = device_argument(device_for(event->device));
  const Operand teams = operand(record.teams);
  const Operand threads = operand(record.thread_limit);
  Step& step = add_call(*event, entry, {});
  add_llvm_items(step, *event);
  if (has_in_name(entry, "_kernel")) {
    const std::uint64_t words[] = {kernel_arguments_version(setup_.library.release),
                                   record.trip_count, is_nowait ? 1U : 0U, teams.value,
                                   threads.value};
    append(step, {none,
                  device,
                  teams,
                  threads,
                  {Space::kernel},
                  add_words(step, words, Space::kernel_arguments)});
  } else {
    const bool is_named = has_in_name(entry, "_mapper");
    if (is_named) append(step, {none});
    append(step, {device});
    if (event->kind == EventKind::kernel) append(step, {{Space::kernel}});
    append(step, {operand(step.items.size()),
                  {Space::bases},
                  {Space::begins},
                  {Space::sizes},
                  {Space::types}});
    if (is_named) append(step, {{Space::names}, {Space::mappers}});
    if (has_in_name(entry, "_teams")) append(step, {teams, threads});
  }
  if (has_in_name(entry, "_nowait")) append(step, {none, none, none, none});
}

void Planner::add_llvm_items(Step& step, const Event& event) {
  for (const Item& item : event.items) {
    const auto index = static_cast<std::uint32_t>(step.items.size());
    step.items.push_back(llvm_item(step, event, item));
    if (has(item.type, MapType::returns_address) && has(event.phases, Phase::map)) {
      step.items.back().result = expect_result(device_for(event.device), item.device_address);
    }
    step.items.back().mapper = has(item.type, MapType::mapper) ? 1 : 0;
    for (const Item& component : item.components) {
      step.components.push_back(llvm_item(step, event, component));
      step.components.back().mapper = index;
    }
  }
}

ListItem Planner::llvm_item(Step& step, const Event& event, const Item& item) {
  ListItem listed{host(item.base), host(item.begin), item.bytes, llvm_type_of(item)};
  if (has(item.type, MapType::strided) && event.kind == EventKind::update) {
    // With no dimensions, the runtime would read some that are not there.
    if (item.words.empty()) listed.type &= ~llvm::non_contig;
    if (!item.words.empty()) listed.begin = add_words(step, item.words);
    listed.size = item.words.size() / 3;
  } else if (has(item.type, MapType::pointer_and_object | MapType::attach) &&
             !has(item.type, MapType::literal) &&
             (event.kind == EventKind::enter || event.kind == EventKind::kernel)) {
    set_pointer(step, item);
  }
  if (has(item.type, MapType::attach) && setup_.library.release < 22) {
    setup_.notes.add(setup_.library.runtime() +
                     " takes Clang 22's attach items for plain ones. With --translate it gets the "
                     "calls that its own compiler makes");
  }
  return listed;
}

}  // namespace tofrom::rerun
