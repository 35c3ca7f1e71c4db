#pragma once

#include <absl/container/flat_hash_map.h>

#include <array>
#include <cstdint>
#include <string>
#include <vector>

#include "devices/totals.h"
#include "traces/symbols.h"

namespace tofrom {

/// Totals by source line and variable.
class Breakdown {
 public:
  struct Row {
    Symbol site;
    std::string variable;
    Totals totals;
  };

  void add(SiteId site, const Effect& effect) {
    const Key key = static_cast<Key>(site) << 32 | static_cast<Key>(effect.name);
    Recent& recent =
        recent_[(static_cast<std::size_t>(site) * 7 + static_cast<std::size_t>(effect.name)) %
                recent_.size()];
    if (recent.key != key) [[unlikely]]
      recent = {key, index_of(key)};
    totals_[recent.index].add(effect);
  }

  Totals total() const;
  /// Most bytes moved first. Items of one name on one line share a row, wherever declared.
  std::vector<Row> rows(const Symbols& symbols) const;

 private:
  using Key = std::uint64_t;
  struct Recent {
    Key key = UINT64_MAX;
    std::size_t index = 0;
  };

  std::size_t index_of(Key key);

  absl::flat_hash_map<Key, std::size_t> indexes_;
  std::vector<Totals> totals_;
  std::array<Recent, 64> recent_{};
};

}  // namespace tofrom
