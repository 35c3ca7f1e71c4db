#pragma once

#include <absl/container/flat_hash_map.h>

#include <cstdint>
#include <functional>
#include <memory>
#include <utility>
#include <vector>

#include "engine/event.h"
#include "traces/symbol.h"

namespace tofrom {

/// A symbol that is cheap to copy and outlasts its table, for results that have many.
class SharedSymbol {
 public:
  SharedSymbol() = default;
  explicit SharedSymbol(Symbol symbol) : symbol_(std::make_shared<Symbol>(std::move(symbol))) {}

  const Symbol& operator*() const { return symbol_ ? *symbol_ : empty; }
  const Symbol* operator->() const { return &**this; }
  operator const Symbol&() const { return **this; }

  bool operator==(const SharedSymbol& other) const { return **this == *other; }

 private:
  static inline const Symbol empty;

  std::shared_ptr<const Symbol> symbol_;
};

/// What NameIds and SiteIds stand for. Number 0 is the empty symbol. A symbol stays where it is.
class Symbols {
 public:
  Symbols() { intern({}); }

  std::uint32_t intern(const Symbol& symbol) {
    if (const auto known = numbers_.find(symbol); known != numbers_.end()) return known->second;
    const std::uint32_t number = size();
    numbers_.emplace(*symbols_.emplace_back(symbol), number);
    return number;
  }

  std::uint32_t size() const { return static_cast<std::uint32_t>(symbols_.size()); }
  const Symbol& at(std::uint32_t number) const { return *symbols_[number]; }
  const Symbol& operator[](NameId name) const { return at(static_cast<std::uint32_t>(name)); }
  const Symbol& operator[](SiteId site) const { return at(static_cast<std::uint32_t>(site)); }
  const SharedSymbol& shared(SiteId site) const { return symbols_[static_cast<std::size_t>(site)]; }

 private:
  std::vector<SharedSymbol> symbols_;
  absl::flat_hash_map<std::reference_wrapper<const Symbol>, std::uint32_t, absl::Hash<Symbol>,
                      std::equal_to<Symbol>>  // NOLINT(modernize-use-transparent-functors)
      numbers_;
};

}  // namespace tofrom
