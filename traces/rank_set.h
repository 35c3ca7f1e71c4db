#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace tofrom {

using Rank = std::uint32_t;
/// For a process that no launcher started. No set holds it.
inline constexpr Rank no_rank = UINT32_MAX;

/// `no_rank` unless `text` is a number.
Rank rank_named(std::string_view text);

/// Takes room by its gaps, not by its size.
class RankSet {
 public:
  /// From `0-3,8`. Throws Error.
  static RankSet parse(std::string_view text);

  void add(Rank rank) { add(rank, rank); }
  void add(Rank first, Rank last);
  void add(const RankSet& others);
  RankSet without(const RankSet& others) const;

  bool empty() const { return runs_.empty(); }
  std::uint64_t size() const;
  bool contains(Rank rank) const;
  Rank first() const { return empty() ? no_rank : runs_.front().first; }
  template <class Visit>
  void for_each(Visit visit) const {
    for (const Run& run : runs_) {
      for (Rank rank = run.first; rank <= run.last; ++rank) visit(rank);
    }
  }

  /// `0-3,8`
  std::string text() const;
  /// `rank 3` or `ranks 0-3,8`. A long list is cut short.
  std::string phrase() const;

  void pack(auto& archive) { archive(runs_); }
  bool operator==(const RankSet&) const = default;

 private:
  struct Run {
    Rank first = 0;
    Rank last = 0;

    bool operator==(const Run&) const = default;
  };

  /// In order, with a gap after each.
  std::vector<Run> runs_;
};

/// Which of a job's ranks a recording or a result has. Both are empty if it is not a job's.
struct Coverage {
  RankSet ranks;
  RankSet missing;
  /// Some process is missing, of whichever rank.
  bool lacks_files = false;

  /// `job_size` is 0 if it is unknown.
  static Coverage of(const RankSet& ranks, std::uint64_t job_size);
  bool is_whole() const { return missing.empty() && !lacks_files; }
  bool is_job() const { return !ranks.empty() || !missing.empty(); }
};

}  // namespace tofrom
