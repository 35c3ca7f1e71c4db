#pragma once

#include <absl/container/flat_hash_map.h>
#include <absl/functional/function_ref.h>

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "traces/symbols.h"

namespace tofrom::logs {

/// The names and places of a log, by the way that it spells them.
class Vocabulary {
 public:
  NameId name(std::string_view text);
  /// `decode` is called only for a new spelling.
  SiteId site(std::string_view spelling, absl::FunctionRef<Symbol()> decode);
  /// For `FILE:LINE`.
  SiteId site(std::string_view spelling);

  /// The same for `x`, `x(:)` and `x[0:n]`.
  NameId stem(NameId name) const {
    return name == NameId::none ? name : stems_[static_cast<std::size_t>(name)];
  }
  const Symbols& symbols() const { return symbols_; }

 private:
  std::uint32_t add(const Symbol& symbol, std::string_view spelling);

  Symbols symbols_;
  absl::flat_hash_map<std::string, NameId> names_;
  absl::flat_hash_map<std::string, SiteId> sites_;
  std::vector<NameId> stems_;
  std::size_t bytes_ = 0;
};

/// Takes `:NUMBER` off the end of `text`. 0 if there is none.
std::uint32_t take_last_number(std::string_view& text);

}  // namespace tofrom::logs
