#include "replay/library/session.h"

#include <absl/cleanup/cleanup.h>

#include <algorithm>
#include <deque>
#include <map>
#include <ranges>

#include "replay/replay.h"
#include "traces/error.h"

namespace tofrom {

struct Session::State final : Listener {
  using Telling = std::function<void(Subscriber&)>;

  explicit State(const std::string& request) : rules(request), own(rules.choose({}).rules) {}

  /// Runs `action`, and then the sync points that subscribers asked for meanwhile.
  template <class Action>
  void telling(const Action& action) {
    if (is_telling) return action();
    is_telling = true;
    const absl::Cleanup done = [&] {
      is_telling = false;
      std::erase_if(subscribers, [](const auto& each) { return each.expired(); });
    };
    action();
    while (!due.empty()) {
      const Telling point = [name = due.front()](Subscriber& each) { each.on_sync_point(name); };
      due.pop_front();
      if (held) held->push_back(point);
      tell_each(point);
    }
  }

  // One that subscribes meanwhile gets this from what is held, or not at all.
  template <class Tell>
  void tell_each(const Tell& tell) {
    for (const std::size_t i : std::views::iota(std::size_t{0}, subscribers.size())) {
      if (const auto subscriber = subscribers[i].lock()) tell(*subscriber);
    }
  }

  void tell_call(std::uint64_t number, const Record& record, std::span<const Effect> effects) {
    for (auto point = planned.lower_bound(number);
         point != planned.end() && point->first == number;)
      due.push_back(planned.extract(point++).mapped());
    if (held) {
      held->emplace_back([number, record, kept = Effects(effects.begin(), effects.end())](
                             Subscriber& each) { each.on_call(number, record, kept); });
    }
    telling([&] { tell_each([&](Subscriber& each) { each.on_call(number, record, effects); }); });
  }

  void on_process(const Process& process) override {
    const Telling tell = [process](Subscriber& each) { each.on_process(process); };
    if (held) held->push_back(tell);
    telling([&] { tell_each(tell); });
  }

  void on_call(std::uint64_t /*number*/, const Record& record) override {
    call = &record;
    gathered.clear();
  }

  void on_effects(std::span<const Effect> effects) override {
    gathered.insert(gathered.end(), effects.begin(), effects.end());
  }

  void after_call(std::uint64_t number, const Engine& engine) override {
    shown = &engine;
    const absl::Cleanup done = [&] { shown = &own; };
    tell_call(number, *call, gathered);
  }

  void refuse_from_callback() const {
    if (is_telling) throw std::logic_error("a subscriber cannot apply or replay calls");
  }

  RuleChoice rules;
  Engine own;
  const Engine* shown = &own;
  std::uint64_t applied = 0;
  std::vector<std::weak_ptr<Subscriber>> subscribers;
  /// Null unless the session holds. It is shared with any subscriber that is still catching up.
  std::shared_ptr<std::deque<Telling>> held;
  std::multimap<std::uint64_t, std::string> planned;
  std::deque<std::string> due;
  bool is_telling = false;
  // A replay's current call.
  const Record* call = nullptr;
  Effects gathered;
};

Session::Session(const std::string& rules) : state_(std::make_unique<State>(rules)) {}
Session::Session(Session&& other) noexcept = default;
Session::~Session() = default;

Effects Session::apply(const Event& event) {
  state_->refuse_from_callback();
  if (const char* problem = malformation(event)) throw Error("cannot apply an event: {}", problem);
  Effects effects;
  state_->own.apply(event, [&](std::span<const Effect> some) {
    effects.insert(effects.end(), some.begin(), some.end());
  });
  state_->tell_call(++state_->applied,
                    {.event = event, .entry = default_entry_point(event.kind), .truth = {}},
                    effects);
  return effects;
}

ReplaySummary Session::replay(InputTrace& trace) {
  state_->refuse_from_callback();
  trace.is_in_process_ = false;
  trace.reader_->rewind();
  ReplayOptions options;
  if (state_->held || !state_->subscribers.empty()) options.listeners = {state_.get()};
  const ReplayResult result = tofrom::replay(*trace.reader_, state_->rules, options);
  trace.reader_->rewind();
  const Verification verification = result.verification.value_or(Verification{});
  return {result.runtime,           result.is_complete(),
          result.breakdown.total(), verification.compared(),
          verification.mismatches,  {result.notes.begin(), result.notes.end()}};
}

std::vector<Mapping> Session::mappings() const {
  std::vector<Mapping> rows;
  state_->shown->for_each_mapping(Order::by_address,
                                  [&](const Mapping& row) { rows.push_back(row); });
  return rows;
}

void Session::subscribe(Subscriber& subscriber) {
  auto& subscribers = state_->subscribers;
  const auto is_it = [&](const auto& each) { return each.lock().get() == &subscriber; };
  if (std::ranges::any_of(subscribers, is_it)) return;
  const std::size_t place = subscribers.size();
  subscribers.emplace_back(subscriber.self_);
  state_->telling([&, held = state_->held] {
    for (std::size_t i = 0; held && i < held->size() && !subscribers[place].expired(); ++i)
      (*held)[i](subscriber);
  });
}

void Session::unsubscribe(Subscriber& subscriber) {
  for (auto& each : state_->subscribers) {
    if (each.lock().get() == &subscriber) each.reset();
  }
}

void Session::hold() {
  if (!state_->held) state_->held = std::make_shared<std::deque<State::Telling>>();
}

void Session::release() { state_->held.reset(); }

void Session::sync_point(const std::string& name) {
  state_->telling([&] { state_->due.push_back(name); });
}

void Session::sync_point_after(std::uint64_t number, const std::string& name) {
  state_->planned.emplace(number, name);
}

}  // namespace tofrom
