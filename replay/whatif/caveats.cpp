#include "replay/whatif/caveats.h"

#include <algorithm>

#include "replay/check/watch.h"
#include "replay/wording.h"

namespace tofrom::whatif {

Change beyond_log(const ReplayResult& replayed) {
  using enum Change;
  if (replayed.processes.empty() || !replayed.processes.front().process.is_imported()) return none;
  const Gap gaps = replayed.processes.front().process.gaps;
  return trim | flag_if(has(gaps, Gap::addresses), flatten) |
         flag_if(has(gaps, Gap::single_copies), batch) |
         flag_if(has(gaps, Gap::allocations), pool | hoist | flatten | unified) |
         flag_if(has(gaps, Gap::copies), pin | batch | overlap | hoist | flatten | unified);
}

void add_notes(const ReplayResult& replayed, const std::optional<Abort>& abort,
               const Symbols& symbols, Study& study) {
  if (abort) {
    study.notes.add(fmt::format(
        "{}: {} aborts here: {}. The times leave out what such calls would have done",
        place_of(symbols[abort->site]), replayed.runtime, explanation(abort->effect.reason)));
  }
  check::add_notes_of(replayed, symbols, study.notes);
  if (replayed.processes.empty()) study.notes.add("the trace has no process");
  if (replayed.mapping_calls != 0 && study.baseline.totals == Totals{})
    study.notes.add(
        "no data reached a device, so there is none to save; 'replay --events' says why");
  const Times& times = study.baseline.times;
  const bool has_times = times.host_seconds + times.kernel_seconds != 0;
  const auto assumes_no_write = [](const Prediction& scenario) {
    return has(scenario.changes, Change::hoist) && !scenario.assumptions.empty();
  };
  for (const auto& [process, ending, unreturned] : replayed.processes) {
    if (!ending.is_complete()) study.notes.add(describe(process) + ' ' + describe(ending));
    if (process.contents == Contents::none && process.pid != 0 &&
        std::ranges::any_of(study.scenarios, assumes_no_write)) {
      study.notes.add(
          "with 'record --contents', hoist keeps the copies that a write needs, and trim sees "
          "those of unchanged bytes");
    }
    if (has_times && process.truth == Truth::none)
      study.notes.add("only calls were recorded, so a kernel's time includes that of its copies");
  }
  if (study.timed == Timed::replay) return;
  if (!has_times) {
    study.notes.add("the trace has no times, so the host and the kernels take none");
  } else if (study.machine.kernel_speed == 1 && study.machine.copy_engines != 0 &&
             2 * times.kernel_seconds > times.seconds) {
    study.notes.add(
        "kernels take most of the time, as recorded; if that was on a CPU, try --set "
        "kernel_speed=20");
  }
}

}  // namespace tofrom::whatif
