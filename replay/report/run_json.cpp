#include "replay/report/run_json.h"

#include <fmt/compile.h>

#include <algorithm>
#include <cmath>

#include "replay/check/sources.h"
#include "replay/diff/variable_name.h"
#include "replay/whatif/print.h"
#include "replay/wording.h"

namespace tofrom::report {
namespace {

using json_parts::Json;

constexpr std::size_t most_findings = 200;
constexpr std::size_t most_rows = 20;
constexpr std::size_t most_costs = 2000;
constexpr std::size_t most_lanes = 256;
constexpr std::size_t history_bytes = std::size_t{2} << 20;

std::string short_text(std::string_view text) {
  constexpr std::size_t most_bytes = 500;
  return printable(text.substr(0, most_bytes)) + (text.size() > most_bytes ? "..." : "");
}

std::string short_place(const Symbol& site) { return short_text(place_of(site)); }

/// The page finds a variable's history by this.
std::string variable_in(std::string_view expression) {
  const std::string name = diff::plain_name(expression);
  return diff::is_anonymous(name) ? "" : short_text(name);
}

template <class Elements, class Convert>
Json first_of(const Elements& elements, std::size_t most, Convert convert) {
  Json array = Json::array();
  for (const auto& element : elements) {
    if (array.size() == most) break;
    array.push_back(convert(element));
  }
  return array;
}

Json json_of_notes(const Notes& notes) { return first_of(notes, most_rows, short_text); }

Json json_of_findings(const check::Checked& checked) {
  check::Sources sources(checked.process);
  const auto json_of_related = [&](const check::Related& related) -> Json {
    return {{"place", short_place(related.site)},
            {"source", sources.excerpt(related.site)},
            {"message", short_text(related.message)}};
  };
  const auto json_of_finding = [&](const check::Finding& finding) -> Json {
    const RankSet& ranks = finding.ranks.ranks();
    return {{"id", finding.kind->id},
            {"severity", name_of(finding.severity)},
            {"place", short_place(finding.site)},
            {"source", sources.excerpt(finding.site)},
            {"variable", variable_in(finding.variable)},
            {"message", short_text(finding.message)},
            {"times", finding.costs.empty() ? finding.times : 1},
            {"wasted", finding.wasted().bytes},
            {"ranks", ranks.empty() ? "" : ranks.phrase()},
            {"related", first_of(finding.related, most_rows, json_of_related)},
            {"advice", short_text(finding.advice)},
            {"directive", short_text(finding.directive)}};
  };
  return {{"list", first_of(checked.findings, most_findings, json_of_finding)},
          {"error", checked.count(check::Severity::error)},
          {"waste", checked.count(check::Severity::waste)},
          {"note", checked.count(check::Severity::note)},
          {"notes", json_of_notes(checked.notes)}};
}

Json json_of_scenario(const whatif::Prediction& scenario, const whatif::Study& study) {
  const auto json_of_edit = [](const Edit& edit) -> Json {
    return {{"place", short_place(edit.site)},
            {"variable", variable_in(edit.variable)},
            {"advice", whatif::advice_for(edit)}};
  };
  const auto json_of_assumption = [](const Assumption& each) -> Json {
    return {{"variable", variable_in(each.variable)},
            {"read", has(each.forbids, Access::read)},
            {"write", has(each.forbids, Access::write)},
            {"from", short_place(each.from)},
            {"until", short_place(each.until)}};
  };
  return {{"name", whatif::name_of(scenario)},
          {"summary", whatif::summary_of(scenario)},
          {"helps", whatif::helps(scenario, study.baseline)},
          {"fits", !scenario.shortage},
          {"seconds", scenario.times.seconds},
          {"edits", first_of(scenario.edits, most_rows, json_of_edit)},
          {"editCount", scenario.edits.size()},
          {"assumes", whatif::general_assumptions(scenario, study.machine)},
          {"assumptions", first_of(scenario.assumptions, most_rows, json_of_assumption)},
          {"assumptionCount", scenario.assumptions.size()}};
}

Json json_of_savings(const Run& run) {
  const whatif::Study& study = run.savings;
  const auto of_scenario = [&](const auto& scenario) { return json_of_scenario(scenario, study); };
  return {{"scope", run.savings_scope},
          {"seconds", study.baseline.times.seconds},
          {"scenarios", json_parts::array_of(study.scenarios, of_scenario)},
          {"notes", json_of_notes(study.notes)}};
}

/// The cheapest are summed by cause.
Json json_of_costs(const std::vector<whatif::Cost>& costs) {
  const auto json_of_cost = [](const whatif::Cost& cost, const std::string& place) -> Json {
    return {{"place", place},
            {"variable", variable_in(cost.variable)},
            {"cause", static_cast<int>(cost.cause)},
            {"count", cost.amount.count},
            {"bytes", cost.amount.bytes},
            {"seconds", cost.seconds}};
  };
  Json rows = first_of(costs, most_costs, [&](const whatif::Cost& cost) {
    return json_of_cost(cost, short_place(cost.site));
  });
  std::map<whatif::Cause, whatif::Cost> rest;
  for (const whatif::Cost& cost : std::span(costs).subspan(rows.size())) {
    whatif::Cost& sum = rest[cost.cause];
    sum.cause = cost.cause;
    sum.amount.add(cost.amount);
    sum.seconds += cost.seconds;
  }
  for (const auto& [cause, sum] : rest) rows.push_back(json_of_cost(sum, "(cheaper lines)"));
  return rows;
}

/// Numbers the sites that spans have, from 1.
class PlaceList {
 public:
  explicit PlaceList(const Symbols& symbols) : symbols_(symbols), numbers_(symbols.size()) {}

