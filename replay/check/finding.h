// What `check` reports, as data.
#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <tuple>
#include <vector>

#include "devices/totals.h"
#include "replay/ranks/tally.h"
#include "traces/symbols.h"

namespace tofrom::check {

/// Worst first.
enum class Severity : std::uint8_t { error, waste, note };

constexpr std::string_view name_of(Severity severity) {
  constexpr std::array names{"error", "waste", "note"};
  return names[static_cast<std::size_t>(severity)];
}

/// Each is defined by the detector that reports it. Scripts rely on the id: never change one.
struct Kind {
  std::string_view id;
  std::string_view title;
};

/// Of all detectors.
std::span<const Kind* const> all_kinds();
/// Throws Error if there is none.
const Kind& kind_named(std::string_view id);

struct Related {
  SharedSymbol site;
  std::string message;
};

/// Operations of one line and variable that the program could do without.
struct Cost {
  const Kind* kind = nullptr;
  SharedSymbol site;
  std::string variable;
  /// `allocate`, `to_device` or `from_device`.
  EffectKind operation{};
  Transfers amount;
  /// Of how many such operations. If that is all, the clause can simply go.
  std::uint64_t out_of = 0;
};

struct Finding {
  const Kind* kind = nullptr;
  Severity severity{};
  SharedSymbol site;
  /// Without its section. Empty if it has no name.
  std::string variable;
  std::string message;
  /// The most telling first.
  std::vector<Related> related;
  /// What to do, and a directive that does it. Either may be empty.
  std::string advice;
  std::string directive;
  /// The first event that showed it, and how often it showed.
  std::uint64_t event = 0;
  std::uint64_t times = 0;
  /// All the waste that has this one cause.
  std::vector<Cost> costs;
  /// Those of a job that show it, with the bytes that each wasted, or else its times.
  ranks::Tally ranks;

  Transfers wasted() const {
    Transfers sum;
    for (const Cost& cost : costs) sum.add(cost.amount);
    return sum;
  }

  /// Worst first: errors as they arose, and waste by its size.
  auto order() const {
    const std::uint64_t cost = wasted().bytes + wasted().count * Totals::bytes_per_operation;
    return std::tuple(severity, cost != 0, 0 - cost, event, std::string_view(variable));
  }
};

}  // namespace tofrom::check
