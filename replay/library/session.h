// The model of a runtime, and those who listen to it.
#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "devices/totals.h"
#include "engine/effect.h"
#include "engine/mapping.h"
#include "replay/library/trace.h"

namespace tofrom {

using Effects = std::vector<Effect>;

/// A listener to a Session. One that is destroyed is unsubscribed.
class Subscriber {
 public:
  Subscriber() = default;
  Subscriber(const Subscriber&) = delete;
  Subscriber& operator=(const Subscriber&) = delete;
  virtual ~Subscriber() = default;

  /// A replay comes to a process of its trace.
  virtual void on_process(const Process& /*process*/) {}
  /// Calls are numbered from 1: those that are applied, and those of each replay.
  virtual void on_call(std::uint64_t /*number*/, const Record& /*record*/,
                       std::span<const Effect> /*effects*/) {}
  virtual void on_sync_point(const std::string& /*name*/) {}

 private:
  friend class Session;
  std::shared_ptr<Subscriber> self_{this, [](Subscriber*) {}};
};

struct ReplaySummary {
  /// The rule set's name.
  std::string runtime;
  /// False if a process died, or the trace was cut.
  bool is_complete = true;
  Totals totals;
  /// How much the recorded runtime did that could be compared with the model, and how much
  /// differed.
  std::uint64_t compared = 0;
  std::uint64_t mismatches = 0;
  std::vector<std::string> notes;
};

/// For one thread at a time. A subscriber may use all of it from its callbacks, but for `apply` and
/// `replay`.
class Session {
 public:
  /// `rules` is a rule set's name, an INI file, or empty for the runtime that a trace recorded.
  explicit Session(const std::string& rules = "");
  Session(Session&& other) noexcept;
  ~Session();

  /// Makes one call to the session's own engine. With no `rules`, that is the default rule set's.
  Effects apply(const Event& event);
  /// Runs the whole trace from its start, each process on a new engine, and verifies it.
  ReplaySummary replay(InputTrace& trace);
  /// The table of the session's own engine; or, from a replay's `on_call`, that of its process.
  std::vector<Mapping> mappings() const;

  /// It is first told of all that is held. Subscribers are told in the order in which they came.
  void subscribe(Subscriber& subscriber);
  void unsubscribe(Subscriber& subscriber);

  /// Keeps all that subscribers are told from now on, for those that come later.
  void hold();
  /// Forgets it, and keeps no more.
  void release();

  /// From a callback, it comes once every subscriber has had the current call.
  void sync_point(const std::string& name);
  /// Places one after the next call that has this number.
  void sync_point_after(std::uint64_t number, const std::string& name);

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace tofrom
