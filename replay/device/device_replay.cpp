#include "replay/device/device_replay.h"

#include <chrono>
#include <list>
#include <set>

#include "devices/backends.h"
#include "devices/checker.h"
#include "devices/tape.h"
#include "replay/device/work_pass.h"
#include "replay/wording.h"
#include "traces/error.h"

namespace tofrom {
namespace {

/// A pass in which each process has an Executor of its own.
class DevicePass : public WorkPass {
 public:
  DevicePass(const Alteration& alteration, devices::Device& device, const DeviceOptions& options,
             std::span<const devices::Needs> needs)
      : WorkPass(alteration), device_(device), options_(options), needs_(needs) {}

  void run(Passes& passes) {
    try {
      passes.run([this]() -> std::vector<Pass*> { return {this}; });
    } catch (const devices::DeviceError& error) {
      if (now_.event == 0) throw Unavailable("{}", error.what());
      throw Unavailable("{}: event {}: {}", place_of(alteration_.symbols[now_.site]), now_.event,
                        error.what());
    }
  }

  void take(const WholeCall& call) override {
    const Event& event = call.record->event;
    if (is_mapping_call(event.kind) || now_.event == 0) now_ = {call.number, event.site};
    WorkPass::take(call);
  }

  devices::Calls calls;

 protected:
  devices::Executor& start_executor() {
    executor_.reset();
    executor_ = std::make_unique<devices::Executor>(
        device_, calls, needs_[processes_ - 1],
        devices::Setup{options_.cards, habits_, tuning_in(options_.changes)});
    return *executor_;
  }

  devices::Moment now_;
  std::unique_ptr<devices::Executor> executor_;

 private:
  devices::Device& device_;
  const DeviceOptions& options_;
  std::span<const devices::Needs> needs_;
};

class CheckedPass final : public DevicePass {
 public:
  using DevicePass::DevicePass;

  devices::Contents contents;

 private:
  devices::Worker& start(const Process& /*process*/) override {
    checker_.reset();
    checker_ = std::make_unique<devices::Checker>(start_executor(), contents, now_);
    return *checker_;
  }
  void end() override { checker_->finish(); }

  std::unique_ptr<devices::Checker> checker_;
};

/// The clock runs only while the executor does. The device is idle whenever it stops.
class TimedPass final : public DevicePass {
 public:
  using DevicePass::DevicePass;

  std::chrono::duration<double> elapsed{};

 private:
  struct TapedCall {
    devices::Moment moment;
    std::size_t end;
  };

  devices::Worker& start(const Process& /*process*/) override {
    take_notes(start_executor());
    return tape_;
  }

  void take(const WholeCall& call) override {
    const std::size_t begin = tape_.size();
    DevicePass::take(call);
    if (tape_.size() != begin) taped_.push_back({now_, tape_.size()});
    if (tape_.is_full()) play(&devices::Executor::drain);
  }

  void end() override { play(&devices::Executor::finish); }

  void play(void (devices::Executor::*complete)()) {
    const devices::Moment latest = now_;
    const auto started = std::chrono::steady_clock::now();
    for (const TapedCall& call : taped_) {
      now_ = call.moment;
      notebook.begin_call(now_.site);
      tape_.play(*executor_, call.end);
      executor_->end_call();
    }
    if (std::exchange(now_, latest).event != latest.event) notebook.begin_call(now_.site);
    (*executor_.*complete)();
    elapsed += std::chrono::steady_clock::now() - started;
    tape_.clear();
    taped_.clear();
  }

  devices::Tape tape_;
  std::vector<TapedCall> taped_;
};

void refuse_if_too_large(const devices::Needs& needs, const devices::Device& device,
                         const DeviceOptions& options) {
  const double model = options.checks_contents ? 1 : 0;
  // A pool may keep as much again as is in use.
  const double on_host = !device.is_host() ? 0 : has(options.changes, Change::pool) ? 2.25 : 1;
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
  if (has(options.changes, Change::unified))
    throw Error("'unified' can only be predicted, by 'tofrom whatif'; a replay copies");
  const int readings =
      2 + (options.checks_contents ? 1 : 0) + (needs_plan(options.changes, options.only) ? 1 : 0);
  Passes passes(trace, rules, options.translates, options.on_progress, readings);
  const Plan plan = plan_for(options.changes, options.only, passes, {.refusals = options.refusals});
  const Alteration alteration{options.changes, options.only, plan, trace.symbols()};
  std::unique_ptr<SurveyPass> survey;
  passes.run([&]() -> std::vector<Pass*> {
    survey = std::make_unique<SurveyPass>(alteration);
    return {survey.get()};
  });
  for (const devices::Needs& needs : survey->needs) refuse_if_too_large(needs, device, options);

  DeviceResult result;
  result.changes = options.changes;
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
    CheckedPass checked(alteration, device, options, survey->needs);
    checked.run(passes);
    result.contents = checked.contents;
  }
  device.start(options.cards.front());
  TimedPass timed(alteration, device, options, survey->needs);
  timed.run(passes);
  result.seconds = timed.elapsed.count();
  result.calls = timed.calls;
  result.assumptions = timed.notebook.assumptions(trace.symbols());
  return result;
}

}  // namespace tofrom
