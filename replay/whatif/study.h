// Predicts what a trace costs on a machine, as recorded and after changes. docs/whatif.md has more.
#pragma once

#include <functional>
#include <future>
#include <span>
#include <string>
#include <vector>

#include "devices/machine.h"
#include "replay/check/check.h"
#include "replay/rule_choice.h"
#include "replay/whatif/prediction.h"
#include "traces/notes.h"
#include "traces/trace_reader.h"

namespace tofrom::whatif {

/// Whose time is predicted.
enum class Timed : std::uint8_t {
  program,
  /// That of `replay --device`, which has no host work and empty kernels, and its own runtime.
  replay,
};

struct Options {
  /// The one mix to try, which may be none. Without it each change is tried by itself, and those
  /// of the directives together.
  std::optional<Change> changes{};
  std::vector<explain::Subject> only{};
  Timed timed = Timed::program;
  /// Whether the baseline gets its `costs`.
  bool itemizes = true;
  /// The trace is one rank of several, and need not have all that `only` names.
  bool is_one_of_ranks = false;
  /// More than one read the trace's files again.
  std::size_t threads = 1;
  std::function<void(double)> on_progress{};
  /// Of the same trace and rules, if someone is checking it anyway.
  std::shared_future<check::Checked> checked{};
};

struct Study {
  devices::Machine machine;
  /// The rule set's name.
  std::string runtime;
  Timed timed{};
  std::uint64_t calls = 0;
  bool is_complete = true;
  Prediction baseline;
  /// Quickest first.
  std::vector<Prediction> scenarios;
  Notes notes;
  /// The last scenario is the directives' changes together, which the user did not ask for.
  bool ends_with_mix = false;
  Coverage job{};
};

struct Studies {
  /// By machine.
  std::vector<Study> studies;
  /// With `is_one_of_ranks`, for each of `only`: why it is not in the trace, or nothing.
  std::vector<std::string> refusals;
  Notes notes;
};

/// `trace` must be read with its times. Each study has yet to be put in order.
Studies predict(TraceReader& trace, const RuleChoice& rules,
                std::span<const devices::Machine> machines, const Options& options);
void put_in_order(Study& study);

}  // namespace tofrom::whatif
