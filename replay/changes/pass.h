#pragma once

#include <absl/functional/function_ref.h>

#include <functional>
#include <span>
#include <vector>

#include "replay/replay.h"

namespace tofrom {

/// A call with all its effects.
struct WholeCall {
  std::uint64_t number = 0;
  const Record* record = nullptr;
  /// Before any translation. It has the times and the evidence.
  const Record* original = nullptr;
  std::span<const Effect> effects;
};

/// Takes each call of a trace whole.
class Pass {
 public:
  virtual ~Pass() = default;

  virtual void begin(const Process& process, const ChosenRules& chosen) = 0;
  virtual void take(const WholeCall& call) = 0;
  /// Of the process.
  virtual void end() = 0;
};

/// Reads one trace several times over.
class Passes {
 public:
  /// The first two must outlive it. `on_progress` is told how far it is through `count` readings.
  Passes(TraceReader& its_trace, const RuleChoice& its_rules, bool translates,
         std::function<void(double)> on_progress, int count);

  /// Reads it once, for all that `start` makes anew. The first reading may have to start over.
  ReplayResult run(absl::FunctionRef<std::vector<Pass*>()> start);
  /// For a reading that something else makes.
  std::function<void(double)> next_progress();

  TraceReader& trace;
  const RuleChoice& rules;

 private:
  ReplayOptions options_;
  std::function<void(double)> on_progress_;
  double count_;
  double done_ = 0;
};

}  // namespace tofrom
