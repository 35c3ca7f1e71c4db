#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "replay/diff/pairing.h"

namespace tofrom::diff {

/// A Difference, with what it takes to look for its cause.
struct Finding {
  Difference difference{};
  /// Where it is in A, if A has the line.
  std::optional<Place> place{};
  Step step{};
  std::string key{};
  /// A hash of what B does.
  std::uint64_t fingerprint = 0;
  /// Its first event, as A would number it.
  double position = 0;
  /// The programs ask for different things of this variable or line.
  bool is_edited = false;
  /// The mildest that it is if that is all the cause, and the programs exit alike.
  Severity severity_of_edit = Severity::result;
  /// The real runtimes differ in how often they depart from the model at this line.
  bool has_departure = false;

  void set_line(const LinePair& pair) {
    for (std::size_t side = 0; side < 2; ++side) {
      if (pair[side] != nullptr) difference.sites[side] = pair[side]->second.site;
    }
    if (pair[0] != nullptr) place = pair[0]->first;
  }
};

/// How two profiles came about.
struct Terms {
  /// They are of one trace, and so of one order of calls.
  bool is_one_trace = false;
  /// The two sides' threads or tasks may have taken other turns.
  bool is_shuffled = false;
  /// Some process has another exit status.
  bool exit_apart = false;
  /// `under llvm-22`
  std::array<std::string, 2> where{};
  /// One side was followed only as far as the other got.
  bool is_cut_short = false;
  /// If a side is an import, what the logs lack.
  std::optional<Gap> log_gaps{};

  bool lacks(Gap gaps) const { return has(log_gaps.value_or(Gap{}), gaps); }
  /// Whether both sides can tell of it.
  bool compares(Aspect aspect) const;

  /// `is attached in B, but not in A`, where `side` is the first.
  std::string contrasted(std::string_view first, std::string_view second,
                         std::size_t side = 1) const;
  /// `goes to another device in B than in A`
  std::string than(std::string_view phrase) const;
};

/// Earliest first.
std::vector<Finding> compare_lines(const Profiles& profiles, const std::vector<LinePair>& lines,
                                   const Terms& terms, Notes& notes);

/// What a line's costs leave out, because it hangs on more than the line.
struct CostFilter {
  bool skips_frees = false;
  bool skips_conditional = false;
  std::vector<const PairedCells*> skipped{};
};

/// Compares what a line asks of its devices over all its calls. The finding has no place yet.
std::optional<Finding> compare_costs(const PairedLines& line, const CostFilter& filter,
                                     const Terms& terms);

/// `'a', 'b' and 3 more`; empty for none.
std::string list_of_variables(const std::vector<std::string>& names);
/// `'a'`, or words for an item with no name.
std::string quoted_variable(const std::string& name);

}  // namespace tofrom::diff
