#pragma once

#include <absl/container/flat_hash_map.h>

#include <array>
#include <cstdint>
#include <span>
#include <string>
#include <tuple>
#include <vector>

#include "devices/totals.h"
#include "traces/symbols.h"

namespace tofrom {

/// Totals by source line and variable.
class Breakdown {
 public:
  static constexpr std::string_view remainder = "(arguments, padding)";

  struct Row {
    Symbol site;
    std::string variable;
    Totals totals;

    using Place = std::tuple<std::string, std::uint64_t, std::string>;
    Place place() const { return {site.file, site.line + site.offset, variable}; }
  };

  void add(SiteId site, const Effect& effect) {
    Sums& sums = sums_of(site, has(effect.flags, EffectFlag::shared) ? several : effect.name);
    sums.work[static_cast<std::size_t>(effect.kind)].add(Totals::amount_of(effect));
  }

  /// For a `place` or a `merge`: the variable's bytes in an operation that serves several.
  void add_share(SiteId site, const Effect& effect) {
    Totals& shares = sums_of(site, effect.name).shares;
    (effect.kind == EffectKind::place ? shares.allocated : shares.to_device)
        .add({1, effect.host.bytes});
  }

  /// `numbers` has ours for each of the other's symbols.
  void merge(const Breakdown& other, std::span<const std::uint32_t> numbers);
  void pack(auto& archive) { archive(indexes_, sums_); }

  Totals total() const;
  /// Most bytes moved first. Items of one name on one line share a row, wherever declared. An
  /// operation that serves several variables counts once for each, with that one's bytes; the rest
  /// of its bytes are in the line's row for `remainder`.
  std::vector<Row> rows(const Symbols& symbols) const;

 private:
  using Key = std::uint64_t;
  struct Recent {
    Key key = UINT64_MAX;
    std::size_t index = 0;
  };

  struct Sums {
    /// By kind of effect.
    std::array<Transfers, 4> work;
    Totals shares;

    Totals own() const { return {work[0], work[1].count, work[2], work[3]}; }
  };

  static constexpr NameId several{UINT32_MAX};

  Sums& sums_of(SiteId site, NameId name) {
    const Key key = static_cast<Key>(site) << 32 | static_cast<Key>(name);
    Recent& recent = recent_[(static_cast<std::size_t>(site) * 7 + static_cast<std::size_t>(name)) %
                             recent_.size()];
    if (recent.key != key) [[unlikely]]
      recent = {key, index_of(key)};
    return sums_[recent.index];
  }

  std::size_t index_of(Key key);

  absl::flat_hash_map<Key, std::size_t> indexes_;
  std::vector<Sums> sums_;
  std::array<Recent, 64> recent_{};
};

}  // namespace tofrom
