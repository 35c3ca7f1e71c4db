#pragma once

#include <map>
#include <memory>

#include "devices/model_device.h"
#include "devices/simulated_memory.h"
#include "replay/device/work_pass.h"
#include "replay/whatif/cost_book.h"
#include "replay/whatif/recorded_time.h"
#include "replay/whatif/study.h"

namespace tofrom::whatif {

/// Replays a trace on a ModelDevice, through the same Editor and Executor as on a real one.
class Predictor final : public WorkPass {
 public:
  /// `needs` are by process, and wanted only for `Change::pin`. They and `machine` must outlive it.
  Predictor(const Alteration& alteration, const devices::Machine& machine, Timed timed,
            std::span<const devices::Needs> needs, bool itemizes);

  void take(const WholeCall& call) override;
  /// After the last process.
  Prediction result() const;

  std::optional<Abort> first_abort;

  /// The host's clock in the current process.
  double now_us() const { return process_->device.now_us(); }

 private:
  struct Run {
    Run(Predictor& predictor, const Process& process);

    const devices::RuntimeCosts& costs;
    devices::ModelDevice device;
    devices::Calls calls;
    devices::Executor executor;
    RecordedTime recorded;
    SimulatedMemory memory;
    Totals totals;
    Times& times;
  };

  devices::Worker& start(const Process& process) override;
  void end() override;
  double add_own_time(const WholeCall& call);
  void follow_memory(const WholeCall& call, const Effect& effect);
  bool applies(Change change) const { return has(alteration_.changes, change); }

  const devices::Machine& machine_;
  Timed timed_;
  std::span<const devices::Needs> needs_;
  std::optional<CostBook> book_;
  std::unique_ptr<Run> process_;
  /// By rank.
  std::map<std::string, Times> times_;
  Prediction prediction_;
};

}  // namespace tofrom::whatif
