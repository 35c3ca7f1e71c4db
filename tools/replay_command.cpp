#include <unistd.h>

#include <cstdlib>

#include "replay/listing/event_listing.h"
#include "replay/listing/table_dump.h"
#include "replay/summary/summary.h"
#include "tools/commands.h"
#include "tools/progress_bar.h"
#include "traces/words.h"

namespace tofrom::tools {
namespace {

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

bool wants_colour() {
  const char* no_colour = std::getenv("NO_COLOR");
  return isatty(STDOUT_FILENO) != 0 && (no_colour == nullptr || *no_colour == '\0');
}

ReplayResult replay_with_progress(TraceReader& trace, const RuleChoice& rules,
                                  ReplayOptions options, bool lists_events) {
  ProgressBar bar;
  if (isatty(STDERR_FILENO) != 0 && !lists_events) {
    options.on_progress = [&](double fraction) { bar.show(fraction); };
  }
  return replay(trace, rules, options);
}

}  // namespace

int run_replay(const ReplayCommandOptions& options) {
  const RuleChoice rules(options.runtime);
  TraceReader trace(options.trace);
  const Symbols& symbols = trace.symbols();
  ReplayOptions watchers;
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

}  // namespace tofrom::tools
