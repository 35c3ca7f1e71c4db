#pragma once

#include "traces/scenario/lowering.h"

namespace tofrom::scenario {

/// An update's list item, as the compilers see it.
struct Section {
  /// None for one that all take for what it is.
  Fact facts{};
  /// What is moved if the gaps go unseen.
  Range mistaken{};
  /// Clang's offset, count and stride for each dimension.
  std::vector<std::uint64_t> words{};
};

Section section_of(const Located& each);

/// All of the last member that `object` names.
Range member_holding(Machine& machine, const Expression& object);

/// The offset and size of each piece that a kernel gets of `whole`, whose `members` are named too.
std::vector<std::uint64_t> clang_22_pieces(Machine& machine, const Located& whole,
                                           std::vector<const Located*> members);

}  // namespace tofrom::scenario
