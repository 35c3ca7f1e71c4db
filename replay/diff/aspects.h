// Compares what two calls did for one variable, in one respect at a time.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <span>
#include <string>

#include "replay/diff/profile.h"

namespace tofrom::diff {

/// One question about an Outcome. The answer 0 stands for nothing to remark on.
struct Question {
  Aspect aspect;
  Severity severity;
  Fact facts;
};

/// Worst first.
std::span<const Question> questions();

struct CellPair {
  /// Null for a side that lacks it.
  std::array<const Cell*, 2> cells{};
  /// How often each side made the call.
  std::array<std::uint64_t, 2> visits{};
  std::array<std::uint64_t, 2> first_events{};
  /// Whether the nth visit on one side is the nth on the other.
  bool is_in_step = false;
  bool compares_bytes = false;
  bool compares_layout = false;
  bool compares_sections = false;
  bool compares_targets = false;

  /// Whether some call of that side had one of these facts.
  bool shows(std::size_t side, Fact facts) const;
};

struct Divergence {
  /// A predicate for the variable.
  std::string phrase;
  std::array<Reason, 2> reasons{};
  /// The bits of each side's facts.
  std::array<std::uint64_t, 2> replies{};
  std::uint64_t calls = 0;
  std::uint64_t event = 0;
  std::size_t event_side = 0;
  std::size_t acting_side = 0;
  /// One side does it where the other does not at all, rather than in another way.
  bool is_one_sided = false;
  std::uint64_t fingerprint = 0;
};

/// `where` has words such as `under llvm-22` for each side.
std::optional<Divergence> divergence_of(const CellPair& pair, const Question& question,
                                        const std::array<std::string, 2>& where);

}  // namespace tofrom::diff
