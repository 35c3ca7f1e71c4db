#include <fmt/core.h>

#include <CLI/CLI.hpp>
#include <algorithm>
#include <cstdio>
#include <exception>

#include "replay/wording.h"
#include "tools/commands.h"
#include "traces/convert.h"
#include "traces/launch/child.h"

namespace tofrom::tools {
namespace {

void add_record(CLI::App& app, RecordOptions& options, int& status) {
  CLI::App& command = *app.add_subcommand("record", "Run a program and record its mapping calls");
  command.add_option("-o,--output", options.output, "The recording to make: a folder")
      ->required()
      ->type_name("TRACE");
  auto* calls_only =
      command.add_flag("--calls-only", options.calls_only, "Leave out what the runtime did");
  command.add_flag("--counts", options.counts, "Also record the runtime's reference counts")
      ->excludes(calls_only);
  command.add_flag("--cpu-device", options.cpu_device,
                   "Give a GCC program a device with separate memory; an LLVM one has its own");
  command.footer("The program and its arguments follow, after --.");
  command.prefix_command();
  command.callback([&] {
    // Without a leading --, the program's words start at the first that is not an option.
    std::vector<std::string> words = command.remaining();
    if (!words.empty() && words.front().starts_with('-')) throw CLI::ExtrasError({words.front()});
    if (words.empty() && !options.command.empty()) options.command.erase(options.command.begin());
    options.command.insert(options.command.begin(), words.begin(), words.end());
    if (options.command.empty()) throw CLI::RequiredError("A program to run");
    status = run_record(options);
  });
}

void add_replay(CLI::App& app, ReplayCommandOptions& options, int& status) {
  CLI::App& command =
      *app.add_subcommand("replay", "Replay a trace on the model, summarise it, and verify it");
  command.add_option("trace", options.trace, "A recording, or a binary or text trace")
      ->required()
      ->type_name("TRACE");
  command
      .add_option("--runtime", options.runtime,
                  "A rule set such as llvm-22, or an INI file that overrides one; by default the "
                  "runtime that was recorded")
      ->type_name("RULES");
  command.add_option("--device", "Where to replay: in simulation")
      ->type_name("TEXT")
      ->check(CLI::IsMember({"sim"}));
  auto* json = command.add_flag("--json", options.json, "Print the result as one JSON object");
  command.add_option("--top", options.top, "Rows in the table of lines; 0 for all")
      ->capture_default_str()
      ->type_name("N");
  command
      .add_flag("--events{all}", options.events,
                "List every event with its effects; --events=N or --events=FIRST-LAST lists those")
      ->excludes(json);
  command.add_flag("--table{end}", options.table,
                   "Show what is mapped at the end; --table=N, after event N");
  command.callback([&] { status = run_replay(options); });
}

struct ConvertOptions {
  std::string trace;
  std::string output;
  std::string format;
};

void add_convert(CLI::App& app, ConvertOptions& options) {
  CLI::App& command = *app.add_subcommand("convert", "Write a trace as one text or binary file");
  command.add_option("trace", options.trace, "A recording, or a binary or text trace")
      ->required()
      ->type_name("TRACE");
  command.add_option("-o,--output", options.output, "The file to write; - for standard output")
      ->required()
      ->type_name("FILE");
  command
      .add_option("--format", options.format, "By default text becomes binary, and all else text")
      ->check(CLI::IsMember({"text", "binary"}));
  command.callback([&] {
    std::optional<TraceFormat> format;
    if (!options.format.empty())
      format = options.format == "text" ? TraceFormat::text : TraceFormat::binary;
    convert_trace(options.trace, options.output, format);
  });
}

int run(int argc, char** argv) {
  CLI::App app(
      "Records the data mapping of OpenMP and OpenACC programs, and replays it on a model.",
      "tofrom");
  app.set_version_flag("--version", "tofrom " TOFROM_VERSION);
  app.require_subcommand(1);
  int status = exit_clean;
  RecordOptions record;
  ReplayCommandOptions replay;
  ConvertOptions convert;
  add_record(app, record, status);
  add_replay(app, replay, status);
  add_convert(app, convert);
  if (argc == 1) fmt::print(stderr, "{}", app.help());
  // CLI11 must not see the program's arguments: it would take `[a,b]` for two.
  if (argc > 1 && argv[1] == std::string_view("record")) {
    char** const dashes = std::find(argv + 2, argv + argc, std::string_view("--"));
    record.command.assign(dashes, argv + argc);
    argc = static_cast<int>(dashes - argv);
  }
  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? exit_clean : exit_bad_input;
  }
  if (std::fflush(stdout) != 0) throw system_failure("write to", "standard output");
  return status;
}

}  // namespace
}  // namespace tofrom::tools

int main(int argc, char** argv) {
  try {
    return tofrom::tools::run(argc, argv);
  } catch (const std::exception& error) {
    std::fprintf(stderr, "tofrom: %s\n", tofrom::printable(error.what()).c_str());
    const auto* not_started = dynamic_cast<const tofrom::StartError*>(&error);
    return not_started != nullptr ? not_started->status : tofrom::tools::exit_bad_input;
  }
}
