#include <algorithm>

#include "replay/ranks/commands.h"
#include "replay/ranks/fold.h"
#include "replay/ranks/merge_alike.h"

namespace tofrom::ranks {
namespace {

struct RankReplay {
  Replayed replayed;
  Notes notes;
};

/// Each rank has numbered its symbols by itself.
void renumber(ReplayResult& result, const std::vector<std::uint32_t>& numbers) {
  const auto change = [&]<class Id>(Id& id) { id = Id{numbers.at(static_cast<std::size_t>(id))}; };
  for (ProcessOutcome& outcome : result.processes) {
    if (outcome.unreturned) change(outcome.unreturned->site);
  }
  for (std::optional<Abort>* first : {&result.first_abort, &result.first_undefined}) {
    if (!*first) continue;
    change((*first)->site);
    change((*first)->effect.name);
  }
  for (Untranslated& doubt : result.untranslated) {
    change(doubt.site);
    change(doubt.name);
  }
  if (!result.verification || !result.verification->first) return;
  Mismatch& mismatch = *result.verification->first;
  change(mismatch.record.event.site);
  for (Effect& effect : mismatch.effects) change(effect.name);
  if (mismatch.predicted) change(mismatch.predicted->name);
}

void merge_verifications(Verification& into, Verification&& later) {
  into.operations += later.operations;
  into.counts += later.counts;
  into.answers += later.answers;
  into.mismatches += later.mismatches;
  into.mispredicted += later.mispredicted;
  if (!into.first) into.first = std::move(later.first);
}

void merge_results(ReplayResult& into, ReplayResult&& later) {
  if (into.mapping_calls == 0 && later.mapping_calls != 0) into.runtime = later.runtime;
  std::ranges::move(later.processes, std::back_inserter(into.processes));
  into.was_cut |= later.was_cut;
  into.events += later.events;
  into.mapping_calls += later.mapping_calls;
  into.kernels += later.kernels;
  into.peak_bytes = std::max(into.peak_bytes, later.peak_bytes);
  into.conditional += later.conditional;
  into.still_mapped.add(later.still_mapped);
  into.aborts += later.aborts;
  if (!into.first_abort) into.first_abort = later.first_abort;
  into.undefined += later.undefined;
  if (!into.first_undefined) into.first_undefined = later.first_undefined;
  into.was_translated |= later.was_translated;
  merge_alike(
      into.untranslated, std::move(later.untranslated),
      [](const Untranslated& doubt) { return std::tuple(doubt.site, doubt.name, doubt.cause); },
      [](auto&&... /*the same*/) {});
  if (!later.verification) return;
  merge_verifications(into.verification ? *into.verification : into.verification.emplace(),
                      std::move(*later.verification));
}

void merge_summaries(RankSummary& into, const RankSummary& later) {
  into.moved_bytes.merge(later.moved_bytes);
  into.calls.merge(later.calls);
  into.peak_bytes.merge(later.peak_bytes);
  for (const auto& [place, tally] : later.lines) into.lines[place].merge(tally);
  into.aborted.add(later.aborted);
  into.undefined.add(later.undefined);
  into.mismatched.add(later.mismatched);
}

void merge_replays(RankReplay& sum, RankReplay&& next) {
  Replayed& into = sum.replayed;
  Replayed& later = next.replayed;
  std::vector<std::uint32_t> numbers(later.symbols.size());
  for (std::uint32_t i = 0; i < numbers.size(); ++i)
    numbers[i] = into.symbols.intern(later.symbols.at(i));
  renumber(later.result, numbers);
  into.result.breakdown.merge(later.result.breakdown, numbers);
  merge_results(into.result, std::move(later.result));
  merge_summaries(into.by_rank, later.by_rank);
}

RankSummary summary_of(Rank rank, const ReplayResult& result, const Symbols& symbols) {
  RankSummary own;
  if (rank == no_rank) return own;
  own.moved_bytes = {rank, result.breakdown.total().moved_bytes()};
  own.calls = {rank, result.mapping_calls};
  own.peak_bytes = {rank, result.peak_bytes};
  for (const Breakdown::Row& row : result.breakdown.rows(symbols))
    own.lines[row.place()] = {rank, row.totals.moved_bytes()};
  if (result.first_abort) own.aborted.add(rank);
  if (result.first_undefined) own.undefined.add(rank);
  if (result.has_mismatch()) own.mismatched.add(rank);
  return own;
}

}  // namespace

std::optional<Replayed> replay_all(const std::filesystem::path& trace, const RuleChoice& rules,
                                   const ReplayOptions& options, const Plan& plan) {
  const auto replay_rank = [&](const RankFiles& rank, const Progress& on_progress) {
    TraceReader reader(rank.files);
    ReplayOptions own = options;
    own.on_progress = on_progress;
    ReplayResult result = replay(reader, rules, own);
    Notes notes = std::exchange(result.notes, {});
    RankSummary by_rank = summary_of(rank.rank, result, reader.symbols());
    return RankReplay{{std::move(result), reader.symbols(), std::move(by_rank)}, std::move(notes)};
  };
  auto folded = fold<RankReplay>("replay", plan.open(trace), plan, replay_rank, &merge_replays);
  if (!folded) return std::nullopt;
  Replayed& replayed = folded->result.replayed;
  replayed.result.notes = folded->result.notes;
  replayed.result.was_cut |= !folded->coverage.is_whole();
  replayed.by_rank.job = folded->coverage;
  return std::move(replayed);
}

}  // namespace tofrom::ranks
