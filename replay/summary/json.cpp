#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "replay/summary/summary.h"
#include "replay/wording.h"

namespace tofrom {
namespace {

using Json = nlohmann::ordered_json;

Json or_null(const std::string& text) { return text.empty() ? Json() : Json(text); }

Json json_of(Transfers transfers) {
  return {{"count", transfers.count}, {"bytes", transfers.bytes}};
}

Json json_of(const Totals& totals) {
  return {{"allocs", totals.allocated.count},
          {"frees", totals.frees},
          {"to_device", json_of(totals.to_device)},
          {"from_device", json_of(totals.from_device)},
          {"allocated_bytes", totals.allocated.bytes}};
}

// Many readers round integers above 2^53.
std::string hex(std::uint64_t address) { return fmt::format("{:#x}", address); }

/// `rest`, after the fields that say where.
Json at(const Symbol& site, const Json& rest) {
  Json place{{"file", site.offset == 0 ? or_null(site.file) : Json()},
             {"line", site.line != 0 ? Json(site.line) : Json()}};
  if (site.offset != 0) place.update({{"module", site.file}, {"offset", hex(site.offset)}});
  place.update(rest);
  return place;
}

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

template <class Elements, class Convert>
Json array_of(const Elements& elements, Convert convert) {
  Json array = Json::array();
  for (const auto& element : elements) array.push_back(convert(element));
  return array;
}

}  // namespace

std::string summary_json(const ReplayResult& result, const Symbols& symbols,
                         const std::vector<Mapping>* table) {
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
      {"abort", nullptr},
      {"notes", array_of(result.notes, [](const std::string& note) { return note; })},
      {"processes", array_of(result.processes, [](const auto& each) { return json_of(each); })},
      {"lines", array_of(result.breakdown.rows(symbols), [](const Breakdown::Row& row) {
         return at(row.site,
                   {{"variable", or_null(row.variable)}, {"totals", json_of(row.totals)}});
       })}};
  if (const auto& abort = result.first_abort) {
    json["abort"] =
        at(symbols[abort->site], {{"event", abort->event_number},
                                  {"variable", or_null(symbols[abort->effect.name].text)},
                                  {"message", explanation(abort->effect.reason)}});
  }
  if (table != nullptr) {
    json["table"] = array_of(*table, [&](const Mapping& each) { return json_of(each, symbols); });
  }
  return json.dump(2, ' ', /*ensure_ascii=*/true, Json::error_handler_t::replace) + '\n';
}

}  // namespace tofrom
