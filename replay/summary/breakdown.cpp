#include "replay/summary/breakdown.h"

#include <algorithm>
#include <map>
#include <tuple>

namespace tofrom {

std::size_t Breakdown::index_of(Key key) {
  const auto [known, added] = indexes_.try_emplace(key, totals_.size());
  if (added) totals_.emplace_back();
  return known->second;
}

Totals Breakdown::total() const {
  Totals sum;
  for (const Totals& part : totals_) sum.add(part);
  return sum;
}

std::vector<Breakdown::Row> Breakdown::rows(const Symbols& symbols) const {
  using Place = std::tuple<std::string_view, std::uint32_t, std::uint64_t, std::string_view>;
  std::map<Place, Totals> merged;
  for (const auto& [key, index] : indexes_) {
    const Symbol& site = symbols.at(static_cast<std::uint32_t>(key >> 32));
    const Symbol& name = symbols.at(static_cast<std::uint32_t>(key));
    merged[{site.file, site.line, site.offset, name.text}].add(totals_[index]);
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
