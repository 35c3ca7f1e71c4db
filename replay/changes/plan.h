// What the changes must know of a trace before they meet its first call.
#pragma once

#include <absl/container/flat_hash_set.h>

#include <deque>
#include <future>
#include <tuple>
#include <vector>

#include "replay/changes/changes.h"
#include "replay/changes/pass.h"
#include "replay/check/check.h"

namespace tofrom {

/// A host range that is mapped and unmapped again and again, whole or in part, with nothing else in
/// its place.
struct Stay {
  std::int32_t device = 0;
  Range host;
  /// The events that first create its entry, and last remove it.
  std::uint64_t first_event = 0;
  std::uint64_t last_event = 0;
  std::uint64_t lives = 0;
  bool is_descriptor = false;
  /// Of the array that it is a section of. GCC passes only the name.
  Address base{};
  NameId name{};
  /// Some entry had all of it, and got it from the host.
  bool goes_up_whole = false;
};

struct Plan {
  /// The directives' changes that would find nothing to change.
  Change idle{};
  bool has_contents = false;
  /// By process, in order of their first events.
  std::deque<std::vector<Stay>> stays;
  /// The lines and variables whose every copy one way is of no use, as `check` finds.
  absl::flat_hash_set<std::tuple<SiteId, NameId, EffectKind>> useless;
};

struct PlanOptions {
  /// If it is given, each subject adds its error or an empty string here, and none is thrown.
  std::vector<std::string>* refusals = nullptr;
  /// Makes a pass that shares the reading.
  std::function<Pass*()> companion{};
  /// Of the same trace and rules, if someone is checking it anyway.
  std::shared_future<check::Checked> checked{};
};

/// Takes one stage of `passes`, if `changes` need any. Throws Error if a subject of `only` is not
/// in the trace.
Plan plan_for(Change changes, std::span<const explain::Subject> only, Passes& passes,
              const PlanOptions& options);

/// Whether `plan_for` reads the trace.
inline bool needs_plan(Change changes, std::span<const explain::Subject> only) {
  return has(changes, Change::hoist | Change::trim | Change::unified) || !only.empty();
}

}  // namespace tofrom
