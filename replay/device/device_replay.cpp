#include "replay/device/device_replay.h"

#include <chrono>
#include <list>
#include <set>

#include "devices/backends.h"
#include "devices/checker.h"
#include "devices/planner.h"
#include "devices/survey.h"
#include "replay/device/assumptions.h"
#include "replay/wording.h"
#include "traces/error.h"

namespace tofrom {
namespace {

/// libgomp, and OpenACC's wording, finish each step; libomptarget queues a call's steps on a
/// stream.
devices::Habits habits_of(const ChosenRules& chosen) {
  return {chosen.rules.pooled_bytes,
          chosen.set->family == "gcc" || chosen.set->family == "openacc"};
}

/// One pass over a trace, which gives each process's commands to a Worker.
class Pass : public Listener {
 public:
  void run(TraceReader& trace, const RuleChoice& rules, ReplayOptions options) {
    options.listeners = {this};
    options.adjust_rules = [this](const Process& /*process*/, const ChosenRules& chosen) {
      habits_ = habits_of(chosen);
    };
    trace.rewind();
    try {
      replay(trace, rules, options);
    } catch (const devices::DeviceError& error) {
      if (now_.event == 0) throw Unavailable("{}", error.what());
      throw Unavailable("{}: event {}: {}", place_of(trace.symbols()[now_.site]), now_.event,
                        error.what());
    }
  }

  void on_call(std::uint64_t number, const Record& record) override {
    if (is_mapping_call(record.event.kind) || now_.event == 0) now_ = {number, record.event.site};
    queue_ = record.event.queue;
  }
  void on_effects(std::span<const Effect> effects) override {
    for (const Effect& effect : effects) planner_->take(effect, queue_);
  }
  void after_call(std::uint64_t /*number*/, const Engine& /*engine*/) override {
    worker_->end_call();
  }

 protected:
  void begin(devices::Worker& worker) {
    worker_ = &worker;
    planner_ = std::make_unique<devices::Planner>(worker);
  }

  devices::Habits habits_;
  devices::Moment now_;
  std::unique_ptr<devices::Planner> planner_;

 private:
  devices::Worker* worker_ = nullptr;
  Queue queue_{};
};

class SurveyPass final : public Pass {
 public:
  void on_process(const Process& /*process*/) override { begin(survey_ = {}); }
  void after_process(const Engine& /*engine*/) override {
    needs.push_back(survey_.needs());
    strays += planner_->strays();
    left_out += planner_->left_out();
  }

  /// By process.
  std::vector<devices::Needs> needs;
  std::uint64_t strays = 0;
  std::uint64_t left_out = 0;

 private:
  devices::Survey survey_;
};

/// A pass in which each process has an Executor of its own.
class DevicePass : public Pass {
 public:
  DevicePass(devices::Device& device, const DeviceOptions& options,
             std::span<const devices::Needs> needs)
      : device_(device), options_(options), needs_(needs) {}

  devices::Calls calls;

 protected:
  void start_executor() {
    executor_.reset();
    executor_ = std::make_unique<devices::Executor>(
        device_, calls, needs_.front(), devices::Setup{options_.cards, habits_, options_.tuning});
    needs_ = needs_.subspan(1);
  }

  std::unique_ptr<devices::Executor> executor_;

 private:
  devices::Device& device_;
  const DeviceOptions& options_;
  std::span<const devices::Needs> needs_;
};

class CheckedPass final : public DevicePass {
 public:
  using DevicePass::DevicePass;

  void on_process(const Process& /*process*/) override {
    checker_.reset();
    start_executor();
    checker_ = std::make_unique<devices::Checker>(*executor_, contents, now_);
    begin(*checker_);
  }
  void after_process(const Engine& /*engine*/) override { checker_->finish(); }

  devices::Contents contents;

 private:
  std::unique_ptr<devices::Checker> checker_;
};

class TimedPass final : public DevicePass {
 public:
  using DevicePass::DevicePass;

