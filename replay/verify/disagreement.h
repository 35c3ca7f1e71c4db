#pragma once

#include <bitset>
#include <cstddef>
#include <optional>
#include <string>

#include "engine/rules.h"
#include "replay/verify/verifier.h"
#include "traces/memory_trace.h"
#include "traces/rerun/sightings.h"
#include "traces/symbols.h"

namespace tofrom {

/// The first call on which the model and a runtime part.
struct Disagreement {
  /// An index into the trace's records.
  std::size_t call = 0;
  /// Tells this sort of disagreement from others, whatever its addresses and sizes.
  std::string sort;
  std::string model;
  std::string runtime;
  NameId name{};
};

struct Judgement {
  std::optional<Disagreement> disagreement;
  Verification verification;
  /// How many of the sightings of pointers were compared.
  std::uint64_t pointers = 0;
  /// By Reason: those that the model gave.
  std::bitset<256> reasons;
  bool aborts = false;
};

/// Verifies a trace of a runtime that only its own errors could stop. Unlike a replay, it demands
/// that the model abort exactly where and how the runtime did.
Judgement judge(const MemoryTrace& real, const Symbols& symbols, const Rules& rules,
                const rerun::Sightings& sightings = {});

/// The plain replay takes shortcuts that a verified one does not. This compares the two.
std::optional<Disagreement> check_shortcuts(const MemoryTrace& trace, const Symbols& symbols,
                                            const Rules& rules);

}  // namespace tofrom
