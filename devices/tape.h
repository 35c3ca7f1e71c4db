#pragma once

#include <algorithm>
#include <vector>

#include "devices/command.h"

namespace tofrom::devices {

/// Holds commands, so that they can be timed without the work of making them.
class Tape final : public Worker {
 public:
  void perform(const Command& command) override {
    steps_.push_back({command, pieces_.size(), is_tuned_});
    pieces_.insert(pieces_.end(), command.pieces.begin(), command.pieces.end());
  }
  void tune(bool is_tuned) override { is_tuned_ = is_tuned; }

  std::size_t size() const { return steps_.size(); }
  bool is_full() const { return std::max(steps_.size(), pieces_.size()) >= std::size_t{1} << 18; }

  /// Gives `worker` the commands from where it stopped, up to the one at `end`.
  template <class SomeWorker>
  void play(SomeWorker& worker, std::size_t end) {
    for (; played_ < end; ++played_) {
      Step& step = steps_[played_];
      step.command.pieces = {pieces_.data() + step.first_piece, step.command.pieces.size()};
      worker.tune(step.is_tuned);
      worker.perform(step.command);
    }
  }

  void clear() {
    steps_.clear();
    pieces_.clear();
    played_ = 0;
  }

 private:
  struct Step {
    Command command;
    std::size_t first_piece;
    bool is_tuned;
  };

  std::vector<Step> steps_;
  std::vector<Piece> pieces_;
  std::size_t played_ = 0;
  bool is_tuned_ = true;
};

}  // namespace tofrom::devices
