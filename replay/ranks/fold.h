// Runs an analysis on each rank of a trace, and folds the results in rank order. One process, the
// tasks of a job and `merge` all go this way, and so agree.
#pragma once

#include <memory>
#include <optional>

#include "replay/ranks/archive.h"
#include "replay/ranks/plan.h"

namespace tofrom::ranks {

/// A result of some ranks, whatever its type.
class Partial {
 public:
  virtual ~Partial() = default;
  virtual void append(Partial&& later) = 0;
  virtual Notes& notes() = 0;
  virtual void pack(Archive& archive) = 0;
};

struct Analysis {
  /// The command's.
  std::string name;
  std::function<std::unique_ptr<Partial>()> make_empty;
  std::function<std::unique_ptr<Partial>(const RankFiles&, const Progress&)> run;
};

/// Null if this task leaves the result to another, or to `merge`.
std::unique_ptr<Partial> fold(const Analysis& analysis, const RankedTrace& trace, const Plan& plan,
                              Coverage& coverage);

template <class Result>
struct Folded {
  Result result;
  Coverage coverage;
};

/// `analyse(RankFiles, Progress)` gives a Result, and is called on several threads at once. For a
/// trace that is no job's it is called once, and its Result comes back as it was.
///
/// A Result has `notes`, which are folded here, and must suit Archive. `merge(Result&, Result&&)`
/// appends a later one, and must not depend on how the ranks were grouped.
template <class Result, class Analyse, class Merge>
std::optional<Folded<Result>> fold(const char* command, const RankedTrace& trace, const Plan& plan,
                                   Analyse analyse, Merge merge) {
  struct Typed final : Partial {
    Typed(Result first, const Merge& how) : result(std::move(first)), merges(how) {}
    void append(Partial&& later) override {
      merges(result, std::move(static_cast<Typed&>(later).result));
    }
    Notes& notes() override { return result.notes; }
    void pack(Archive& archive) override { archive(result); }

    Result result;
    const Merge& merges;
  };
  const Analysis analysis{command, [&] { return std::make_unique<Typed>(Result{}, merge); },
                          [&](const RankFiles& rank, const Progress& on_progress) {
                            return std::make_unique<Typed>(analyse(rank, on_progress), merge);
                          }};
  Coverage coverage;
  const std::unique_ptr<Partial> all = fold(analysis, trace, plan, coverage);
  if (all == nullptr) return std::nullopt;
  return Folded<Result>{std::move(static_cast<Typed&>(*all).result), std::move(coverage)};
}

}  // namespace tofrom::ranks
