// The life of a variable or a line: what each directive did for it, and why.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "devices/totals.h"
#include "replay/check/watch.h"
#include "replay/explain/subject.h"
#include "replay/ranks/tally.h"

namespace tofrom::explain {

/// An entry's counts on both sides of an effect.
struct CountChange {
  Counts before;
  Counts after;

  bool operator==(const CountChange&) const = default;
};

/// Who changed the data. The contents cannot tell the host's write from another device's copy back.
enum class Write : std::uint8_t { host, device, host_or_other_device };

/// The effects of a step that are alike.
struct Action {
  EffectKind kind{};
  Reason reason{};
  /// If so, it is what the contents showed, and no effect.
  std::optional<Write> seen;
  std::string variable;
  /// It is about the variable's descriptor, or a pointer that the compiler maps for it.
  bool is_descriptor = false;
  /// Over all the step's calls.
  Transfers amount;
  /// In the first of them and in the last, if it is about counts.
  std::optional<CountChange> first;
  CountChange last;
  /// For a copy that was skipped, the lines that held the entry the first time.
  std::vector<Symbol> holders;
};

/// The calls from one line that did the same.
struct Step {
  SharedSymbol site;
  /// Such as `enter data on device 0`.
  std::string call;
  std::uint64_t times = 0;
  std::uint64_t first_event = 0;
  std::uint64_t last_event = 0;
  /// Neighbours that took turns share this, which is else 0.
  std::uint32_t loop = 0;
  std::vector<Action> actions;
};

/// Processes that took the same steps share one.
struct History {
  Process process;
  std::uint64_t processes = 1;
  /// Those of a job, with the bytes that each moved. The rest is the first one's.
  ranks::Tally ranks;
  /// In order of their first calls.
  std::vector<Step> steps;
  Totals totals;
  /// Entries of the variable that outlast the process, and the lines that hold them.
  std::uint64_t still_mapped = 0;
  std::vector<Symbol> holders;
};

struct Explanation {
  Subject subject;
  std::string runtime;
  std::vector<History> histories;
  Notes notes;
  Coverage job;
};

/// A variable's storage is followed under any name, from when it is first called by this one.
/// Throws Error, with what there is instead, if the trace has no such subject.
Explanation explain(TraceReader& trace, const RuleChoice& rules, const Subject& subject,
                    const check::Options& options = {});

std::string explanation_text(const Explanation& explanation, bool colour);
std::string explanation_json(const Explanation& explanation);

}  // namespace tofrom::explain
