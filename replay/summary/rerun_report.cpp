#include "replay/summary/rerun_report.h"

#include "replay/summary/json_parts.h"
#include "replay/wording.h"

namespace tofrom {
namespace {

std::string describe_rerun_ending(const rerun::RerunProcess& outcome) {
  return outcome.hung ? "hung in the runtime, and was killed" : describe(outcome.ending);
}

}  // namespace

std::string rerun_text(const rerun::RerunResult& result, const Symbols& symbols) {
  std::string text;
  for (const rerun::RerunProcess& outcome : result.processes) {
    text += fmt::format("{}: {} issued to {}, {}\n", describe(outcome.process),
                        counted(outcome.mapping_calls, "call", "calls"), outcome.process.runtime,
                        printable(outcome.process.library));
    if (!outcome.was_ended) continue;
    text += "  it " + describe_rerun_ending(outcome);
    if (const auto& call = outcome.fatal_call)
      text += fmt::format(", at {}: {}", place_of(symbols[call->site]), describe(*call));
    text += '\n';
  }
  for (const Untranslated& place : result.untranslated) {
    text += fmt::format("{}: note: {}: {}\n", place_of(symbols[place.site]),
                        variable_of(symbols[place.name].text), place.cause);
  }
  for (const std::string& note : result.notes) text += fmt::format("note: {}\n", printable(note));
  return text;
}

std::string rerun_json(const rerun::RerunResult& result, const Symbols& symbols) {
  using namespace json_parts;
  const auto json_of_process = [&](const rerun::RerunProcess& outcome) {
    const auto& call = outcome.fatal_call;
    return Json{
        {"program", or_null(outcome.process.program)},
        {"rank", or_null(outcome.process.rank)},
        {"runtime", outcome.process.runtime},
        {"library", outcome.process.library},
        {"calls", outcome.mapping_calls},
        {"ended_by_runtime", outcome.was_ended},
        {"hung", outcome.hung},
        {"ending", describe_rerun_ending(outcome)},
        {"fatal_call", call ? at(symbols[call->site], {{"call", describe(*call)}}) : Json()}};
  };
  const auto json_of_doubt = [&](const Untranslated& doubt) {
    return json_of_untranslated(symbols[doubt.site], symbols[doubt.name].text, doubt.cause);
  };
  return dump({{"schema", 1},
               {"processes", array_of(result.processes, json_of_process)},
               {"untranslated", array_of(result.untranslated, json_of_doubt)},
               {"notes", array_of(result.notes, [](const std::string& note) { return note; })}});
}

}  // namespace tofrom
