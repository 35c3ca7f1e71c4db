#include <algorithm>

#include "replay/ranks/commands.h"
#include "replay/ranks/fold.h"
#include "replay/ranks/merge_alike.h"

namespace tofrom::ranks {
namespace {

bool is_idle(const Comparison& comparison) {
  return comparison.sides[0].totals == Totals{} && comparison.sides[1].totals == Totals{};
}

// The words stay those of the lowest rank.
void merge_comparisons(Comparison& into, Comparison&& later) {
  const bool takes_names = is_idle(into) && !is_idle(later);
  for (std::size_t side = 0; side < 2; ++side) {
    SideOutcome& sum = into.sides[side];
    SideOutcome& more = later.sides[side];
    if (takes_names) std::swap(sum, more);
    sum.is_complete &= more.is_complete;
    sum.totals.add(more.totals);
    sum.peak_bytes = std::max(sum.peak_bytes, more.peak_bytes);
  }
  const auto key_of = [](const Difference& each) {
    const Symbol site = each.site();
    return std::tuple(site.file, site.line + site.offset, each.variable, each.severity, each.aspect,
                      each.acting_side);
  };
  merge_alike(into.differences, std::move(later.differences), key_of,
              [](Difference& sum, const Difference& more) {
                sum.calls += more.calls;
                sum.bytes += more.bytes;
                sum.ranks.merge(more.ranks);
              });
  for (Doubt& doubt : later.untranslated) {
    if (std::ranges::find(into.untranslated, doubt) == into.untranslated.end())
      into.untranslated.push_back(std::move(doubt));
  }
}

}  // namespace

std::optional<Comparison> diff_all(const std::filesystem::path& a, const std::filesystem::path& b,
                                   const Compare& compare, const Plan& plan) {
  RankedTrace first = plan.open(a);
  RankedTrace second = b.empty() ? first : plan.open(b);
  const std::array is_whole{first.coverage.is_whole(), second.coverage.is_whole()};
  pair_ranks(first, second);
  const auto compare_rank = [&](const RankFiles& rank, const Progress& on_progress) {
    Comparison comparison =
        compare(TraceInput(rank.files), TraceInput(second.of(rank.rank).files), on_progress);
    for (Difference& each : comparison.differences)
      each.ranks = {rank.rank, each.bytes != 0 ? each.bytes : each.calls};
    for (std::size_t side = 0; side < 2; ++side)
      comparison.sides[side].is_complete &= is_whole[side];
    return comparison;
  };
  auto folded = fold<Comparison>("diff", first, plan, compare_rank, &merge_comparisons);
  if (!folded) return std::nullopt;
  auto& [comparison, coverage] = *folded;
  // A part may be missing.
  if (comparison.sides[1].is_complete) comparison.sides[0].is_complete &= coverage.is_whole();
  if (coverage.is_job()) std::ranges::stable_sort(comparison.differences, {}, &Difference::event);
  comparison.job = coverage;
  return std::move(comparison);
}

}  // namespace tofrom::ranks
