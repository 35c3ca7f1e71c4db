#pragma once

#include <map>
#include <vector>

#include "replay/explain/narration.h"
#include "replay/report/outline.h"
#include "replay/report/picture.h"
#include "replay/whatif/predictor.h"

namespace tofrom::report {

/// Places each call's effects in time, for a Picture. The same ledger serves `explanations`.
class Chronicle final : public Pass {
 public:
  /// Processes of no weight are passed over. The arguments must outlive it.
  Chronicle(const Symbols& symbols, const devices::Machine& machine,
            std::span<const ProcessOutline> processes, Picture& picture,
            std::span<explain::Explanation> explanations = {});

  void begin(const Process& process, const ChosenRules& chosen) override;
  void take(const WholeCall& call) override;
  void end() override;

 private:
  Period period_of(const WholeCall& call);
  void add(const Effect& effect, const check::Mapped* entry, const Event& event);
  bool place_as_recorded(const Record& record, double begin_us);
  void place_by_size(Period period);
  void tell(const Work& work, const Event& event);
  void end_kernel(const Event& event, double at_us);
  double reach(double at_us) { return now_us_ = std::max(now_us_, at_us); }

  const devices::Machine& machine_;
  std::span<const ProcessOutline> to_come_;
  Picture& picture_;
  explain::Narration narration_;
  Plan no_plan_;
  whatif::Predictor predictor_;

  // The current process.
  ProcessOutline process_;
  whatif::RecordedTime recorded_{machine_, /*has_operations=*/false};
  double now_us_ = 0;
  /// By device.
  std::vector<std::uint64_t> held_bytes_;
  /// The ledger numbers its entries as it makes them.
  std::uint64_t latest_life_ = 0;
  /// Kernels that run between the halves of their calls, by task, or else by thread.
  std::map<std::pair<std::uint32_t, std::uint32_t>, std::vector<Work>> running_;

  // The current call.
  Period period_;
  std::vector<Work> works_;
};

}  // namespace tofrom::report
