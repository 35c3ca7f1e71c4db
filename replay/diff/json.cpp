#include <algorithm>

#include "replay/diff/cases.h"
#include "replay/diff/entries.h"
#include "replay/ranks/tally_json.h"

namespace tofrom {
namespace diff {
namespace {

using json_parts::array_of;
using json_parts::at;
using json_parts::Json;
using json_parts::or_null;

/// In the order of Aspect.
constexpr std::string_view aspect_words[] = {
    "abort",       "ending",       "undefined", "to_device",    "from_device",
    "copy_order",  "kernel_order", "entry",     "host_pointer", "overwritten_pointer",
    "attachment",  "answer",       "device",    "queue",        "cost",
    "peak_memory", "leak",         "departure", "detachment",   "restored_pointers",
    "lifetime",    "count",        "call"};
static_assert(std::size(aspect_words) == static_cast<std::size_t>(Aspect::call) + 1);

Json json_of_cause(const Cause& cause) {
  if (cause.departs[0] || cause.departs[1]) return "runtime";
  if (!cause.rules.empty()) return "rules";
  if (cause.lowering) return "lowering";
  return cause.calls ? Json("calls") : Json();
}

Json json_of_entry(const Differences& entry, const Comparison& comparison, Severity failing) {
  const Difference& worst = worst_of(entry);
  const Cause cause = cause_of(entry);
  Json reasons = Json::array();
  for (const Difference* difference : entry) {
    for (const std::string& reason : difference->reasons) reasons.push_back(reason);
  }
  const std::vector<std::string> causes = sentences_for(cause, comparison);
  const auto place = [](const std::optional<Symbol>& site) {
    return site ? at(*site, Json::object()) : Json();
  };
  const Json json =
      at(worst.site(),
         {{"variable", or_null(worst.variable)},
          {"message", message_of(entry) + tag_of(cause)},
          {"severity", word_for(worst.severity)},
          {"fails", worst.severity <= failing},
          {"aspects", array_of(entry,
                               [](const Difference* each) {
                                 return aspect_words[static_cast<std::size_t>(each->aspect)];
                               })},
          {"cause", json_of_cause(cause)},
          {"rules", array_of(cause.rules, [](const ChangedRule& rule) { return rule.key; })},
          {"lowering", cause.lowering},
          {"reasons", reasons},
          {"causes", causes},
          {"calls", worst.calls},
          {"event", entry.front()->event},
          {"event_side", entry.front()->event_side == 0 ? "a" : "b"},
          {"a", place(worst.sites[0])},
          {"b", place(worst.sites[1])}});
  return json_parts::with_ranks(json, worst.ranks);
}

Json json_of_side(const SideOutcome& side) {
  return {{"trace", side.trace},
          {"runtime", side.runtime},
          {"complete", side.is_complete},
          {"totals", json_parts::json_of(side.totals)},
          {"peak_bytes", side.peak_bytes}};
}

Json json_of_case(const DiffCase& each, const Gate& gate) {
  Json json{
      {"same", each.is_same()}, {"passed", each.passes(gate)}, {"differences", Json::array()}};
  if (!each.comparison) {
    json["problem"] = each.problem;
    json["differences"].push_back(
        at({}, {{"variable", nullptr}, {"message", each.problem}, {"fails", true}}));
    return json;
  }
  const Comparison& comparison = *each.comparison;
  const Severity failing = failing_severity(comparison, gate);
  for (const Differences& entry : by_line(comparison))
    json["differences"].push_back(json_of_entry(entry, comparison, failing));
  json.update(
      {{"complete", comparison.sides[0].is_complete && comparison.sides[1].is_complete},
       {"a", json_of_side(comparison.sides[0])},
       {"b", json_of_side(comparison.sides[1])},
       {"untranslated", array_of(comparison.untranslated,
                                 [](const Doubt& doubt) {
                                   return json_parts::json_of_untranslated(
                                       doubt.site, doubt.variable, doubt.message);
                                 })},
       {"notes", array_of(comparison.notes, [](const std::string& note) { return note; })}});
  return json_parts::with_ranks(std::move(json), comparison.job);
}

}  // namespace
}  // namespace diff

std::string diff_json(std::span<const DiffCase> cases, const Gate& gate) {
  using json_parts::Json;
  Json json{{"schema", 1}};
  if (cases.size() == 1 && cases.front().name.empty()) {
    json.update(diff::json_of_case(cases.front(), gate));
    return json_parts::dump(json);
  }
  Json differences = Json::array();
  Json traces = Json::array();
  for (const DiffCase& each : cases) {
    Json own{{"name", each.name}};
    own.update(diff::json_of_case(each, gate));
    for (Json& difference : own["differences"]) {
      difference["trace"] = each.name;
      differences.push_back(std::move(difference));
    }
    own.erase("differences");
    traces.push_back(std::move(own));
  }
  json["same"] = differences.empty();
  json["passed"] = std::all_of(cases.begin(), cases.end(),
                               [&](const DiffCase& each) { return each.passes(gate); });
  json["differences"] = std::move(differences);
  json["traces"] = std::move(traces);
  return json_parts::dump(json);
}

}  // namespace tofrom