  void on_process(const Process& /*process*/) override {
    start_executor();
    executor_->on_drained = [this] { assumptions.complete(); };
    executor_->on_deferred = [this](const devices::Command& copy) {
      assumptions.defer(copy.name, copy.kind == devices::Command::Kind::upload);
    };
    begin(*executor_);
    started_.reset();
  }
  void on_call(std::uint64_t number, const Record& record) override {
    if (!started_) started_ = Clock::now();
    Pass::on_call(number, record);
    if (starts_mapping_call(record.event)) assumptions.begin_call(record.event.site);
  }
  void after_process(const Engine& /*engine*/) override {
    executor_->finish();
    if (started_) elapsed += Clock::now() - *started_;
  }

  std::chrono::duration<double> elapsed{};
  Assumptions assumptions;

 private:
  using Clock = std::chrono::steady_clock;

  std::optional<Clock::time_point> started_;
};

void refuse_if_too_large(const devices::Needs& needs, const devices::Device& device,
                         const DeviceOptions& options) {
  const double model = options.checks_contents ? 1 : 0;
  // A pool may keep as much again as is in use.
  const double on_host = !device.is_host() ? 0 : has(options.tuning, Tuning::pool) ? 2.25 : 1;
  const double bytes = static_cast<double>(needs.host_bytes) * (1 + model) +
                       static_cast<double>(needs.device_bytes) * (model + on_host);
  const std::uint64_t available = devices::available_host_bytes();
  if (bytes <= static_cast<double>(available)) return;
  throw Error("this replay would take {} of the host's memory, and only {} is available{}",
              byte_size(static_cast<std::uint64_t>(std::min(bytes, 0x1p63))), byte_size(available),
              options.checks_contents ? "; --no-check takes less" : "");
}

void add_notes(const SurveyPass& survey, const DeviceOptions& options, Notes& notes) {
  for (const devices::Needs& needs : survey.needs) {
    if (static_cast<std::size_t>(needs.devices) > options.cards.size())
      notes.add("some of the trace's devices share a card; --card can give each its own");
  }
  if (survey.strays != 0) {
    notes.add(counted(survey.strays, "copy names", "copies name") +
              " device memory that is in no block of the trace, and went to a spare block");
  }
  if (survey.left_out != 0) {
    notes.add(counted(survey.left_out, "copy", "copies") +
              " of a negative length, or onto the same bytes, could not be made");
  }
}

}  // namespace

DeviceResult replay_on_device(TraceReader& trace, const RuleChoice& rules, devices::Device& device,
                              const DeviceOptions& options) {
  const double passes = options.checks_contents ? 3 : 2;
  double passes_done = 0;
  ReplayOptions replaying{.listeners = {},
                          .on_progress = {},
                          .translates = options.translates,
                          .truth = TruthUse::ignore,
                          .tallies = false,
                          .listeners_search = Search::quick};
  if (options.on_progress) {
    replaying.on_progress = [&](double part) {
      options.on_progress((passes_done + part) / passes);
    };
  }
  auto survey = std::make_unique<SurveyPass>();
  try {
    survey->run(trace, rules, replaying);
  } catch (const NeedsExactSearch&) {
    replaying.listeners_search = Search::exact;
    survey = std::make_unique<SurveyPass>();
    survey->run(trace, rules, replaying);
  }
  for (const devices::Needs& needs : survey->needs) refuse_if_too_large(needs, device, options);

  DeviceResult result;
  result.tuning = options.tuning;
  add_notes(*survey, options, result.notes);
  // A runtime's image keeps a small block alive, without which each small allocation would map
  // memory afresh and take twenty times as long.
  devices::Calls uncounted;
  std::list<devices::MemoryPool> images;
  for (const int card : std::set(options.cards.begin(), options.cards.end())) {
    result.cards.emplace_back(card, devices::start_card(device, card));
    images.emplace_back(device, uncounted, card, 0, false).take(1);
  }
  if (options.checks_contents) {
    ++passes_done;
    CheckedPass checked(device, options, survey->needs);
    checked.run(trace, rules, replaying);
    result.contents = checked.contents;
  }
  ++passes_done;
  TimedPass timed(device, options, survey->needs);
  timed.run(trace, rules, replaying);
  result.seconds = timed.elapsed.count();
  result.calls = timed.calls;
  result.assumptions = timed.assumptions.all();
  return result;
}

}  // namespace tofrom
