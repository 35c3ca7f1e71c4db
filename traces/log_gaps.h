// What a runtime's log leaves out, and so what no command may claim of a trace imported from it.
#pragma once

#include <array>
#include <cstdint>
#include <string_view>

#include "engine/flags.h"

namespace tofrom {

/// Bit N is row N of `gap_rows`.
enum class Gap : std::uint16_t {
  none = 0,
  lines = 1U << 0,
  names = 1U << 1,
  addresses = 1U << 2,
  counts = 1U << 3,
  allocations = 1U << 4,
  copies = 1U << 5,
  single_copies = 1U << 6,
  other_copies = 1U << 7,
  kernels = 1U << 8,
  order = 1U << 9,
  damaged = 1U << 10,
};
template <>
inline constexpr bool is_flags<Gap> = true;

struct GapRow {
  /// Traces store it.
  std::string_view word;
  /// Follows "the log does not show".
  std::string_view phrase;
};

inline constexpr auto gap_rows = std::to_array<GapRow>({
    {"lines", "every directive's source line"},
    {"names", "variables' names"},
    {"addresses", "host addresses (those in the trace are made up)"},
    {"counts", "reference counts and skipped copies"},
    {"allocations", "allocations"},
    {"copies", "any copy"},
    {"single-copies", "single copies (a directive's total counts as one)"},
    {"other-copies", "copies for routines and private variables"},
    {"kernels", "kernels"},
    {"order", "which of several threads or ranks wrote each line (only the totals are certain)"},
    {"damaged", "what its damaged lines held"},
});

template <class Visit>
void for_each_gap(Gap gaps, Visit visit) {
  for (std::size_t i = 0; i < gap_rows.size(); ++i) {
    if (has(gaps, static_cast<Gap>(1U << i))) visit(gap_rows[i]);
  }
}

/// Whether the calls are near enough to the program's own to be judged by any rules.
constexpr bool shows_the_table(Gap gaps) {
  return !has(gaps, Gap::addresses | Gap::counts | Gap::allocations | Gap::copies | Gap::order |
                        Gap::damaged);
}

}  // namespace tofrom
