#include "tools/commands.h"
#include "tools/options.h"
#include "traces/convert.h"

namespace tofrom::tools {
namespace {

struct ConvertOptions {
  std::string trace;
  std::string output;
  std::string format;
};

}  // namespace

void add_convert(CLI::App& app, Invocation& invocation) {
  auto& options = invocation.keep<ConvertOptions>();
  CLI::App& command = *app.add_subcommand("convert", "Write a trace as one text or binary file");
  add_trace_argument(command, options.trace);
  command.add_option("-o,--output", options.output, "The file to write; - for standard output")
      ->required()
      ->type_name("FILE");
  command
      .add_option(
          "--format", options.format,
          "By default text, but a text trace becomes binary unless FILE is - or ends in .txt")
      ->check(CLI::IsMember({"text", "binary"}));
  command.callback([&] {
    std::optional<TraceFormat> format;
    if (!options.format.empty())
      format = options.format == "text" ? TraceFormat::text : TraceFormat::binary;
    convert_trace(options.trace, options.output, format);
  });
}

}  // namespace tofrom::tools
