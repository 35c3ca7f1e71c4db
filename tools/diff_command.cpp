#include <charconv>
#include <cmath>

#include "replay/diff/cases.h"
#include "tools/commands.h"
#include "tools/options.h"
#include "tools/rank_options.h"
#include "traces/convert.h"
#include "traces/error.h"

namespace tofrom::tools {
namespace {

struct DiffCommandOptions {
  std::string a;
  std::string b;
  std::string against;
  std::string runtime;
  bool same_calls = false;
  std::string tolerance;
  std::string fail_on = "any";
  bool allow_risks = false;
  std::string junit;
  bool json = false;
  std::size_t top = 20;
};

double parse_tolerance(std::string_view text) {
  const std::string_view digits = text.substr(0, text.size() - (text.ends_with('%') ? 1 : 0));
  double percent = -1;
  const auto [end, error] = std::from_chars(digits.begin(), digits.end(), percent);
  if (error != std::errc() || end != digits.end() || !std::isfinite(percent) || percent < 0)
    throw Error("--tolerance takes a percentage such as 5 or 0.5%, not '{}'", text);
  return percent;
}

/// An INI file goes by its own name, and a rule set by the one that the replay gives it.
std::string side_name(const std::string& rules) {
  return std::filesystem::is_regular_file(rules) ? std::filesystem::path(rules).filename().string()
                                                 : "";
}

std::vector<DiffCase> compare_as_asked(const DiffCommandOptions& options, const ranks::Plan& plan) {
  if (options.b.empty() == options.against.empty())
    throw Error("diff takes two traces, or one trace and --against RULES");
  if (options.same_calls && options.against.empty() && options.runtime.empty())
    throw Error("--same-calls goes with --against or --runtime");
  const RuleChoice rules(options.runtime);
  ProgressBar bar("comparing");
  DiffOptions how{.same_calls = options.same_calls};
  if (options.against.empty())
    return cases_of_recordings(options.a, options.b, options.runtime.empty() ? nullptr : &rules,
                               how, shown_on(bar, plan));
  how.names = {side_name(options.runtime), side_name(options.against)};
  return cases_against(options.a, rules, RuleChoice(options.against), how, shown_on(bar, plan));
}

int run_diff(const DiffCommandOptions& options, const ranks::Plan& plan) {
  if (options.json && options.junit == "-")
    throw Error("--json and --junit - both need the output");
  Gate gate{.tolerance = {},
            .fails_only_on_results = options.fail_on == "result",
            .allows_risks = options.allow_risks};
  if (!options.tolerance.empty()) gate.tolerance = parse_tolerance(options.tolerance);
  // A user who has weighed the risks wants them to pass, unless they cost more.
  if (gate.allows_risks) gate.tolerance = gate.tolerance.value_or(0);
  protect_inputs(options.junit, {options.a, options.b, options.against, options.runtime});
  const std::vector<DiffCase> cases = compare_as_asked(options, plan);
  if (cases.empty()) return exit_clean;
  if (options.junit != "-") {
    fmt::print("{}", options.json ? diff_json(cases, gate)
                                  : diff_text(cases, gate, {options.top, wants_colour()}));
  }
  if (!options.junit.empty())
    write_whole_file(options.junit, [&](const File& file) { file.write(diff_junit(cases, gate)); });
  int status = exit_clean;
  for (const DiffCase& each : cases) {
    if (!each.passes(gate))
      status = std::max(status, each.is_unreadable ? exit_bad_input : exit_mismatch);
  }
  return status;
}

}  // namespace

void add_diff(CLI::App& app, Invocation& invocation) {
  auto& options = invocation.keep<DiffCommandOptions>();
  CLI::App& command = *app.add_subcommand(
      "diff", "Compare two recordings, or one trace under two rule sets, by line and variable");
  command.add_option("a", options.a, "A trace, such as the baseline; or a folder of traces")
      ->required()
      ->type_name("TRACE");
  command.add_option("b", options.b, "The trace or folder to compare with it")->type_name("TRACE");
  command
      .add_option("--against", options.against,
                  "Compare the one trace with what that runtime and its compiler would do")
      ->type_name("RULES");
  command
      .add_option("--runtime", options.runtime,
                  "The rules for the first side, or for both of two traces; by default the runtime "
                  "that was recorded")
      ->type_name("RULES");
  command.add_flag("--same-calls", options.same_calls,
                   "Change only the runtime, and keep the calls as they were compiled");
  auto* tolerance =
      command
          .add_option("--tolerance", options.tolerance,
                      "Pass if no result changes, and no total of cost grows by more than this")
          ->type_name("PERCENT");
  command.add_option("--fail-on", options.fail_on, "With 'result', changes of cost and state pass")
      ->check(CLI::IsMember({"any", "result"}))
      ->capture_default_str()
      ->excludes(tolerance);
  command.add_flag(
      "--allow-risks", options.allow_risks,
      "Let edits pass as costs if they only might change a result, as a hoisted copy might");
  command.add_option("--junit", options.junit, "Also write JUnit XML; - for standard output alone")
      ->type_name("FILE");
  add_json_flag(command, options.json);
  command.add_option("--top", options.top, "Causes to show; 0 for all, with all their notes")
      ->capture_default_str()
      ->type_name("N");
  add_rank_options(command, invocation);
  command.callback([&] { invocation.status = run_diff(options, invocation.plan); });
}

}  // namespace tofrom::tools
