#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "engine/engine.h"
#include "replay/rule_choice.h"
#include "replay/summary/breakdown.h"
#include "replay/verify/verifier.h"
#include "traces/lowering/translator.h"
#include "traces/notes.h"
#include "traces/trace_reader.h"

namespace tofrom {

/// Watches a replay. Events are numbered from 1 through the whole trace.
class Listener {
 public:
  virtual ~Listener() = default;

  virtual void on_process(const Process& /*process*/) {}
  /// Before `on_call`, if that is given a translation.
  virtual void on_original(const Record& /*record*/) {}
  virtual void on_call(std::uint64_t /*number*/, const Record& /*record*/) {}
  /// With `TruthUse::follow`: before the effects of a call that the model had wrong, or after the
  /// last call for work that was never done.
  virtual void on_mismatches(std::uint64_t /*count*/) {}
  /// Once or more for each call.
  virtual void on_effects(std::span<const Effect> /*effects*/) {}
  virtual void after_call(std::uint64_t /*number*/, const Engine& /*engine*/) {}
  /// Most calls are told in one, which a listener in a hurry can override.
  virtual void on_whole_call(std::uint64_t number, const Record& record,
                             std::span<const Effect> effects, const Engine& engine) {
    on_call(number, record);
    on_effects(effects);
    after_call(number, engine);
  }
  virtual void after_process(const Engine& /*engine*/) {}
};

struct ProcessOutcome {
  Process process;
  Ending ending;
  /// The last call that had not returned when the process ended.
  std::optional<Event> unreturned;
};

/// An `abort` or an `undefined` effect.
struct Abort {
  std::uint64_t event_number = 0;
  SiteId site{};
  Effect effect;
};

struct ReplayResult {
  /// The rule set's name.
  std::string runtime;
  std::vector<ProcessOutcome> processes;
  bool was_cut = false;
  std::uint64_t events = 0;
  std::uint64_t mapping_calls = 0;
  std::uint64_t kernels = 0;
  Breakdown breakdown;
  /// On any one device, in any one process.
  std::uint64_t peak_bytes = 0;
  /// Pointer writes, made or skipped, that hang on the device allocator.
  std::uint64_t conditional = 0;
  /// Entries with a finite count at the end of their process.
  Transfers still_mapped;
  std::uint64_t aborts = 0;
  std::optional<Abort> first_abort;
  std::uint64_t undefined = 0;
  std::optional<Abort> first_undefined;
  /// Whether some process's calls were turned into another compiler's.
  bool was_translated = false;
  std::vector<Untranslated> untranslated;
  /// Nothing if no process has recorded truth.
  std::optional<Verification> verification;
  Notes notes;

  bool is_complete() const;
  bool has_mismatch() const { return verification && verification->mismatches != 0; }
};

/// What becomes of the operations that the real runtime was recorded doing.
enum class TruthUse : std::uint8_t {
  verify,
  /// Also tells listeners what the runtime did, wherever the model has something else.
  follow,
  ignore,
};

struct ReplayOptions {
  std::vector<Listener*> listeners;
  /// Called now and then, with the fraction of the trace that has been read.
  std::function<void(double)> on_progress;
  /// Turns a recording's calls into those of the rule set's own compiler, which leaves nothing to
  /// verify. A scenario has no compiler, and is always translated.
  bool translates = false;
  /// Which compiler the calls of a process that names no runtime are for.
  Lowering assumed_lowering = Lowering::clang_22;
  TruthUse truth = TruthUse::verify;
  /// Without this the result has no totals, kernels or aborts: for listeners that keep their own.
  bool tallies = true;
  /// With `quick`, a replay with listeners may throw NeedsExactSearch for its caller to start over.
  Search listeners_search = Search::exact;
  /// Sees the rules that were chosen for each process, and may change them.
  std::function<void(const Process&, ChosenRules&)> adjust_rules{};
};

/// The form of a process's items, if it names a runtime that is known.
std::optional<Lowering> recorded_lowering(const Process& process);

/// Runs every process of `trace` through an engine of its own, and verifies it against any truth.
ReplayResult replay(TraceReader& trace, const RuleChoice& rules, const ReplayOptions& options = {});

}  // namespace tofrom
