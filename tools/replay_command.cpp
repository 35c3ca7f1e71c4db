#include <fmt/ranges.h>
#include "devices/backends.h"

#include "replay/listing/event_listing.h"
#include "replay/listing/table_dump.h"
#include "replay/ompt/ompt.h"
#include "replay/ranks/commands.h"
#include "tools/commands.h"
#include "tools/options.h"
#include "tools/rank_options.h"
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
  std::string ompt_tool;
  std::string device = "sim";
  std::vector<int> cards;
  std::vector<std::string> changes;
  std::vector<std::string> only;
  bool no_check = false;
};

std::pair<std::uint64_t, std::uint64_t> parse_events(std::string_view text) {
  if (text == "all") return {1, UINT64_MAX};
  const std::size_t dash = text.find('-');
  const auto first = to_number<std::uint64_t>(text.substr(0, dash));
  const auto last =
      dash == std::string_view::npos ? first : to_number<std::uint64_t>(text.substr(dash + 1));
  if (!first || !last || *first > *last || *last == 0)
    throw Error("--events takes N or FIRST-LAST, counted from 1, not '{}'", text);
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
  if (!lists_events) options.on_progress = [&](double fraction) { bar.show(fraction); };
  return replay(trace, rules, options);
}

DeviceOptions parse_device_options(const ReplayCommandOptions& options) {
  if (options.device == "sim" &&
      (!options.cards.empty() || !options.changes.empty() || options.no_check)) {
    throw Error("--card, --apply and --no-check need --device {}",
                fmt::join(devices::backend_names, " or "));
  }
  DeviceOptions parsed{.checks_contents = !options.no_check, .translates = options.translate};
  if (!options.cards.empty()) parsed.cards = options.cards;
  parsed.changes = parse_changes(options.changes);
  for (const std::string& subject : options.only)
    parsed.only.push_back(explain::Subject::parse(subject));
  return parsed;
}

int print_replay(const ReplayCommandOptions& options, const ranks::Replayed& replayed,
                 const TableDump* table) {
  const auto& [result, symbols, by_rank, on_device] = replayed;
  if (options.json) {
    fmt::print("{}", summary_json(result, symbols, table != nullptr ? &table->mappings() : nullptr,
                                  on_device ? &*on_device : nullptr, by_rank));
  } else {
    if (!options.events.empty()) fmt::print("\n");
    if (table != nullptr) fmt::print("{}\n", table->text(symbols));
    const SummaryStyle style{options.top, wants_colour()};
    fmt::print("{}", summary_text(result, symbols, style, by_rank));
    if (on_device) fmt::print("\n{}", device_text(*on_device, symbols, style));
  }
  const bool is_wrong = result.has_mismatch() || (on_device && on_device->has_wrong_bytes());
  return is_wrong ? exit_mismatch : exit_clean;
}

std::optional<ranks::Replayed> replay_ranks(const ReplayCommandOptions& options,
                                            const RuleChoice& rules, const ranks::Plan& plan,
                                            const ranks::Targets& targets) {
  ReplayOptions how;
  how.translates = options.translate;
  ProgressBar bar;
  return ranks::replay_all(options.trace, rules, how, targets.tool ? plan : shown_on(bar, plan),
                           targets);
}

