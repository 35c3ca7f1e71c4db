#include "replay/summary/breakdown.h"

#include <algorithm>
#include <map>
#include <tuple>

namespace tofrom {

std::size_t Breakdown::index_of(Key key) {
  const auto [known, added] = indexes_.try_emplace(key, sums_.size());
  if (added) sums_.emplace_back();
  return known->second;
}

void Breakdown::merge(const Breakdown& other, std::span<const std::uint32_t> numbers) {
  for (const auto& [key, index] : other.indexes_) {
    const auto name = static_cast<std::uint32_t>(key);
    Sums& sums = sums_of(SiteId{numbers[key >> 32]},
                         NameId{name} == several ? several : NameId{numbers[name]});
    const Sums& more = other.sums_[index];
    for (std::size_t kind = 0; kind < sums.work.size(); ++kind)
      sums.work[kind].add(more.work[kind]);
    sums.shares.add(more.shares);
  }
}

Totals Breakdown::total() const {
  Totals sum;
  for (const Sums& part : sums_) sum.add(part.own());
  return sum;
}

std::vector<Breakdown::Row> Breakdown::rows(const Symbols& symbols) const {
  using Place = std::tuple<std::string_view, std::uint32_t, std::uint64_t, std::string_view>;
  std::map<Place, Totals> merged;
  for (const auto& [key, index] : indexes_) {
    const Symbol& site = symbols.at(static_cast<std::uint32_t>(key >> 32));
    const NameId name{static_cast<std::uint32_t>(key)};
    const Totals& shares = sums_[index].shares;
    Totals& row = merged[{site.file, site.line, site.offset,
                          name == several ? remainder : std::string_view(symbols[name].text)}];
    row.add(sums_[index].own());
    row.add(shares);
    if (shares == Totals{}) continue;
    Totals& rest = merged[{site.file, site.line, site.offset, remainder}];
    rest.allocated.bytes -= shares.allocated.bytes;
    rest.to_device.bytes -= shares.to_device.bytes;
  }
  std::vector<Row> rows;
  rows.reserve(merged.size());
  for (const auto& [place, totals] : merged) {
    const auto& [file, line, offset, variable] = place;
    const Symbol site{{}, std::string(file), line, 0, offset};
    rows.push_back({site, std::string(variable), totals});
  }
  std::stable_sort(rows.begin(), rows.end(), [](const Row& a, const Row& b) {
    return std::pair(a.totals.moved_bytes(), a.totals.allocated.bytes) >
           std::pair(b.totals.moved_bytes(), b.totals.allocated.bytes);
  });
  return rows;
}

}  // namespace tofrom
