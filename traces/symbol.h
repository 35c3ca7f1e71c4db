#pragma once

#include <cstdint>
#include <string>
#include <utility>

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

}  // namespace tofrom
