#include "replay/whatif/accuracy.h"

#include <algorithm>
#include <cmath>
#include <random>

#include "devices/calibration.h"
#include "replay/device/device_replay.h"
#include "replay/whatif/machine_file.h"
#include "replay/whatif/study.h"
#include "replay/whatif/workloads.h"
#include "replay/wording.h"
#include "traces/scratch_folder.h"

namespace tofrom::whatif {
namespace {

using Shape = Workload::Shape;

double median_of(std::vector<double> values) {
  std::ranges::sort(values);
  return (values[values.size() / 2] + values[(values.size() - 1) / 2]) / 2;
}

class Trials {
 public:
  Trials(devices::Device& device, const CalibrationRequest& request, devices::Machine machine)
      : device_(device), request_(request), machine_(std::move(machine)) {}

  /// Each cost is what its workload takes beyond all that is known by then.
  std::string fit_replay_costs() {
    std::string text = "\n[replay]\n";
    const auto fit = [&](std::string_view key, double& cost, const Workload& workload) {
      write_workload(workload, made_up_);
      const double without = predicted(made_up_);
      cost = 1;
      cost = std::max((measured(made_up_) - without) / (predicted(made_up_) - without), 0.0);
      text += fmt::format("{} = {:.4f}\n", key, cost);
    };
    const std::uint64_t calls = affordable(2, 0);
    fit("launch", machine_.replay.launch, {"llvm-22", Shape::kernels, calls, 1, 1});
    fit("copy", machine_.replay.copy, {"llvm-22", Shape::updates, calls, 2, 4, 64});
    fit("entry", machine_.replay.entry, {"llvm-22", Shape::round_trips, calls, 3, 6, 300});
    fit("block", machine_.replay.block, {"gcc-12", Shape::round_trips, calls, 1, 2, 512});
    return text;
  }

  std::string measure_error() {
    constexpr std::size_t made_up_traces = 24;
    const std::size_t count = request_.traces.empty() ? made_up_traces : request_.traces.size();
    std::string text =
        "\n# Predicted and measured times of replays that no figure above comes from:\n";
    std::vector<double> errors;
    for (std::size_t i = 0; i < count; ++i) {
      const std::string label =
          request_.traces.empty() ? make_up(i) : printable(request_.traces[i]);
      const std::filesystem::path path = request_.traces.empty() ? made_up_ : request_.traces[i];
      const double real = measured(path);
      const double expected = predicted(path);
      errors.push_back(real != 0 ? std::abs(expected / real - 1) : 0);
      text += fmt::format("# {:>9} {:>9}  {}\n", duration(expected), duration(real), label);
      if (request_.on_progress)
        request_.on_progress(0.7 + 0.3 * static_cast<double>(i) / static_cast<double>(count));
    }
    return text + fmt::format("[error]\ntraces = {}\nmedian = {:.3f}\nworst = {:.3f}\n", count,
                              median_of(errors), std::ranges::max(errors));
  }

 private:
  /// So many calls as take some hundredths of a second, or less if small sizes were asked for.
  std::uint64_t affordable(std::uint64_t items, std::uint64_t bytes) const {
    const double budget_us =
        std::clamp(static_cast<double>(request_.largest) / 4096, 100.0, 30'000.0);
    const double call_us =
        (machine_.pageable[0](static_cast<double>(bytes)) + 0.2) * static_cast<double>(items);
    return std::max(static_cast<std::uint64_t>(budget_us / call_us), std::uint64_t{16});
  }

  std::string make_up(std::size_t number) {
    constexpr std::array shapes{Shape::round_trips, Shape::updates, Shape::round_trips};
    Workload workload{number % 2 == 0 ? "llvm-22" : "gcc-12", shapes[number % shapes.size()], 0,
                      1 + random_() % 5};
    workload.arrays = workload.items * (1 + random_() % 3);
    workload.bytes =
        std::min((std::uint64_t{40} + random_() % 40) << number * 2 / 3, request_.largest / 4);
    workload.calls = affordable(workload.items, workload.bytes);
    write_workload(workload, made_up_);
    return fmt::format("{}: {} {} of {} arrays out of {}, {} each", workload.runtime,
                       grouped(workload.calls),
                       workload.shape == Shape::updates ? "updates" : "kernels", workload.items,
                       workload.arrays, byte_size(workload.bytes));
  }

  double measured(const std::filesystem::path& path) {
    TraceReader trace(path);
    std::vector<double> seconds(3);
    for (double& each : seconds)
      each = replay_on_device(trace, rules_, device_,
                              {.cards = {request_.card}, .checks_contents = false})
                 .seconds;
    return median_of(seconds);
  }

  double predicted(const std::filesystem::path& path) {
    TraceReader trace(path);
    const Options options{.changes = Change::none, .timed = Timed::replay, .itemizes = false};
    return predict(trace, rules_, {&machine_, 1}, options).studies.front().baseline.times.seconds;
  }

  devices::Device& device_;
  const CalibrationRequest& request_;
  devices::Machine machine_;
  RuleChoice rules_{""};
  ScratchFolder scratch_;
  std::string made_up_ = scratch_.path() / "workload";
  std::mt19937_64 random_{1};
};

}  // namespace

std::string calibrate_machine(devices::Device& device, const CalibrationRequest& request) {
  for (const std::string& path : request.traces) {
    TraceReader trace(path);
    const ReplayResult result = replay(trace, RuleChoice(""));
    if (result.kernels == 0 && result.breakdown.total() == Totals{})
      throw Error("{} gives a device no work, so no error can be measured on it", path);
  }
  const auto on_progress = [&](double part) {
    if (request.on_progress) request.on_progress(0.6 * part);
  };
  std::string text =
      devices::calibrate(device, request.backend, request.card, request.largest, on_progress);
  Trials trials(device, request, parse_machine(text));
  text += trials.fit_replay_costs();
  return text + trials.measure_error();
}

}  // namespace tofrom::whatif