/// Events are numbered through all the ranks, so one reader takes them.
int list_replay(const ReplayCommandOptions& options, const RuleChoice& rules,
                const ranks::Plan& plan, ranks::Targets targets) {
  if (!plan.keeps_parts_in.empty()) throw Error("--parts cannot keep --events or --table");
  if (!ranks::is_own_work(plan)) return exit_clean;
  const RankedTrace chosen = plan.open(options.trace);
  TraceReader trace(chosen.whole());
  if (targets.tool) targets.tool(trace.files());
  ReplayOptions watchers;
  watchers.translates = options.translate;
  std::optional<EventListing> listing;
  std::optional<std::uint64_t> first_event;
  if (!options.events.empty()) {
    const auto [first, last] = parse_events(options.events);
    if (options.events != "all") first_event = first;
    watchers.listeners.push_back(&listing.emplace(stdout, trace.symbols(), first, last));
  }
  std::optional<TableDump> table;
  const auto table_event = options.table.empty() ? std::nullopt : parse_table(options.table);
  if (!options.table.empty()) watchers.listeners.push_back(&table.emplace(table_event));

  ranks::Replayed replayed{
      replay_with_progress(trace, rules, watchers, listing.has_value()), {}, {}};
  const std::uint64_t events = replayed.result.events;
  if (first_event > events || table_event > events) {
    throw Error("{} is past the last event, which is {}",
                first_event > events ? "--events=" + options.events : "--table=" + options.table,
                events);
  }
  if (targets.device != nullptr) {
    ProgressBar bar("on the device");
    targets.device_options.on_progress = [&](double fraction) { bar.show(fraction); };
    replayed.on_device = replay_on_device(trace, rules, *targets.device, targets.device_options);
  }
  replayed.symbols = trace.symbols();
  return print_replay(options, replayed, table ? &*table : nullptr);
}

int run_replay(const ReplayCommandOptions& options, const ranks::Plan& plan) {
  const RuleChoice rules(options.runtime);
  ranks::Targets targets{.device_options = parse_device_options(options)};
  const auto device =
      options.device == "sim" ? nullptr : devices::open_backend(options.device, own_file("."));
  targets.device = device.get();
  if (!options.ompt_tool.empty()) {
    targets.tool = [&](const TraceFiles& files) {
      drive_ompt_tool({files, options.ompt_tool, own_file(""), options.runtime, options.translate,
                       options.json});
    };
  }
  if (!options.events.empty() || !options.table.empty())
    return list_replay(options, rules, plan, targets);
  const auto replayed = replay_ranks(options, rules, plan, targets);
  return replayed ? print_replay(options, *replayed, nullptr) : exit_clean;
}

}  // namespace

void add_replay(CLI::App& app, Invocation& invocation) {
  auto& options = invocation.keep<ReplayCommandOptions>();
  CLI::App& command =
      *app.add_subcommand("replay", "Replay a trace on the model, summarise it, and verify it");
  add_trace_argument(command, options.trace);
  add_runtime_option(command, options.runtime);
  command.add_flag("--translate", options.translate,
                   "Turn the calls into those of that runtime's own compiler, and do not verify");
  std::vector<std::string> places{"sim"};
  places.insert(places.end(), devices::backend_names.begin(), devices::backend_names.end());
  command
      .add_option("--device", options.device,
                  "In simulation, or with real copies whose bytes are checked and timed")
      ->capture_default_str()
      ->transform(CLI::IsMember(places, CLI::ignore_case));
  command
      .add_option("--card", options.cards,
                  "The card to use; with a list, the card for each of the trace's devices")
      ->delimiter(',')
      ->allow_extra_args(false)
      ->type_name("N,...");
  add_change_options(command, options.changes, options.only);
  command.get_option("--only")->needs("--apply");
  command.add_flag("--no-check", options.no_check, "Only time the device; do not check contents");
  command.add_option("--ompt-tool", options.ompt_tool, "Give an OMPT tool the trace's callbacks")
      ->type_name("LIBRARY");
  auto* json = add_json_flag(command, options.json);
  command.add_option("--top", options.top, "Rows in the table of lines; 0 for all")
      ->capture_default_str()
      ->type_name("N");
  command
      .add_flag("--events{all}", options.events,
                "List every event with its effects; --events=N or --events=FIRST-LAST lists those")
      ->excludes(json);
  command.add_flag("--table{end}", options.table,
                   "Show what is mapped at the end; --table=N, after event N");
  add_rank_options(command, invocation);
  command.callback([&] { invocation.status = run_replay(options, invocation.plan); });
}

}  // namespace tofrom::tools
