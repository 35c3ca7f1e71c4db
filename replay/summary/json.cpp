#include "replay/ranks/tally_json.h"
#include "replay/summary/change_json.h"
#include "replay/summary/summary.h"
#include "replay/wording.h"

namespace tofrom {
namespace {

using namespace json_parts;

using json_parts::json_of;

Json json_of(const Verification& checked, const Symbols& symbols) {
  Json json{{"compared", checked.compared()},   {"mismatches", checked.mismatches},
            {"operations", checked.operations}, {"counts", checked.counts},
            {"answers", checked.answers},       {"mispredicted", checked.mispredicted},
            {"first_mismatch", nullptr}};
  if (const auto& first = checked.first) {
    json["first_mismatch"] =
        at(symbols[first->record.event.site],
           {{"event", first->event_number},
            {"model", first->predicted ? Json(describe(*first->predicted, symbols)) : Json()},
            {"runtime", first->recorded ? Json(describe(*first->recorded)) : Json()}});
  }
  return json;
}

Json json_of(const ProcessOutcome& outcome) {
  const Process& process = outcome.process;
  return {{"program", or_null(process.program)},
          {"host", or_null(process.host)},
          {"pid", process.pid},
          {"rank", or_null(process.rank)},
          {"runtime", or_null(process.runtime)},
          {"complete", outcome.ending.is_complete()},
          {"ending", describe(outcome.ending)}};
}

Json json_of(const Mapping& mapping, const Symbols& symbols) {
  const bool infinite = mapping.counts.dynamic == Counts::infinite;
  return {{"device", mapping.device},
          {"variable", or_null(symbols[mapping.name].text)},
          {"host", hex(number(mapping.host.begin))},
          {"bytes", mapping.host.bytes},
          {"dynamic", infinite ? Json("infinite") : Json(mapping.counts.dynamic)},
          {"hold", mapping.counts.hold},
          {"attached_pointers", mapping.attached_pointers}};
}

Json json_of(const std::optional<Abort>& first, const Symbols& symbols) {
  if (!first) return nullptr;
  return at(symbols[first->site], {{"event", first->event_number},
                                   {"variable", or_null(symbols[first->effect.name].text)},
                                   {"message", explanation(first->effect.reason)}});
}

Json json_of(const devices::Contents& contents, const Symbols& symbols) {
  Json json{{"checked_bytes", contents.checked_bytes},
            {"wrong_bytes", contents.wrong_bytes},
            {"followed_pointers", contents.followed_pointers},
            {"first_wrong", nullptr}};
  if (const auto& first = contents.first_wrong) {
    json["first_wrong"] =
        at(symbols[first->moment.site], {{"event", first->moment.event},
                                         {"variable", or_null(symbols[first->name].text)},
                                         {"message", first->where()}});
  }
  return json;
}

Json json_of(const DeviceResult& device, const Symbols& symbols) {
  const devices::Calls& calls = device.calls;
  const auto json_of_card = [](const std::pair<int, devices::Card>& card) {
    return Json{{"card", card.first}, {"name", card.second.name}};
  };
  return {{"device_seconds", device.seconds},
          {"contents", device.contents ? json_of(*device.contents, symbols) : Json()},
          {"cards", array_of(device.cards, json_of_card)},
          {"applied", names_of(device.changes)},
          {"device_calls",
           {{"allocations", calls.allocations},
            {"pins", calls.pins},
            {"copies", calls.copies},
            {"launches", calls.launches},
            {"events", calls.events},
            {"waits", calls.waits}}},
          {"assumptions", array_of(device.assumptions, json_of_assumption)}};
}

}  // namespace

std::string summary_json(const ReplayResult& result, const Symbols& symbols,
                         const std::vector<Mapping>* table, const DeviceResult* device,
                         const RankSummary& by_rank) {
  Json json{
      {"schema", 1},
      {"runtime", result.runtime},
      {"complete", result.is_complete()},
      {"totals", json_of(result.breakdown.total())},
      {"verified", result.verification ? json_of(*result.verification, symbols) : Json()},
      {"events", result.events},
      {"calls", result.mapping_calls},
      {"kernels", result.kernels},
      {"peak_bytes", result.peak_bytes},
      {"still_mapped", json_of(result.still_mapped)},
      {"conditional", result.conditional},
      {"abort", json_of(result.first_abort, symbols)},
      {"undefined", json_of(result.first_undefined, symbols)},
      {"translated", result.was_translated},
      {"untranslated", array_of(result.untranslated,
                                [&](const Untranslated& doubt) {
                                  return json_of_untranslated(
                                      symbols[doubt.site], symbols[doubt.name].text, doubt.cause);
                                })},
      {"notes", array_of(result.notes, [](const std::string& note) { return note; })},
      {"processes", array_of(result.processes, [](const auto& each) { return json_of(each); })},
      {"lines", array_of(result.breakdown.rows(symbols), [&](const Breakdown::Row& row) {
         return with_ranks(
             at(row.site, {{"variable", or_null(row.variable)}, {"totals", json_of(row.totals)}}),
             by_rank.of(row));
       })}};
  if (result.first_undefined) json["undefined"]["count"] = result.undefined;
  if (table != nullptr) {
    json["table"] = array_of(*table, [&](const Mapping& each) { return json_of(each, symbols); });
  }
  if (device != nullptr) {
    json.update(json_of(*device, symbols));
    for (const std::string& note : device->notes) json["notes"].push_back(note);
  }
  if (by_rank.job.is_job()) {
    json["by_rank"] = {{"moved_bytes", json_of_ranks(by_rank.moved_bytes)},
                       {"calls", json_of_ranks(by_rank.calls)},
                       {"peak_bytes", json_of_ranks(by_rank.peak_bytes)},
                       {"mismatches", json_of_ranks(by_rank.mismatched)},
                       {"abort", json_of_ranks(by_rank.aborted)},
                       {"undefined", json_of_ranks(by_rank.undefined)}};
  }
  return dump(with_ranks(std::move(json), by_rank.job));
}

}  // namespace tofrom
