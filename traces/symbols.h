#pragma once

#include <absl/container/flat_hash_map.h>

#include <cstdint>
#include <deque>
#include <string>

#include "engine/event.h"
#include "traces/symbol.h"

namespace tofrom {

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
