// Comparing effects with what is expected of them. testing.h makes matchers of this.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>

#include "engine/effect.h"

namespace tofrom {

/// A field that is left out matches anything.
struct Pattern {
  std::optional<EffectKind> kind{};
  std::optional<Range> host{};
  std::optional<Reason> reason{};
  std::optional<std::uint64_t> bytes{};
  std::optional<std::int32_t> device{};
  std::optional<NameId> name{};
  std::optional<Counts> counts{};

  bool matches(const Effect& effect) const;
};

std::string describe(const Pattern& pattern);

enum class Demand : std::uint8_t {
  /// An effect for each pattern, and no other that is device work or of a kind that one names.
  exactly_in_order,
  exactly_in_any_order,
  /// An effect for each pattern, among any others.
  among_others_in_order,
  among_others_in_any_order,
  /// No effect for any pattern.
  never,
};

/// Nothing if `effects` meet the demand. Otherwise a listing with `-` before each pattern that has
/// no effect, and `+` before each effect that should not be there.
std::optional<std::string> difference(std::span<const Effect> effects, Demand demand,
                                      std::span<const Pattern> patterns);

}  // namespace tofrom
