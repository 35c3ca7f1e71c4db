#include "replay/check/program.h"
#include "replay/check/report.h"
#include "replay/check/suppressions.h"
#include "replay/ranks/commands.h"
#include "tools/commands.h"
#include "tools/options.h"
#include "tools/rank_options.h"
#include "traces/convert.h"
#include "traces/error.h"

namespace tofrom::tools {
namespace {

struct CheckCommandOptions {
  std::string trace;
  std::vector<std::string> program;
  std::string output;
  std::string runtime;
  std::string fail_on = "error";
  std::string suppressions;
  std::string sarif;
  bool json = false;
  bool notes = false;
};

std::optional<check::Checked> check_trace(const std::filesystem::path& path,
                                          const RuleChoice& rules, const ranks::Plan& plan) {
  ProgressBar bar("checking");
  return ranks::check_all(path, rules, shown_on(bar, plan));
}

std::optional<check::Checked> check_program(const CheckCommandOptions& options,
                                            const RuleChoice& rules, const ranks::Plan& plan,
                                            bool& has_own_failure) {
  const std::optional<Task> task = own_task();
  check::ProgramRun run({.output = options.output,
                         .recorder = own_file(TOFROM_RECORDER_NAME),
                         .command = options.program,
                         .cpu_device = own_file(TOFROM_CPU_DEVICE_NAME),
                         .sends_output_to_stderr = options.json || options.sarif == "-",
                         .task = task},
                        plan);
  tell_troubles(run.recorded, task);
  if (const std::string note = run.note_on_lone_rank(); !note.empty())
    fmt::print(stderr, "tofrom: {}\n", note);
  ProgressBar bar("checking");
  auto checked = run.check(rules, shown_on(bar, run.plan));
  has_own_failure = run.has_own_failure();
  return checked;
}

int run_check(const CheckCommandOptions& options, const ranks::Plan& plan) {
  if (options.trace.empty() == options.program.empty())
    throw Error("check takes a trace, or a program after --");
  if (!options.output.empty() && options.program.empty())
    throw Error("--output keeps the recording of a program, which follows --");
  if (!plan.keeps_parts_in.empty() && options.output.empty() && !options.program.empty())
    throw Error("with a program, --parts needs --output");
  if (options.json && options.sarif == "-")
    throw Error("--json and --sarif - both need the output");
  protect_inputs(options.sarif,
                 {options.trace, options.runtime, options.suppressions, options.output,
                  options.program.empty() ? "" : options.program.front()});
  // All that can be refused is, before a long run.
  const RuleChoice rules(options.runtime);
  std::optional<check::Suppressions> suppressions;
  if (!options.suppressions.empty()) suppressions.emplace(options.suppressions);

  bool has_own_failure = false;
  auto result = options.program.empty() ? check_trace(options.trace, rules, plan)
                                        : check_program(options, rules, plan, has_own_failure);
  // The task that has the result does not learn of another's failure to record.
  if (!result) return has_own_failure ? exit_bad_input : exit_clean;
  check::Checked& checked = *result;
  if (suppressions) suppressions->apply(checked);
  if (options.sarif != "-") {
    fmt::print("{}", options.json ? check::findings_json(checked)
                                  : check::findings_text(checked, {options.notes, wants_colour()}));
  }
  if (!options.sarif.empty()) {
    write_whole_file(options.sarif, [&](const File& file) {
      file.write(check::findings_sarif(checked, TOFROM_VERSION));
    });
  }
  const bool fails = checked.count(check::Severity::error) != 0 ||
                     (options.fail_on == "waste" && checked.count(check::Severity::waste) != 0);
  if (fails) return exit_mismatch;
  const check::Shortfall shortfall = checked.why_inconclusive();
  if (shortfall == check::Shortfall::no_device) return exit_unavailable;
  return shortfall == check::Shortfall::none ? exit_clean : exit_bad_input;
}

}  // namespace

void add_check(CLI::App& app, Invocation& invocation) {
  auto& options = invocation.keep<CheckCommandOptions>();
  CLI::App& command =
      *app.add_subcommand("check", "Find mapping faults and waste, in a trace or in a program");
  add_trace_argument(command, options.trace)->required(false);
  command.add_option("-o,--output", options.output, "Keep the program's recording, for explain")
      ->type_name("TRACE");
  add_runtime_option(command, options.runtime);
  command.add_option("--fail-on", options.fail_on, "The least that makes the exit status 1")
      ->transform(CLI::IsMember({"error", "waste"}, CLI::ignore_case).description(""))
      ->capture_default_str()
      ->type_name("error|waste");
  command
      .add_option("--suppress", options.suppressions,
                  "Leave out the findings that this lists, as lines of ID [FILE[:LINE] [VARIABLE]]")
      ->type_name("FILE");
  command.add_option("--sarif", options.sarif, "Also write SARIF; - for standard output alone")
      ->type_name("FILE");
  command.add_flag("--notes", options.notes, "Show every note, in full");
  add_json_flag(command, options.json);
  add_rank_options(command, invocation);
  command.footer("In place of a trace, a program and its arguments may follow, after --.");
  command.callback([&] {
    if (!invocation.program.empty())
      options.program.assign(invocation.program.begin() + 1, invocation.program.end());
    invocation.status = run_check(options, invocation.plan);
  });
}

}  // namespace tofrom::tools
