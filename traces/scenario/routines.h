// The functions that a scenario can call.
#pragma once

#include <string_view>

#include "traces/scenario/program.h"

namespace tofrom::scenario {

class Machine;

struct Arity {
  std::size_t least;
  std::size_t most;
};

struct Routine {
  /// Separated by spaces.
  std::string_view names;
  Arity arguments;
  bool gives_address;
  std::optional<std::int64_t> (*call)(Machine& machine, const Expression& call);
};

/// In any letter case. Null if there is none.
const Routine* find_routine(std::string_view name);

}  // namespace tofrom::scenario
