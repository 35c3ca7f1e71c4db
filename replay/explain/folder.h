// Folds a stream of calls into steps, in memory that does not grow with the turns of a loop.
#pragma once

#include <absl/container/flat_hash_map.h>

#include <vector>

#include "replay/explain/explain.h"

namespace tofrom::explain {

/// An Action of one call.
struct Deed {
  /// Tells it from the call's other deeds.
  std::uint64_t key = 0;
  Transfers amount;
  CountChange counts;
};

/// Calls that do the same are one step, until something new happens after a loop: a line that comes
/// again after that starts another step, so that the order of phases is kept.
class Folder {
 public:
  /// `key` stands for the call and its deeds. Returns the step, which has no `times` if it is new.
  Step& step_for(std::uint64_t key) {
    constexpr std::size_t most_phases = 64;
    Known& known = known_[key];
    if (known.phase == phase_) {
      has_looped_ = true;
      return steps_[known.step];
    }
    if (known.phase == 0 && std::exchange(has_looped_, false) && phase_ < most_phases) ++phase_;
    known = {phase_, steps_.size()};
    return steps_.emplace_back();
  }

  std::vector<Step> finish() && {
    std::uint32_t loops = 0;
    for (std::size_t first = 0, end = 0; first < steps_.size(); first = end) {
      std::uint64_t until = steps_[first].last_event;
      for (end = first + 1; end < steps_.size() && steps_[end].first_event < until; ++end)
        until = std::max(until, steps_[end].last_event);
      if (end - first == 1) continue;
      ++loops;
      for (std::size_t each = first; each < end; ++each) steps_[each].loop = loops;
    }
    return std::move(steps_);
  }

 private:
  struct Known {
    std::size_t phase = 0;
    std::size_t step = 0;
  };

  absl::flat_hash_map<std::uint64_t, Known> known_;
  std::vector<Step> steps_;
  std::size_t phase_ = 1;
  bool has_looped_ = false;
};

}  // namespace tofrom::explain
