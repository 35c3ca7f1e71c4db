#include "replay/summary/import_report.h"
#include "tools/commands.h"
#include "tools/options.h"
#include "tools/progress_bar.h"

namespace tofrom::tools {
namespace {

struct ImportOptions {
  std::string log;
  std::string output;
  std::string format;
  bool json = false;
};

ImportResult import_with_progress(const ImportOptions& options) {
  ProgressBar bar("importing");
  return import_log(
      {options.log, options.output, options.format, [&](double fraction) { bar.show(fraction); }});
}

}  // namespace

void add_import(CLI::App& app, Invocation& invocation) {
  auto& options = invocation.keep<ImportOptions>();
  CLI::App& command = *app.add_subcommand("import", "Make a trace of a runtime's own log");
  command
      .add_option("log", options.log,
                  "The output of a run with a variable such as LIBOMPTARGET_INFO, CRAY_ACC_DEBUG "
                  "or NV_ACC_NOTIFY; - for standard input")
      ->required()
      ->type_name("LOG");
  command
      .add_option("-o,--output", options.output,
                  "The file to write; text if it is - or ends in .txt")
      ->required()
      ->type_name("TRACE");
  command.add_option("--format", options.format, "Whose log it is; by default this is detected")
      ->transform(CLI::IsMember(log_format_names(), CLI::ignore_case));
  add_json_flag(command, options.json);
  command.callback([&] {
    const ImportResult result = import_with_progress(options);
    fmt::print(options.output == "-" ? stderr : stdout, "{}",
               options.json ? import_json(result) : import_text(result, wants_colour()));
  });
}

}  // namespace tofrom::tools
