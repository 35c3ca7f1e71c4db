#include "devices/backends.h"
#include "devices/calibration.h"
#include "tools/commands.h"
#include "tools/progress_bar.h"
#include "traces/convert.h"

namespace tofrom::tools {
namespace {

struct CalibrateOptions {
  std::string device;
  int card = 0;
  std::uint64_t largest = std::uint64_t{256} << 20;
  std::string output;
};

void run_calibrate(const CalibrateOptions& options) {
  const auto device = devices::open_backend(options.device, own_file("."));
  write_whole_file(options.output, [&](const File& file) {
    ProgressBar bar("calibrating");
    file.write(devices::calibrate(*device, options.device, options.card, options.largest,
                                  [&](double fraction) { bar.show(fraction); }));
  });
}

}  // namespace

void add_calibrate(CLI::App& app, Invocation& invocation) {
  auto& options = invocation.keep<CalibrateOptions>();
  CLI::App& command = *app.add_subcommand(
      "calibrate", "Measure what a device's operations cost, into a machine file");
  const std::vector<std::string> names(devices::backend_names.begin(),
                                       devices::backend_names.end());
  command.add_option("--device", options.device, "The back end")
      ->required()
      ->transform(CLI::IsMember(names, CLI::ignore_case));
  command.add_option("--card", options.card, "The card to measure")
      ->capture_default_str()
      ->type_name("N");
  command.add_option("--largest", options.largest, "The largest size to time; 256 MiB by default")
      ->transform(CLI::AsSizeValue(false).description(""))
      ->check(CLI::Range(std::uint64_t{1} << 16, std::uint64_t{1} << 40).description(""))
      ->type_name("SIZE");
  command.add_option("-o,--output", options.output, "The machine file; - for standard output")
      ->required()
      ->type_name("FILE");
  command.callback([&] { run_calibrate(options); });
}

}  // namespace tofrom::tools
