#include "replay/ranks/tally.h"

#include <fmt/format.h>

#include <algorithm>

#include "replay/wording.h"

namespace tofrom::ranks {
namespace {

constexpr std::ptrdiff_t kept_at_each_end = 3;

}  // namespace

std::string size_of(const Coverage& job) {
  const std::string all = counted(job.ranks.size() + job.missing.size(), "rank", "ranks");
  return job.missing.empty() ? all : fmt::format("{} of {}", grouped(job.ranks.size()), all);
}

Tally::Tally(Rank rank, std::uint64_t value) {
  if (rank == no_rank) return;
  ranks_.add(rank);
  sum_ = value;
  extremes_ = {{value, rank}};
}

void Tally::merge(const Tally& other) {
  ranks_.add(other.ranks_);
  sum_ += other.sum_;
  extremes_.insert(extremes_.end(), other.extremes_.begin(), other.extremes_.end());
  std::ranges::sort(extremes_);
  if (std::ssize(extremes_) > 2 * kept_at_each_end)
    extremes_.erase(extremes_.begin() + kept_at_each_end, extremes_.end() - kept_at_each_end);
}

std::uint64_t Tally::typical() const {
  const std::uint64_t count = ranks_.size();
  if (count == 0) return 0;
  const std::size_t trimmed = std::min<std::size_t>(kept_at_each_end, (count - 1) / 2);
  std::uint64_t rest = sum_;
  for (std::size_t i = 0; i < trimmed; ++i)
    rest -= extremes_[i].value + extremes_[extremes_.size() - 1 - i].value;
  return rest / (count - 2 * trimmed);
}

std::vector<Tally::Amount> Tally::outliers() const {
  const std::uint64_t usual = typical();
  std::vector<Amount> found;
  // Of two, neither is the odd one.
  if (extremes_.size() < 3) return found;
  std::copy_if(extremes_.rbegin(), extremes_.rend(), std::back_inserter(found),
               [&](Amount each) { return each.value > usual && each.value / 2 >= usual; });
  std::ranges::copy_if(extremes_, std::back_inserter(found),
                       [&](Amount each) { return each.value < usual && each.value <= usual / 2; });
  return found;
}

std::string Tally::share_of(const Coverage& job) const {
  if (ranks_.empty()) return {};
  const std::string all = counted(job.ranks.size(), "rank", "ranks");
  if (ranks_ != job.ranks || !job.missing.empty())
    return fmt::format("on {} of {}", grouped(ranks_.size()), all);
  return ranks_.size() == 2 ? "on both ranks" : "on all " + all;
}

std::string Tally::outliers_text(Unit* unit) const {
  const std::uint64_t usual = typical();
  std::string text;
  std::string_view side;
  for (const auto [value, rank] : outliers()) {
    const std::string_view own = value > usual ? "most" : "least";
    text += std::exchange(side, own) == own
                ? ", "
                : fmt::format("{}{} on rank ", text.empty() ? "" : ", ", own);
    text += fmt::format("{} ({})", rank, unit(value));
  }
  return text.empty() ? text : fmt::format("{}, against {} on a typical rank", text, unit(usual));
}

RankSet& RankNotes::ranks_of(const std::string& message) {
  const auto known = std::ranges::find(notes_, message, &decltype(notes_)::value_type::first);
  return known != notes_.end() ? known->second : notes_.emplace_back(message, RankSet()).second;
}

void RankNotes::add(Rank rank, std::string message) {
  const std::size_t open = message.find(fmt::format(" (rank {}, pid ", rank));
  const std::size_t close = message.find(')', open);
  if (close != std::string::npos) message.erase(open, close + 1 - open);
  ranks_of(message).add(rank);
}

void RankNotes::merge(const RankNotes& later) {
  for (const auto& [message, ranks] : later.notes_) ranks_of(message).add(ranks);
}

Notes RankNotes::folded(const Coverage& job) const {
  Notes notes;
  for (const auto& [message, ranks] : notes_) {
    const std::string whose = ranks.empty() ? "outside the ranks" : ranks.phrase();
    notes.add(ranks == job.ranks ? message : fmt::format("{}: {}", whose, message));
  }
  return notes;
}

}  // namespace tofrom::ranks
