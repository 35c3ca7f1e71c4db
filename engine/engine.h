#pragma once

#include <absl/functional/function_ref.h>

#include <cstdint>
#include <memory>
#include <span>
#include <stdexcept>
#include <vector>

#include "engine/effect.h"
#include "engine/event.h"
#include "engine/mapping.h"
#include "engine/rules.h"

namespace tofrom {

enum class Order : std::uint8_t { any, by_address };

/// Which effects an engine reports.
enum class Detail : std::uint8_t {
  /// What totals need: the work of devices, the parts of it, aborts and predicted attachments.
  work,
  /// Also changes to the table, what was left undone, and answers.
  reasons,
};

/// How an engine looks up entries, under rules with a `splay_tree`.
enum class Search : std::uint8_t {
  /// It keeps the same tree as the runtime, and is no faster.
  exact,
  /// It throws NeedsExactSearch at the first lookup that the tree's shape would decide. Few
  /// programs have one.
  quick,
};

class NeedsExactSearch : public std::exception {};

/// An event asks for more work than any real program could have done.
class LimitError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

struct EngineState;

/// The model of one process's offload runtime. The same rules and events always give the same
/// effects. A copy goes on from the same state, as a forked process does.
class Engine {
 public:
  using Spill = absl::FunctionRef<void(std::span<const Effect>)>;

  explicit Engine(const Rules& rules, Detail detail = Detail::reasons,
                  Search search = Search::exact);
  Engine(const Engine& other);
  Engine& operator=(const Engine&) = delete;
  ~Engine();

  /// Applies a well-formed event and calls `listener(std::span<const Effect>)` with its effects,
  /// in order: once, or several times if there are very many. After an `abort` effect the
  /// tables stay as the runtime left them.
  template <class Listener>
  void apply(const Event& event, Listener&& listener) {
    listener(run(event, listener));
  }

  /// The same for a loop that keeps one Spill: returns the effects that were not passed to it,
  /// which are valid until the next event.
  std::span<const Effect> run(const Event& event, const Spill& spill) {
    return {effects_, run_(*state_, event, spill)};
  }

  /// Visits every entry, device by device.
  void for_each_mapping(Order order, absl::FunctionRef<void(const Mapping&)> visit) const;

  /// Whether the table in use is large enough for `prefetch` to pay.
  bool gains_from_prefetch() const;
  /// Hints at addresses that coming events will look up. Pass each one first in `later`, and a
  /// few events on in `soon`.
  void prefetch(std::span<const std::uint64_t> soon, std::span<const std::uint64_t> later) const;

 private:
  /// Returns the end of the effects that it did not pass to the Spill.
  using Run = const Effect*(EngineState&, const Event&, const Spill&);

  std::unique_ptr<EngineState> state_;
  const Effect* effects_;
  Run* run_;
};

}  // namespace tofrom
