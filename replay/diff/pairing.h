// Which of A's variables is which of B's, and what the programs ask of each.
#pragma once

#include <array>
#include <map>
#include <string>
#include <vector>

#include "replay/diff/alignment.h"
#include "replay/diff/aspects.h"

namespace tofrom::diff {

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
};

struct PairedLines {
  LinePair lines{};
  std::vector<PairedCalls> calls;
};

/// Cells go together by name. Those that are left do by order, if their names are strange to the
/// other side, as after a renaming.
std::vector<PairedLines> pair_cells(const std::array<const Profile*, 2>& profiles,
                                    const std::vector<LinePair>& lines);

}  // namespace tofrom::diff
