#include <absl/strings/ascii.h>
#include <absl/strings/str_replace.h>

#include <filesystem>

#include "replay/check/report.h"
#include "replay/ranks/tally_json.h"

namespace tofrom::check {
namespace {

using json_parts::array_of;
using json_parts::at;
using json_parts::Json;
using json_parts::json_of;
using json_parts::or_null;

Json json_of_cost(const Cost& cost) {
  constexpr std::array operations{"allocate", "free", "to_device", "from_device"};
  return at(cost.site, {{"id", cost.kind->id},
                        {"variable", or_null(cost.variable)},
                        {"operation", operations[static_cast<std::size_t>(cost.operation)]},
                        {"count", cost.amount.count},
                        {"bytes", cost.amount.bytes},
                        {"out_of", cost.out_of}});
}

Json json_of_finding(const Finding& finding) {
  const auto json_of_related = [](const Related& related) {
    return at(related.site, {{"message", related.message}});
  };
  Json json{{"id", finding.kind->id}, {"severity", name_of(finding.severity)}};
  json.update(
      at(finding.site, {{"variable", or_null(finding.variable)},
                        {"message", finding.message},
                        {"related", array_of(finding.related, json_of_related)},
                        {"advice", or_null(finding.advice)},
                        {"directive", or_null(finding.directive)},
                        {"event", finding.event},
                        {"times", finding.times},
                        {"wasted", finding.costs.empty() ? Json() : json_of(finding.wasted())},
                        {"costs", array_of(finding.costs, json_of_cost)}}));
  return json_parts::with_ranks(std::move(json), finding.ranks);
}

/// Relative, if the file is below the current folder.
std::string uri_of(const std::string& file) {
  namespace fs = std::filesystem;
  std::error_code gone;
  fs::path path = fs::path(file).lexically_normal();
  const fs::path below = path.lexically_relative(fs::current_path(gone));
  if (path.is_absolute() && !below.empty() && *below.begin() != "..") path = below;
  std::string uri = path.is_absolute() ? "file://" : "";
  for (const char c : path.string()) {
    const auto byte = static_cast<unsigned char>(c);
    const bool is_plain =
        absl::ascii_isalnum(byte) || std::string_view("/-._~").find(c) != std::string_view::npos;
    uri += is_plain ? std::string(1, c) : fmt::format("%{:02X}", byte);
  }
  return uri;
}

// In a SARIF message, brackets make a link and braces a placeholder.
Json sarif_message(std::string_view text) {
  std::string escaped;
  for (const char c : text) {
    if (c == '[' || c == ']' || c == '\\') escaped += '\\';
    if (c == '{' || c == '}') escaped += c;
    escaped += c;
  }
  return {{"text", escaped}};
}

Json sarif_location(const Symbol& site) {
  Json location = Json::object();
  if (site.file.empty()) return location;
  Json& physical = location["physicalLocation"];
  physical["artifactLocation"]["uri"] = uri_of(site.file);
  if (site.offset != 0) {
    physical["address"]["relativeAddress"] = site.offset;
  } else if (site.line != 0) {
    physical["region"]["startLine"] = site.line;
  }
  return location;
}

Json sarif_result(const Finding& finding, const Coverage& job) {
  constexpr std::array levels{"error", "warning", "note"};
  Json related = Json::array();
  for (const Related& each : finding.related) {
    Json location = sarif_location(each.site);
    location["id"] = related.size();
    location["message"] = sarif_message(each.message);
    related.push_back(std::move(location));
  }
  std::string text = finding.message;
  if (!finding.ranks.ranks().empty()) text += fmt::format(" ({})", finding.ranks.share_of(job));
  if (!finding.advice.empty()) text += ". Fix: " + finding.advice;
  if (!finding.directive.empty()) text += ": " + finding.directive;
  // With no line or address, so that it outlasts edits and runs.
  const std::string fingerprint =
      fmt::format("{}:{}:{}:{}", finding.kind->id,
                  std::filesystem::path(finding.site->file).filename().string(), finding.site->text,
                  finding.variable);
  return {{"ruleId", finding.kind->id},
          {"level", levels[static_cast<std::size_t>(finding.severity)]},
          {"message", sarif_message(text)},
          {"locations", Json::array({sarif_location(finding.site)})},
          {"relatedLocations", related},
          {"partialFingerprints", {{"tofrom/v1", fingerprint}}},
          {"occurrenceCount", finding.times}};
}

/// Stands for the findings in an outline. No string is written so, at the end of a line.
constexpr Json::value_t findings_mark = Json::value_t::discarded;

/// Converts one finding at a time, as a tree of them all would be many times the size of its text.
template <class Convert>
std::string dump_with(const Json& outline, const std::vector<Finding>& findings, Convert convert) {
  const std::string text = json_parts::dump(outline);
  const std::string mark = Json(findings_mark).dump();
  const std::size_t at_mark = std::min(text.find(mark + '\n'), text.find(mark + ",\n"));
  const std::size_t line = text.rfind('\n', at_mark);
  const std::string margin = text.substr(line, text.find('"', line) - line);
  std::string out = text.substr(0, at_mark) + '[';
  for (const Finding& finding : findings) {
    if (&finding != findings.data()) out += ',';
    std::string one = '\n' + json_parts::dump(convert(finding));
    one.pop_back();
    out += absl::StrReplaceAll(one, {{"\n", margin + "  "}});
  }
  out += (findings.empty() ? "" : margin) + ']' + text.substr(at_mark + mark.size());
  return out;
}

}  // namespace

std::string findings_json(const Checked& checked) {
  constexpr std::array shortfalls{"", "no-calls", "run-failed", "no-device"};
  const std::string shortfall = shortfalls[static_cast<std::size_t>(checked.why_inconclusive())];
  return dump_with(
      json_parts::with_ranks({{"schema", 1},
                              {"runtime", or_null(checked.runtime)},
                              {"complete", checked.is_complete},
                              {"inconclusive", or_null(shortfall)},
                              {"contents", checked.contents != Contents::none},
                              {"findings", findings_mark},
                              {"suppressed", checked.suppressed},
                              {"notes", std::vector(checked.notes.begin(), checked.notes.end())}},
                             checked.job),
      checked.findings, json_of_finding);
}

std::string findings_sarif(const Checked& checked, std::string_view tool_version) {
  const auto rule = [](const Kind* kind) -> Json {
    return {{"id", kind->id}, {"shortDescription", {{"text", kind->title}}}};
  };
  const auto notification = [](const std::string& note) -> Json {
    return {{"level", "note"}, {"message", sarif_message(note)}};
  };
  Json run;
  run["tool"]["driver"] = {
      {"name", "tofrom"}, {"version", tool_version}, {"rules", array_of(all_kinds(), rule)}};
  run["invocations"].push_back(
      {{"executionSuccessful", checked.why_inconclusive() == Shortfall::none},
       {"toolExecutionNotifications", array_of(checked.notes, notification)}});
  run["results"] = findings_mark;
  return dump_with({{"$schema", "https://json.schemastore.org/sarif-2.1.0.json"},
                    {"version", "2.1.0"},
                    {"runs", Json::array({run})}},
                   checked.findings,
                   [&](const Finding& each) { return sarif_result(each, checked.job); });
}

}  // namespace tofrom::check
