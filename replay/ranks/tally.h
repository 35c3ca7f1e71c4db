// What ranks have in common, and which of them stand out, in room that does not grow with them.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "traces/notes.h"
#include "traces/rank_set.h"

namespace tofrom::ranks {

/// `64 ranks`, or `63 of 64 ranks` if one is missing.
std::string size_of(const Coverage& job);

/// The ranks that show something, and how much of it.
class Tally {
 public:
  struct Amount {
    std::uint64_t value = 0;
    Rank rank = 0;

    auto operator<=>(const Amount&) const = default;
  };
  using Unit = std::string(std::uint64_t);

  Tally() = default;
  /// Empty for `no_rank`.
  Tally(Rank rank, std::uint64_t value);
  void merge(const Tally& other);

  const RankSet& ranks() const { return ranks_; }
  /// The mean of those that are not among the highest or the lowest.
  std::uint64_t typical() const;
  /// Those of the three highest that have twice the typical amount or more, highest first; then
  /// those of the three lowest that have half of it or less.
  std::vector<Amount> outliers() const;

  /// `on 63 of 64 ranks`; empty if this is.
  std::string share_of(const Coverage& job) const;
  /// `most on rank 17 (40 MiB), against 5 MiB on a typical rank`; empty if there are none.
  std::string outliers_text(Unit* unit) const;

  void pack(auto& archive) { archive(ranks_, sum_, extremes_); }

 private:
  RankSet ranks_;
  std::uint64_t sum_ = 0;
  /// In order.
  std::vector<Amount> extremes_;
};

/// Keeps each message once, with the ranks that gave it.
class RankNotes {
 public:
  /// Takes the rank and pid out of any process that `message` describes.
  void add(Rank rank, std::string message);
  void merge(const RankNotes& later);
  /// Each begins with its ranks, unless those are all.
  Notes folded(const Coverage& job) const;

  void pack(auto& archive) { archive(notes_); }

 private:
  RankSet& ranks_of(const std::string& message);

  std::vector<std::pair<std::string, RankSet>> notes_;
};

}  // namespace tofrom::ranks
