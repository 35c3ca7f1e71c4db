// Which of A's lines and variables is which of B's.
#pragma once

#include <array>
#include <string>
#include <vector>

#include "replay/diff/profile.h"

namespace tofrom::diff {

/// Pairs each line with the one that has its place, for two replays of one trace.
std::vector<LinePair> align_by_place(const Profile& a, const Profile& b);

/// Pairs lines by their calls and variables, in the order of their files. So the sources may have
/// been moved, renamed, or edited between the lines.
std::vector<LinePair> align_by_content(const Profile& a, const Profile& b);

struct CellPair {
  /// Null for a side that lacks it.
  std::array<const Cell*, 2> cells{};
  /// How often each side made the call.
  std::array<std::uint64_t, 2> visits{};
  std::array<std::uint64_t, 2> first_events{};
  /// Whether the nth visit of each process on one side is its nth on the other.
  bool is_in_step = false;
  /// And there is but one process.
  bool has_one_order = false;
  bool compares_bytes = false;
  bool compares_layout = false;
  bool compares_sections = false;

  /// That side's calls that had one of `any`, and all of `all`.
  std::uint64_t calls_with(std::size_t side, Fact any, Fact all = {}) const {
    return cells[side] != nullptr ? cells[side]->calls_with(any, all) : 0;
  }
  bool shows(std::size_t side, Fact any) const { return calls_with(side, any) != 0; }
  bool both_show(Fact any) const { return shows(0, any) && shows(1, any); }
  bool either_has(bool Cell::* mark) const {
    return (cells[0] != nullptr && cells[0]->*mark) || (cells[1] != nullptr && cells[1]->*mark);
  }
};

struct PairedCells {
  /// A's if it has the cell.
  std::string key;
  CellPair pair;
  /// The other side has items that could not be told apart, and this may be among them.
  bool is_uncertain = false;

  const Cell& either() const { return *pair.cells[pair.cells[1] != nullptr ? 1 : 0]; }
};

struct PairedCalls {
  Step step;
  /// Null for a side that never makes it.
  std::array<const Call*, 2> calls{};
  /// In the order of the items.
  std::vector<PairedCells> cells;

  std::uint64_t visits(std::size_t side) const {
    return calls[side] != nullptr ? calls[side]->visits : 0;
  }
  bool is_on_both() const { return visits(0) != 0 && visits(1) != 0; }
  /// Whether the real runtimes differ in how often they depart from the model there.
  bool has_departure() const {
    const auto mismatches = [](const Call* call) { return call != nullptr ? call->mismatches : 0; };
    return mismatches(calls[0]) != mismatches(calls[1]);
  }
};

struct PairedLines {
  LinePair lines{};
  std::vector<PairedCalls> calls;
};

/// Cells go together by name. Those that are left do by order, if their names are strange to the
/// other side, as after a renaming.
std::vector<PairedLines> pair_cells(const Profiles& profiles, const std::vector<LinePair>& lines);

}  // namespace tofrom::diff
