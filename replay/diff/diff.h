// Compares two recordings, or one trace under two rule sets.
#pragma once

#include <array>
#include <filesystem>
#include <functional>
#include <memory>
#include <string>
#include <utility>

#include "replay/diff/comparison.h"
#include "replay/rule_choice.h"
#include "traces/trace_reader.h"

namespace tofrom {

/// A trace that can be read several times at once.
class TraceInput {
 public:
  explicit TraceInput(const std::filesystem::path& path) : TraceInput(files_of_trace(path)) {}
  explicit TraceInput(TraceFiles files) : files_(std::move(files)) {}
  /// Both arguments must outlive it.
  TraceInput(const MemoryTrace& trace, const Symbols& symbols)
      : in_memory_(&trace), symbols_(&symbols) {}

  std::unique_ptr<TraceReader> open() const {
    return in_memory_ != nullptr ? std::make_unique<TraceReader>(*in_memory_, *symbols_)
                                 : std::make_unique<TraceReader>(files_);
  }
  /// Empty for a trace in memory.
  std::filesystem::path path() const { return files_.name; }

 private:
  TraceFiles files_;
  const MemoryTrace* in_memory_ = nullptr;
  const Symbols* symbols_ = nullptr;
};

struct DiffOptions {
  /// Changes only the runtime, and leaves the items as their compiler lowered them.
  bool same_calls = false;
  /// Finds the rules responsible, which takes many more replays of the trace's beginning.
  bool finds_causes = true;
  /// What messages call the two sides; by default their rule sets, or for recordings A and B.
  std::array<std::string, 2> names{};
  /// Called now and then, with the fraction of a trace that has been read.
  std::function<void(double)> on_progress{};
};

/// `trace` under `rules` is side A, and under `against` side B. Both are the model's.
Comparison diff_against(const TraceInput& trace, const RuleChoice& rules, const RuleChoice& against,
                        const DiffOptions& options = {});

/// With no `rules`, each recording is replayed under its own, and where it holds what its runtime
/// really did, that counts.
Comparison diff_recordings(const TraceInput& a, const TraceInput& b,
                           const RuleChoice* rules = nullptr, const DiffOptions& options = {});

}  // namespace tofrom
