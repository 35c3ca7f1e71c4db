#include <unistd.h>

#include <nlohmann/json.hpp>

#include "replay/wording.h"
#include "tools/commands.h"
#include "tools/progress_bar.h"
#include "traces/rerun/rerun.h"

namespace tofrom::tools {
namespace {

struct RerunOptions {
  std::string trace;
  std::string output;
  std::string library;
  bool translate = false;
  bool json = false;
};

std::string describe_rerun_ending(const rerun::RerunProcess& outcome) {
  return outcome.hung ? "hung in the runtime, and was killed" : describe(outcome.ending);
}

void print_rerun_text(const rerun::RerunResult& result, const Symbols& symbols) {
  for (const rerun::RerunProcess& outcome : result.processes) {
    fmt::print("{}: {} issued to {}, {}\n", describe(outcome.process),
               counted(outcome.mapping_calls, "call", "calls"), outcome.process.runtime,
               printable(outcome.process.library));
    if (!outcome.was_ended) continue;
    fmt::print("  it {}", describe_rerun_ending(outcome));
    if (const auto& call = outcome.fatal_call) {
      fmt::print(", at {}: {}", place_of(symbols[call->site]), describe(*call));
    }
    fmt::print("\n");
  }
  for (const Untranslated& place : result.untranslated) {
    fmt::print("{}: note: {}: {}\n", place_of(symbols[place.site]),
               variable_of(symbols[place.name].text), place.cause);
  }
  for (const std::string& note : result.notes) fmt::print("note: {}\n", printable(note));
}

void print_rerun_json(const rerun::RerunResult& result, const Symbols& symbols) {
  using Json = nlohmann::ordered_json;
  const auto at = [&](SiteId site, const Json& rest) {
    Json place{{"file", symbols[site].file}, {"line", symbols[site].line}};
    place.update(rest);
    return place;
  };
  Json json{{"schema", 1}, {"processes", Json::array()}, {"untranslated", Json::array()}};
  for (const rerun::RerunProcess& outcome : result.processes) {
    const auto& call = outcome.fatal_call;
    json["processes"].push_back(
        {{"program", outcome.process.program},
         {"rank", outcome.process.rank},
         {"runtime", outcome.process.runtime},
         {"library", outcome.process.library},
         {"calls", outcome.mapping_calls},
         {"ended_by_runtime", outcome.was_ended},
         {"hung", outcome.hung},
         {"ending", describe_rerun_ending(outcome)},
         {"fatal_call", call ? at(call->site, {{"call", describe(*call)}}) : Json()}});
  }
  for (const Untranslated& place : result.untranslated) {
    json["untranslated"].push_back(
        at(place.site, {{"variable", symbols[place.name].text}, {"message", place.cause}}));
  }
  json["notes"] = std::vector(result.notes.begin(), result.notes.end());
  fmt::print("{}\n", json.dump(2, ' ', true, Json::error_handler_t::replace));
}

void run_rerun(const RerunOptions& options) {
  protect_inputs(options.output, {options.trace});
  TraceReader trace(options.trace);
  rerun::RerunRequest request{options.output, own_file("")};
  if (!options.library.empty()) request.library = rerun::library_at(options.library);
  request.translates = options.translate;
  const rerun::RerunResult result = [&] {
    ProgressBar bar("issuing");
    if (isatty(STDERR_FILENO) != 0) request.on_progress = [&](double done) { bar.show(done); };
    return rerun::rerun(trace, request);
  }();
  (options.json ? print_rerun_json : print_rerun_text)(result, trace.symbols());
}

}  // namespace

void add_rerun(CLI::App& app, Invocation& invocation) {
  auto& options = invocation.keep<RerunOptions>();
  CLI::App& command = *app.add_subcommand(
      "rerun", "Issue a trace's calls to a real runtime library, and record what it does");
  command.add_option("trace", options.trace, "A recording, a binary or text trace, or a scenario")
      ->required()
      ->type_name("TRACE");
  command.add_option("-o,--output", options.output, "The recording to make: a folder")
      ->required()
      ->type_name("TRACE2");
  command
      .add_option("--library", options.library,
                  "A libomptarget or libgomp, or its folder; by default the installed one of the "
                  "recorded release")
      ->type_name("PATH");
  command.add_flag("--translate", options.translate,
                   "Give another release of LLVM the calls that its own Clang would make");
  command.add_flag("--json", options.json, "Print the result as one JSON object");
  command.callback([&] { run_rerun(options); });
}

}  // namespace tofrom::tools
