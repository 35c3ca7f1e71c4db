#include "replay/ranks/tally_json.h"
#include "replay/summary/change_json.h"
#include "replay/whatif/print.h"

namespace tofrom::whatif {
namespace {

using json_parts::array_of;
using json_parts::at;
using json_parts::Json;
using json_parts::json_of;
using json_parts::or_null;
using json_parts::with_ranks;

Json json_of_prediction(const Prediction& each) {
  const auto& shortage = each.shortage;
  return with_ranks(
      {{"seconds", each.times.seconds},
       {"totals", json_of(each.totals)},
       {"peak_bytes", each.peak_bytes},
       {"out_of_memory", shortage ? at(shortage->site, {{"variable", or_null(shortage->variable)},
                                                        {"event", shortage->event}})
                                  : Json()}},
      each.rank_ns);
}

Json json_of_edit(const Edit& edit) {
  return with_ranks(at(edit.site, {{"change", names_of(edit.change).front()},
                                   {"variable", or_null(edit.variable)},
                                   {"message", advice_for(edit)},
                                   {"affected", json_of(edit.affected)}}),
                    edit.ranks);
}

Json json_of_cost(const Cost& cost) {
  return at(cost.site, {{"variable", or_null(cost.variable)},
                        {"cause", cause_names[static_cast<std::size_t>(cost.cause)]},
                        {"count", cost.amount.count},
                        {"bytes", cost.amount.bytes},
                        {"seconds", cost.seconds}});
}

}  // namespace

std::string study_json(const Study& study) {
  const auto json_of_scenario = [&](const Prediction& scenario) {
    Json json{{"name", name_of(scenario)}};
    json.update(json_of_prediction(scenario));
    json.update({{"saved_seconds", study.baseline.times.seconds - scenario.times.seconds},
                 {"edits", array_of(scenario.edits, json_of_edit)},
                 {"assumes", general_assumptions(scenario, study.machine)},
                 {"assumptions", array_of(scenario.assumptions, json_parts::json_of_assumption)}});
    return json;
  };
  Json baseline = json_of_prediction(study.baseline);
  baseline.update({{"host_seconds", study.baseline.times.host_seconds},
                   {"kernel_seconds", study.baseline.times.kernel_seconds},
                   {"costs", array_of(study.baseline.costs, json_of_cost)}});
  const auto [traces, median, worst] = study.machine.error;
  const Json error{
      {"traces", static_cast<std::uint64_t>(traces)}, {"median", median}, {"worst", worst}};
  return json_parts::dump(
      with_ranks({{"schema", 1},
                  {"runtime", study.runtime},
                  {"complete", study.is_complete},
                  {"machine",
                   {{"name", study.machine.name},
                    {"source", or_null(study.machine.source)},
                    {"error", traces != 0 ? error : Json()}}},
                  {"baseline", baseline},
                  {"scenarios", array_of(study.scenarios, json_of_scenario)},
                  {"notes", std::vector(study.notes.begin(), study.notes.end())}},
                 study.job));
}

}  // namespace tofrom::whatif
