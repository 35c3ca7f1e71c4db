#pragma once

#include <absl/container/flat_hash_map.h>

#include <cstdint>
#include <deque>
#include <string>

#include "engine/event.h"

namespace tofrom {

/// A variable with its declaration, or a call site with its function.
struct Symbol {
  /// The expression, or the function.
  std::string text;
  /// The source file; or, with an `offset`, the binary that had no line table.
  std::string file;
  std::uint32_t line = 0;
  std::uint32_t column = 0;
  std::uint64_t offset = 0;

  bool operator==(const Symbol&) const = default;

  template <class State>
  friend State AbslHashValue(State state, const Symbol& symbol) {
    return State::combine(std::move(state), symbol.text, symbol.file, symbol.line, symbol.column,
                          symbol.offset);
  }
};

/// What NameIds and SiteIds stand for. Number 0 is the empty symbol.
class Symbols {
 public:
  Symbols() { intern({}); }

  std::uint32_t intern(const Symbol& symbol) {
    const auto [at, added] = numbers_.try_emplace(symbol, size());
    if (added) symbols_.push_back(symbol);
    return at->second;
  }

  std::uint32_t size() const { return static_cast<std::uint32_t>(symbols_.size()); }
  const Symbol& at(std::uint32_t number) const { return symbols_[number]; }
  const Symbol& operator[](NameId name) const { return at(static_cast<std::uint32_t>(name)); }
  const Symbol& operator[](SiteId site) const { return at(static_cast<std::uint32_t>(site)); }

 private:
  std::deque<Symbol> symbols_;
  absl::flat_hash_map<Symbol, std::uint32_t> numbers_;
};

}  // namespace tofrom
