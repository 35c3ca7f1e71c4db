#include <algorithm>

#include "replay/check/sources.h"
#include "replay/explain/explain.h"
#include "replay/ranks/tally_json.h"
#include "replay/summary/labelled.h"
#include "replay/text_table.h"
#include "replay/wording.h"

namespace tofrom::explain {
namespace {

std::string_view name_of(const Action& action) {
  if (!action.seen) return tofrom::name_of(action.kind);
  if (action.seen == Write::host_or_other_device) return "the host's copy changed";
  return action.seen == Write::host ? "the host wrote" : "the device wrote";
}

std::string_view reason_of(const Action& action) {
  if (action.seen == Write::host_or_other_device)
    return "seen in the contents, after another device's copy back";
  if (action.seen) return "seen in the contents";
  return action.kind == EffectKind::launch ? "" : explanation(action.reason);
}

std::string places_of(const std::vector<Symbol>& sites) {
  std::string places;
  for (const Symbol& site : sites) places += (places.empty() ? "" : ", ") + place_of(site);
  return places;
}

std::string change_of(const CountChange& change) {
  if (change.before == change.after) return counts_of(change.after);
  return fmt::format("{} -> {}", counts_of(change.before), counts_of(change.after));
}

std::string amount_of(const Action& action, std::uint64_t times) {
  const auto [count, bytes] = action.amount;
  if (action.first) {
    const std::string counts = "count " + change_of(*action.first);
    return *action.first == action.last ? counts : counts + " ... " + change_of(action.last);
  }
  if (bytes == 0) return "";
  if (count == times) return byte_size(bytes / count) + (bytes % count != 0 ? " on average" : "");
  return fmt::format("{} in {}", byte_size(bytes / times), grouped(count / times));
}

std::string table_of(const Step& step, std::string_view indent) {
  std::vector<std::vector<std::string>> rows;
  for (const Action& action : step.actions) {
    std::string reason(reason_of(action));
    if (!action.holders.empty()) reason += "; held by " + places_of(action.holders);
    std::string name = printable(action.variable);
    if (action.is_descriptor) name += name.empty() ? "(descriptor)" : " (descriptor)";
    rows.push_back({std::string(indent) + "    ", name, std::string(name_of(action)),
                    amount_of(action, step.times), reason});
  }
  return format_table(rows, "lllll");
}

std::string transfers_of(Transfers transfers, std::string_view way) {
  if (transfers.count == 0) return fmt::format("nothing {}", way);
  return fmt::format("{} {} in {}", byte_size(transfers.bytes), way,
                     counted(transfers.count, "copy", "copies"));
}

std::string text_of(const History& history, bool colour) {
  check::Sources sources(history.process);
  const auto bold = [&](const std::string& text) {
    return colour ? fmt::format(fmt::emphasis::bold, "{}", text) : text;
  };
  std::string out;
  std::uint32_t loop = 0;
  for (auto step = history.steps.begin(); step != history.steps.end(); ++step) {
    if (step->loop != std::exchange(loop, step->loop) && loop != 0) {
      const auto end = std::find_if(step, history.steps.end(),
                                    [&](const Step& next) { return next.loop != loop; });
      out += bold(fmt::format("a loop, in which these {} take turns:", end - step)) + "\n\n";
    }
    const std::string_view indent = loop != 0 ? "  " : "";
    out +=
        fmt::format("{}{}: {} ({})\n", indent, bold(place_of(step->site)), step->call,
                    step->times == 1 ? fmt::format("event {}", step->first_event)
                                     : fmt::format("{} times, events {}-{}", grouped(step->times),
                                                   step->first_event, step->last_event));
    const std::string excerpt = sources.excerpt(step->site);
    for (std::size_t at = 0; at < excerpt.size();) {
      const std::size_t end = excerpt.find('\n', at) + 1;
      out += std::string(indent) + excerpt.substr(at, end - at);
      at = end;
    }
    out += table_of(*step, indent) + '\n';
  }
  if (history.still_mapped != 0) {
    out += fmt::format("still mapped at the end{}{}\n", history.holders.empty() ? "" : "; held by ",
                       places_of(history.holders));
  }
  return out;
}

using json_parts::array_of;
using json_parts::at;
using json_parts::Json;

Json json_of(Counts counts) {
  return {{"dynamic", counts.dynamic == Counts::infinite ? Json("infinite") : Json(counts.dynamic)},
          {"hold", counts.hold}};
}

Json json_of(const CountChange& change) {
  return {{"before", json_of(change.before)}, {"after", json_of(change.after)}};
}

Json json_of(const std::vector<Symbol>& sites) {
  return array_of(sites, [](const Symbol& site) { return at(site, Json::object()); });
}

Json json_of_action(const Action& action) {
  return {{"action", name_of(action)},
          {"variable", json_parts::or_null(action.variable)},
          {"descriptor", action.is_descriptor},
          {"reason", json_parts::or_null(std::string(reason_of(action)))},
          {"count", action.amount.count},
          {"bytes", action.amount.bytes},
          {"first_counts", action.first ? json_of(*action.first) : Json()},
          {"last_counts", action.first ? json_of(action.last) : Json()},
          {"held_by", json_of(action.holders)}};
}

Json json_of_step(const Step& step) {
  return at(step.site, {{"call", step.call},
                        {"times", step.times},
                        {"first_event", step.first_event},
                        {"last_event", step.last_event},
                        {"loop", step.loop != 0 ? Json(step.loop) : Json()},
                        {"actions", array_of(step.actions, json_of_action)}});
}

Json json_of_history(const History& history) {
  return json_parts::with_ranks({{"process", describe(history.process)},
                                 {"processes", history.processes},
                                 {"steps", array_of(history.steps, json_of_step)},
                                 {"totals", json_parts::json_of(history.totals)},
                                 {"still_mapped", history.still_mapped},
                                 {"held_by", json_of(history.holders)}},
                                history.ranks);
}

std::string name_of(const Subject& subject) {
  return subject.line != 0 ? fmt::format("{}:{}", subject.file, subject.line) : subject.variable;
}

}  // namespace

std::string explanation_text(const Explanation& explanation, bool colour) {
  const auto in = [&](fmt::terminal_color which) {
    return colour ? std::optional(which) : std::nullopt;
  };
  std::string out;
  for (const History& history : explanation.histories) {
    if (!out.empty()) out += '\n';
    if (const RankSet& ranks = history.ranks.ranks(); !ranks.empty()) {
      out += history.ranks.share_of(explanation.job);
      if (ranks != explanation.job.ranks) out += ": " + ranks.phrase();
      if (ranks.size() > 1) out += fmt::format("; the figures are rank {}'s", ranks.first());
      out += "\n\n";
    } else if (explanation.histories.size() > 1 || history.processes > 1) {
      out += fmt::format(
          "{}{}\n\n", describe(history.process),
          history.processes > 1 ? fmt::format(", and {} more like it", history.processes - 1) : "");
    }
    out += text_of(history, colour);
    out += labelled(
        printable(name_of(explanation.subject)),
        fmt::format("{}, {}, under {}", transfers_of(history.totals.to_device, "to the device"),
                    transfers_of(history.totals.from_device, "back"), explanation.runtime),
        in(fmt::terminal_color::green));
    if (const std::string odd = history.ranks.outliers_text(byte_size); !odd.empty())
      out += labelled("outliers", odd, in(fmt::terminal_color::yellow));
  }
  for (const std::string& note : explanation.notes)
    out += labelled("note", printable(note), in(fmt::terminal_color::cyan));
  return out;
}

std::string explanation_json(const Explanation& explanation) {
  return json_parts::dump(json_parts::with_ranks(
      {{"schema", 1},
       {"subject", name_of(explanation.subject)},
       {"runtime", explanation.runtime},
       {"histories", array_of(explanation.histories, json_of_history)},
       {"notes", std::vector(explanation.notes.begin(), explanation.notes.end())}},
      explanation.job));
}

}  // namespace tofrom::explain