  std::size_t number_of(SiteId site) {
    std::size_t& number = numbers_[static_cast<std::size_t>(site)];
    if (number == 0 && site != SiteId::none) {
      number = places.size();
      places.push_back(short_place(symbols_[site]));
    }
    return number;
  }

  std::vector<std::string> places{""};

 private:
  const Symbols& symbols_;
  std::vector<std::size_t> numbers_;
};

/// Six whole numbers for each span, in order: the ticks since the last one's start, its length and
/// its busy part, then its count, bytes and place. They are one string, with commas between, as a
/// JSON value for each would take longer than the analysis.
std::string text_of_track(std::vector<Span> spans, double tick_us, PlaceList& places) {
  std::ranges::stable_sort(spans, {}, [](const Span& span) { return span.period.begin_us; });
  const auto ticks = [&](double us) { return std::llround(std::min(us / tick_us, 9e18)); };
  fmt::memory_buffer numbers;
  long long last = 0;
  for (const Span& span : spans) {
    const long long begin = ticks(span.period.begin_us);
    fmt::format_to(fmt::appender(numbers), FMT_COMPILE("{},{},{},{},{},{},"),
                   begin - std::exchange(last, begin), ticks(span.period.end_us) - begin,
                   ticks(span.busy_us), span.count, span.bytes, places.number_of(span.site));
  }
  return {numbers.data(), spans.empty() ? 0 : numbers.size() - 1};
}

/// The devices, and then the variables that move most.
std::vector<const Lane*> lanes_in_order(const ProcessTimeline& timeline) {
  std::vector<std::pair<std::pair<double, std::int32_t>, const Lane*>> weighed;
  for (const Lane& lane : timeline.lanes) {
    double moved = 0;
    for (const TrackKind kind : {TrackKind::to_device, TrackKind::from_device}) {
      for (const Span& span : timeline.tracks[lane.track(kind)].spans)
        moved += static_cast<double>(span.bytes + span.count * Totals::bytes_per_operation);
    }
    weighed.push_back({{lane.variable ? -moved : -HUGE_VAL, lane.device}, &lane});
  }
  std::ranges::stable_sort(weighed, {}, [](const auto& each) { return each.first; });
  std::vector<const Lane*> lanes;
  lanes.reserve(weighed.size());
  for (const auto& [weight, lane] : weighed) lanes.push_back(lane);
  return lanes;
}

Json json_of_timeline(const ProcessTimeline& timeline, PlaceList& places) {
  // Recorded times are whole microseconds.
  const double tick_us = timeline.is_predicted ? 0.01 : 1;
  const auto json_of_lane = [&](const Lane* lane) {
    Json json{{"device", lane->device},
              {"variable", lane->variable ? Json(short_text(*lane->variable)) : Json()}};
    for (std::size_t kind = 0; kind < track_names.size(); ++kind) {
      json["tracks"][std::string(track_names[kind])] =
          text_of_track(timeline.tracks[lane->tracks[kind]].spans, tick_us, places);
    }
    return json;
  };
  const auto json_of_sample = [](Period period) {
    return Json::array({period.begin_us, period.end_us});
  };
  const Tracks& tracks = timeline.tracks;
  return {{"name", short_text(describe(timeline.process))},
          {"rank", short_text(timeline.process.rank)},
          {"predicted", timeline.is_predicted},
          {"slowed", timeline.process.contents != Contents::none},
          {"tick", tick_us},
          {"end", timeline.end_us},
          {"resolution", tracks.resolution_us()},
          {"samples",
           first_of(tracks.samples(), tracks.resolution_us() != 0 ? SIZE_MAX : 0, json_of_sample)},
          {"lanes", first_of(lanes_in_order(timeline), most_lanes, json_of_lane)}};
}

/// A long one keeps its start and its end. What one does not need is left for those after it.
Json json_of_histories(const std::vector<explain::Explanation>& explanations, std::size_t room) {
  constexpr std::size_t most_for_one = std::size_t{128} << 10;
  Json histories = Json::array();
  for (const explain::Explanation& each : explanations) {
    std::string text = explain::explanation_text(each, /*colour=*/false);
    const std::size_t share =
        std::min(room / (explanations.size() - histories.size()), most_for_one);
    room -= std::min(text.size(), share);
    if (text.size() > share) {
      const std::size_t from = text.rfind('\n', share / 2) + 1;
      const std::size_t to = text.find('\n', text.size() - share / 2);
      text.replace(from, to - from, "\n... 'tofrom explain' has the steps in between ...\n");
    }
    histories.push_back(Json::array({short_text(each.subject.variable), text}));
  }
  return histories;
}

}  // namespace

Json json_of_run(const Run& run, std::size_t runs) {
  const whatif::Prediction& baseline = run.baseline;
  const check::Checked& checked = run.checked.get();
  const Process& process = checked.process;
  PlaceList places(run.symbols);
  Json timelines = json_parts::array_of(
      run.timelines, [&](const ProcessTimeline& each) { return json_of_timeline(each, places); });
  return {{"name", short_text(run.name)},
          {"program", short_text(std::filesystem::path(process.program).filename().string())},
          {"runtime", short_text(checked.runtime)},
          {"calls", checked.calls},
          {"ranks", checked.job.is_job() ? ranks::size_of(checked.job) : ""},
          {"slowest", baseline.slowest != no_rank ? std::to_string(baseline.slowest) : ""},
          {"seconds", baseline.times.seconds},
          {"hostSeconds", baseline.times.host_seconds},
          {"kernelSeconds", baseline.times.kernel_seconds},
          {"totals", json_parts::json_of(baseline.totals)},
          {"peakBytes", baseline.peak_bytes},
          {"shortage", baseline.shortage ? short_place(baseline.shortage->site) : ""},
          {"findings", json_of_findings(checked)},
          {"savings", json_of_savings(run)},
          {"costs", json_of_costs(baseline.costs)},
          {"timelines", std::move(timelines)},
          {"timelinesScope", run.timelines_scope},
          {"places", places.places},
          {"histories", json_of_histories(run.explanations, history_bytes / runs)}};
}

}  // namespace tofrom::report
