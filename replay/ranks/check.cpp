#include <algorithm>

#include "replay/ranks/commands.h"
#include "replay/ranks/fold.h"
#include "replay/ranks/merge_alike.h"
#include "replay/sorting.h"

namespace tofrom::check {

static void pack(ranks::Archive& archive, const Kind*& kind) {
  std::string id(kind != nullptr ? kind->id : "");
  archive(id);
  kind = &kind_named(id);
}

}  // namespace tofrom::check

namespace tofrom::ranks {
namespace {

using check::Checked;
using check::Cost;
using check::Finding;

auto place_key(const auto& found) {
  return std::tuple(found.kind, found.site->file, found.site->line + found.site->offset,
                    found.variable);
}

// The words, and the event, stay those of the lowest rank.
void merge_findings(Finding& into, Finding&& later) {
  into.times += later.times;
  into.ranks.merge(later.ranks);
  merge_alike(
      into.costs, std::move(later.costs),
      [](const Cost& cost) { return std::pair(place_key(cost), cost.operation); },
      [](Cost& sum, const Cost& more) {
        sum.amount.add(more.amount);
        sum.out_of += more.out_of;
      });
}

void merge_checked(Checked& into, Checked&& later) {
  merge_alike(
      into.findings, std::move(later.findings),
      [](const Finding& finding) { return std::pair(place_key(finding), finding.severity); },
      merge_findings);
  if (later.calls != 0 && into.calls == 0) {
    into.runtime = later.runtime;
    into.process = later.process;
    into.contents = later.contents;
  }
  if (later.calls != 0) into.contents = std::min(into.contents, later.contents);
  into.calls += later.calls;
  into.is_complete &= later.is_complete;
  into.shortfall = std::max(into.shortfall, later.shortfall);
}

}  // namespace

std::optional<Checked> check_all(const std::filesystem::path& trace, const RuleChoice& rules,
                                 const Plan& plan, const AmendCheck& amend) {
  const auto check_rank = [&](const RankFiles& rank, const Progress& on_progress) {
    TraceReader reader(rank.files);
    Checked checked = check::check(reader, rules, {on_progress});
    if (amend) amend(rank.rank, checked);
    for (Finding& finding : checked.findings)
      finding.ranks = {rank.rank, finding.costs.empty() ? finding.times : finding.wasted().bytes};
    return checked;
  };
  auto folded = fold<Checked>("check", plan.open(trace), plan, check_rank, &merge_checked);
  if (!folded) return std::nullopt;
  auto& [checked, coverage] = *folded;
  if (coverage.is_job()) sort_by(checked.findings, &Finding::order);
  checked.is_complete &= coverage.is_whole();
  checked.job = coverage;
  return std::move(checked);
}

}  // namespace tofrom::ranks
