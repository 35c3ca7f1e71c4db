#pragma once

#include <cstdint>

#include "replay/rule_choice.h"
#include "traces/memory_trace.h"
#include "traces/rerun/library.h"
#include "traces/symbols.h"

namespace tofrom::fuzz {

/// Each run of this many seeds has the same environment.
inline constexpr std::uint64_t cases_per_environment = 64;

/// A few dozen random calls that collide often, some of them illegal. The last may be one that
/// aborts; otherwise they end by asking what is present. The model steers them clear of undefined
/// behaviour, so a seed gives the same case only under the same rules.
MemoryTrace generate_case(std::uint64_t seed, const rerun::Library& library,
                          const RuleChoice& rules);

/// The names in every case.
const Symbols& case_symbols();

/// Whether the runtime's behaviour is defined on all of `calls`, which are a part of some case.
bool is_defined(const MemoryTrace& calls, const Rules& rules);

}  // namespace tofrom::fuzz
