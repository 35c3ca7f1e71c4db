#include "replay/fuzz/generator.h"

#include <set>

#include "replay/fuzz/draft.h"

namespace tofrom::fuzz {
namespace {

// A runtime reads its environment once, so neighbouring seeds share one.
Process process_for(std::uint64_t seed, const rerun::Library& library) {
  using Setting = std::pair<const char*, const char*>;
  Process process;
  process.runtime = library.runtime();
  Random random(seed / cases_per_environment);
  if (random.one_in(2)) return process;
  if (!library.is_gcc && random.one_in(30)) {
    process.environment["OMP_TARGET_OFFLOAD"] = "disabled";
    return process;
  }
  if (library.is_gcc) {
    if (random.one_in(3)) process.environment["OMP_TARGET_OFFLOAD"] = "mandatory";
    return process;
  }
  const auto [name, value] =
      random.pick<Setting>({{"LIBOMPTARGET_TREAT_ATTACH_AUTO_AS_ALWAYS", "1"},
                            {"LIBOMPTARGET_MEMORY_MANAGER_THRESHOLD", "0"},
                            {"LIBOMPTARGET_MEMORY_MANAGER_THRESHOLD", "32"},
                            {"LIBOMPTARGET_MAP_FORCE_ATOMIC", "0"},
                            {"OMP_TARGET_OFFLOAD", "mandatory"}});
  process.environment[name] = value;
  // Not every release takes every word for a switch.
  if (std::string_view(name) == "LIBOMPTARGET_MAP_FORCE_ATOMIC")
    process.environment[name] = random.pick({"0", "false", "FALSE", "False", "off"});
  return process;
}

/// Asks about both ends of each entry, and about places that the calls named.
void probe(Draft& draft, std::size_t most) {
  std::set<std::pair<std::int32_t, Address>> named;
  for (const Record& record : draft.records()) {
    const Event& event = record.event;
    if (event.kind > EventKind::kernel && event.kind != EventKind::associate) continue;
    for (const Item& item : event.items) {
      if (event.device == 0 || event.device == 1) named.emplace(event.device, item.storage().begin);
    }
  }
  for (const Mapping& entry : draft.entries()) {
    for (const Address edge : {entry.host.begin, entry.host.end() - 1, entry.host.end()})
      named.emplace(entry.device, edge);
  }
  for (const auto& [device, address] : named) {
    if (draft.random.below(named.size()) >= most) continue;
    draft.device = device;
    ask_if_present(draft, address);
  }
}

/// A runtime that hides its counts shows them by the release that frees an entry.
void drain(Draft& draft, Caller& caller) {
  constexpr std::uint64_t most_releases = 4;
  for (const Mapping& entry : draft.entries()) {
    draft.device = entry.device;
    for (std::uint64_t i = 0; i < std::min(entry.counts.total(), most_releases); ++i)
      caller.release(entry.host);
  }
}

}  // namespace

MemoryTrace generate_case(std::uint64_t seed, const rerun::Library& library,
                          const RuleChoice& rules) {
  const Process process = process_for(seed, library);
  const Rules chosen = rules.choose(process).rules;
  Draft draft(seed, library, chosen, process);
  Random& random = draft.random;
  const std::unique_ptr<Caller> caller = library.is_gcc ? gomp_caller(draft) : llvm_caller(draft);

  caller->start();
  const std::size_t calls = random.pick({8U, 16U, 24U, 32U, 48U});
  for (std::size_t tries = 0; draft.records().size() < calls && tries < 4 * calls; ++tries) {
    caller->step();
    if (random.one_in(25)) probe(draft, 3);
  }
  if (random.one_in(3)) {
    if (std::optional<MemoryTrace> ended = draft.end_abruptly()) return std::move(*ended);
  }
  caller->finish();
  probe(draft, 12);
  if (random.one_in(2)) {
    drain(draft, *caller);
    probe(draft, 4);
  }
  return draft.end();
}

bool is_defined(const MemoryTrace& calls, const Rules& rules) {
  Forecast forecast(rules);
  for (const Record& record : calls.records) {
    const Forecast::Outcome outcome = forecast.apply(record.event);
    if (outcome.hazard == Hazard::dangling_construct) return &record == &calls.records.back();
    if (outcome.hazard != Hazard::none) return false;
    if (outcome.abort) break;
  }
  return true;
}

}  // namespace tofrom::fuzz
