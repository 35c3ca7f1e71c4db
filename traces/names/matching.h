// Decides which places the items of a call are.
#pragma once

#include <span>
#include <vector>

#include "traces/names/places.h"

namespace tofrom::names {

/// An item, as far as it tells of its name.
struct Clue {
  enum class Form {
    data,
    /// Data of which only the address is passed.
    address,
    /// The head of the `bytes` items that follow.
    structure,
    /// These two follow the data that they are about.
    descriptor,
    pointer,
    /// A pointer that may come anywhere in the list.
    attachment,
    by_value,
  };

  Form form = Form::data;
  std::uint64_t address = 0;
  std::uint64_t bytes = 0;
  /// For a pointer: its value, and the start of the section that it is about.
  Known value{};
  Known section{};
  bool is_member = false;
  /// The source may not list it.
  bool may_be_implicit = false;
};

/// The names that an item may have, each once. It gets a name only if there is one. An empty name
/// stands for some other that is not known.
using Candidates = std::vector<Symbol>;

enum class Evidence {
  /// The places are all that is in scope.
  scope,
  /// They are some of what the source lists.
  partial_list,
  /// Every item that cannot be implicit is one of them, so one may be found by elimination.
  whole_list,
};

/// Fills in the `candidates` that are still empty.
void match(std::span<const Clue> clues, std::span<const Place> places, Evidence evidence,
           std::span<Candidates> candidates);

}  // namespace tofrom::names
