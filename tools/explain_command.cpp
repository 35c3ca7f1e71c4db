#include "replay/explain/explain.h"
#include "tools/commands.h"
#include "tools/progress_bar.h"

namespace tofrom::tools {
namespace {

struct ExplainCommandOptions {
  std::string trace;
  std::string subject;
  std::string runtime;
  bool json = false;
};

explain::Explanation explain_with_progress(const ExplainCommandOptions& options) {
  const RuleChoice rules(options.runtime);
  TraceReader trace(options.trace);
  ProgressBar bar;
  return explain::explain(trace, rules, explain::Subject::parse(options.subject),
                          {[&](double fraction) { bar.show(fraction); }});
}

}  // namespace

void add_explain(CLI::App& app, Invocation& invocation) {
  auto& options = invocation.keep<ExplainCommandOptions>();
  CLI::App& command = *app.add_subcommand(
      "explain", "Tell the life of a variable or a line: each count and each copy, and why");
  command.add_option("trace", options.trace, "A recording, a trace file or a scenario")
      ->required()
      ->type_name("TRACE");
  command.add_option("subject", options.subject, "What to follow")
      ->required()
      ->type_name("VARIABLE|FILE:LINE");
  command
      .add_option("--runtime", options.runtime,
                  "A rule set or an INI file; by default the runtime that was recorded")
      ->type_name("RULES");
  command.add_flag("--json", options.json, "Print the result as one JSON object");
  command.callback([&] {
    const explain::Explanation result = explain_with_progress(options);
    fmt::print("{}", options.json ? explain::explanation_json(result)
                                  : explain::explanation_text(result, wants_colour()));
  });
}

}  // namespace tofrom::tools
