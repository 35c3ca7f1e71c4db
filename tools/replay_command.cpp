#include <unistd.h>

#include "replay/listing/event_listing.h"
#include "replay/listing/table_dump.h"
#include "replay/summary/summary.h"
#include "tools/commands.h"
#include "tools/progress_bar.h"
#include "traces/words.h"

namespace tofrom::tools {
namespace {

struct ReplayCommandOptions {
  std::string trace;
  std::string runtime;
  bool translate = false;
  bool json = false;
  std::size_t top = 20;
  /// `all`, `N` or `FIRST-LAST`; empty for none.
  std::string events;
  /// `end` or an event's number; empty for none.
  std::string table;
};

std::pair<std::uint64_t, std::uint64_t> parse_events(std::string_view text) {
  if (text == "all") return {1, UINT64_MAX};
  const std::size_t dash = text.find('-');
  const auto first = to_number<std::uint64_t>(text.substr(0, dash));
  const auto last =
      dash == std::string_view::npos ? first : to_number<std::uint64_t>(text.substr(dash + 1));
  if (!first || !last || *first > *last)
    throw Error("--events takes N or FIRST-LAST, not '{}'", text);
  return {*first, *last};
}

std::optional<std::uint64_t> parse_table(std::string_view text) {
  const auto event = to_number<std::uint64_t>(text);
  if (!event && text != "end") throw Error("--table takes an event's number, not '{}'", text);
  return event;
}

ReplayResult replay_with_progress(TraceReader& trace, const RuleChoice& rules,
                                  ReplayOptions options, bool lists_events) {
  ProgressBar bar;
  if (isatty(STDERR_FILENO) != 0 && !lists_events) {
    options.on_progress = [&](double fraction) { bar.show(fraction); };
  }
  return replay(trace, rules, options);
}

int run_replay(const ReplayCommandOptions& options) {
  const RuleChoice rules(options.runtime);
  TraceReader trace(options.trace);
  const Symbols& symbols = trace.symbols();
  ReplayOptions watchers;
  watchers.translates = options.translate;
  std::optional<EventListing> listing;
  if (!options.events.empty()) {
    const auto [first, last] = parse_events(options.events);
    watchers.listeners.push_back(&listing.emplace(stdout, symbols, first, last));
  }
  std::optional<TableDump> table;
  const auto table_event = options.table.empty() ? std::nullopt : parse_table(options.table);
  if (!options.table.empty()) watchers.listeners.push_back(&table.emplace(table_event));

  const ReplayResult result = replay_with_progress(trace, rules, watchers, listing.has_value());
  if (table_event > result.events) {
    throw Error("--table={} is past the last event, which is {}", options.table, result.events);
  }
  if (options.json) {
    fmt::print("{}", summary_json(result, symbols, table ? &table->mappings() : nullptr));
  } else {
    if (listing) fmt::print("\n");
    if (table) fmt::print("{}\n", table->text(symbols));
    fmt::print("{}", summary_text(result, symbols, {options.top, wants_colour()}));
  }
  return result.has_mismatch() ? exit_mismatch : exit_clean;
}

}  // namespace

void add_replay(CLI::App& app, Invocation& invocation) {
  auto& options = invocation.keep<ReplayCommandOptions>();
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
  command.add_flag("--translate", options.translate,
                   "Turn the calls into those of that runtime's own compiler, and do not verify");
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
  command.callback([&] { invocation.status = run_replay(options); });
}

}  // namespace tofrom::tools
