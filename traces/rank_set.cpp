#include "traces/rank_set.h"

#include <absl/strings/ascii.h>
#include <absl/strings/str_split.h>

#include <algorithm>

#include "traces/words.h"

namespace tofrom {

Rank rank_named(std::string_view text) { return to_number<Rank>(text).value_or(no_rank); }

RankSet RankSet::parse(std::string_view text) {
  RankSet set;
  for (const absl::string_view spaced : absl::StrSplit(to_absl(text), ',')) {
    const std::string run(absl::StripAsciiWhitespace(spaced));
    const std::size_t dash = run.find('-');
    const Rank first = rank_named(run.substr(0, dash));
    const Rank last = dash == std::string::npos ? first : rank_named(run.substr(dash + 1));
    if (first > last || last == no_rank)
      throw Error("expected ranks such as 3 or 0-3,8; found '{}'", text);
    set.add(first, last);
  }
  return set;
}

void RankSet::add(Rank first, Rank last) {
  if (last == no_rank) return;
  const auto begin =
      std::ranges::partition_point(runs_, [&](const Run& run) { return run.last + 1 < first; });
  auto end = begin;
  for (; end != runs_.end() && end->first <= last + 1; ++end) {
    first = std::min(first, end->first);
    last = std::max(last, end->last);
  }
  runs_.insert(runs_.erase(begin, end), {first, last});
}

void RankSet::add(const RankSet& others) {
  for (const Run& run : others.runs_) add(run.first, run.last);
}

RankSet RankSet::without(const RankSet& others) const {
  RankSet rest;
  for (auto [first, last] : runs_) {
    for (const Run& gap : others.runs_) {
      if (gap.last < first || gap.first > last) continue;
      if (gap.first > first) rest.runs_.push_back({first, gap.first - 1});
      first = gap.last + 1;
    }
    if (first <= last) rest.runs_.push_back({first, last});
  }
  return rest;
}

std::uint64_t RankSet::size() const {
  std::uint64_t count = 0;
  for (const Run& run : runs_) count += run.last - run.first + 1;
  return count;
}

bool RankSet::contains(Rank rank) const {
  const auto run = std::ranges::lower_bound(runs_, rank, {}, &Run::last);
  return run != runs_.end() && run->first <= rank;
}

std::string RankSet::text() const {
  std::string text;
  for (const auto [first, last] : runs_) {
    text += fmt::format("{}{}", text.empty() ? "" : ",", first);
    if (last != first) text += fmt::format("-{}", last);
  }
  return text;
}

std::string RankSet::phrase() const {
  constexpr std::size_t most_runs = 12;
  RankSet shown = *this;
  shown.runs_.resize(std::min(runs_.size(), most_runs));
  const std::uint64_t more = size() - shown.size();
  return (size() == 1 ? "rank " : "ranks ") + shown.text() +
         (more != 0 ? fmt::format(" and {} more", more) : "");
}

Coverage Coverage::of(const RankSet& ranks, std::uint64_t job_size) {
  RankSet all;
  if (job_size != 0 && job_size < no_rank) all.add(0, static_cast<Rank>(job_size - 1));
  return {ranks, all.without(ranks)};
}

}  // namespace tofrom
