#include "devices/backends.h"
#include "replay/whatif/accuracy.h"
#include "replay/whatif/machine_file.h"
#include "replay/wording.h"
#include "tools/commands.h"
#include "tools/progress_bar.h"
#include "traces/convert.h"

namespace tofrom::tools {
namespace {

struct CalibrateOptions {
  whatif::CalibrationRequest request;
  std::string output;
};

void run_calibrate(CalibrateOptions& options) {
  for (const std::string& trace : options.request.traces) protect_inputs(options.output, {trace});
  const auto device = devices::open_backend(options.request.backend, own_file("."));
  std::string text;
  write_whole_file(options.output, [&](const File& file) {
    ProgressBar bar("calibrating");
    options.request.on_progress = [&](double fraction) { bar.show(fraction); };
    text = whatif::calibrate_machine(*device, options.request);
    file.write(text);
  });
  if (options.output == "-") return;
  const auto [traces, median, worst] = whatif::parse_machine(text).error;
  fmt::print(stderr,
             "tofrom: wrote {}, for --machine; on {} its predictions were off by {:.0f}% in the "
             "median and {:.0f}% at worst\n",
             printable(options.output),
             counted(static_cast<std::uint64_t>(traces), "trace", "traces"), 100 * median,
             100 * worst);
}

}  // namespace

void add_calibrate(CLI::App& app, Invocation& invocation) {
  auto& options = invocation.keep<CalibrateOptions>();
  CLI::App& command = *app.add_subcommand(
      "calibrate", "Measure what a device's operations cost, into a machine file");
  const std::vector<std::string> names(devices::backend_names.begin(),
                                       devices::backend_names.end());
  command.add_option("--device", options.request.backend, "The back end")
      ->required()
      ->transform(CLI::IsMember(names, CLI::ignore_case));
  command.add_option("--card", options.request.card, "The card to measure")
      ->capture_default_str()
      ->type_name("N");
  command
      .add_option("--largest", options.request.largest,
                  "The largest size to time; 256 MiB by default")
      ->transform(CLI::AsSizeValue(false).description(""))
      ->check(CLI::Range(std::uint64_t{1} << 16, std::uint64_t{1} << 40).description(""))
      ->type_name("SIZE");
  command
      .add_option("--traces", options.request.traces,
                  "Measure the error of predictions on these, not on made-up ones")
      ->type_name("TRACE");
  command.add_option("-o,--output", options.output, "The machine file; - for standard output")
      ->required()
      ->type_name("FILE");
  command.callback([&] { run_calibrate(options); });
}

}  // namespace tofrom::tools
