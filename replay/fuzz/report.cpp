// A campaign's result, as text and as JSON.
#include <absl/strings/ascii.h>
#include <absl/strings/str_split.h>
#include <fmt/format.h>

#include "replay/fuzz/campaign.h"
#include "replay/summary/json_parts.h"
#include "replay/wording.h"

namespace tofrom::fuzz {
namespace {

struct RuleCoverage {
  std::string_view key;
  std::vector<std::string> refuted;
  std::vector<std::string> left;
};

std::vector<RuleCoverage> by_rule(const Coverage& coverage) {
  std::vector<RuleCoverage> rules;
  for (const Mutant& mutant : coverage.mutants) {
    if (rules.empty() || rules.back().key != mutant.rule->key)
      rules.push_back({mutant.rule->key, {}, {}});
    (mutant.is_refuted ? rules.back().refuted : rules.back().left).push_back(mutant.value_word);
  }
  return rules;
}

std::vector<std::string> reasons_if(const Coverage& coverage, bool are_reached) {
  std::vector<std::string> reasons;
  for (std::size_t i = 0; i < coverage.reasons.size(); ++i) {
    const std::string_view words = explanation(static_cast<Reason>(i));
    if (!words.empty() && coverage.reasons[i] == are_reached) reasons.emplace_back(words);
  }
  return reasons;
}

std::string failure_text(const Failure& failure) {
  const Disagreement& first = failure.disagreement;
  std::string text = fmt::format("\n{}, first with seed {}: {}\n  model:   {}\n  runtime: {}\n",
                                 counted(failure.cases, "case", "cases"), failure.seed,
                                 failure.call, first.model, first.runtime);
  const std::vector<std::string> lines =
      absl::StrSplit(failure.messages, '\n', absl::SkipWhitespace());
  if (!lines.empty()) text += fmt::format("  it said: {}\n", printable(lines.back()));
  if (!failure.file.empty())
    text += fmt::format("  reduced: {}\n", printable(failure.file.string()));
  return text + fmt::format("  repeat:  {}\n", failure.command);
}

std::string coverage_text(const Coverage& coverage, bool in_full) {
  const std::vector<RuleCoverage> rules = by_rule(coverage);
  std::string rest;
  std::size_t reached = 0;
  for (const RuleCoverage& rule : rules) {
    if (rule.refuted.empty()) {
      rest += fmt::format("  no case depends on {}\n", rule.key);
      continue;
    }
    ++reached;
    if (!rule.left.empty())
      rest += fmt::format("  no case refutes {} = {}\n", rule.key, fmt::join(rule.left, " or "));
  }
  const std::vector<std::string> missed = reasons_if(coverage, false);
  for (const std::string& reason : missed) rest += fmt::format("  no case gave: {}\n", reason);
  return fmt::format("reached {} of {} rules, and {} of the {} reasons of all rule sets\n{}",
                     reached, rules.size(), coverage.reasons.count(),
                     coverage.reasons.count() + missed.size(), in_full ? rest : "");
}

}  // namespace

std::string campaign_text(const CampaignResult& result) {
  const CampaignOptions& options = result.options;
  std::string text =
      fmt::format("{} ({}) against the rules of {}, from seed {}\n", options.library.runtime(),
                  printable(options.library.path.string()), result.rules, options.first_seed);
  if (!result.note.empty()) text += fmt::format("note: {}\n", result.note);
  text += fmt::format(
      "{} with {}; {} ended in a predicted abort\ncompared {}, {} and {}\n",
      counted(options.cases, "case", "cases"), counted(result.calls, "call", "calls"),
      grouped(result.aborts), counted(result.operations, "operation", "operations"),
      counted(result.counts, "count", "counts"), counted(result.answers, "answer", "answers"));
  text += coverage_text(result.coverage, options.is_thorough);
  for (const Failure& failure : result.failures) text += failure_text(failure);
  if (result.disagreements == 0) return text + "\nno disagreement\n";
  return text + fmt::format("\n{}, of {}\n",
                            counted(result.disagreements, "disagreement", "disagreements"),
                            counted(result.failures.size(), "sort", "sorts"));
}

std::string campaign_json(const CampaignResult& result) {
  using json_parts::Json;
  using json_parts::or_null;
  Json failures = Json::array();
  for (const Failure& failure : result.failures) {
    failures.push_back({{"seed", failure.seed},
                        {"cases", failure.cases},
                        {"call", failure.call},
                        {"model", failure.disagreement.model},
                        {"runtime", failure.disagreement.runtime},
                        {"messages", failure.messages},
                        {"file", or_null(failure.file.string())},
                        {"command", failure.command}});
  }
  Json rules = Json::array();
  for (const RuleCoverage& rule : by_rule(result.coverage)) {
    rules.push_back({{"key", rule.key},
                     {"reached", !rule.refuted.empty()},
                     {"refuted", rule.refuted},
                     {"not_refuted", rule.left}});
  }
  const CampaignOptions& options = result.options;
  const Json json{
      {"schema", 1},
      {"library", options.library.path.string()},
      {"release", options.library.runtime()},
      {"runtime", result.rules},
      {"seed", options.first_seed},
      {"cases", options.cases},
      {"calls", result.calls},
      {"aborts", result.aborts},
      {"compared",
       {{"operations", result.operations}, {"counts", result.counts}, {"answers", result.answers}}},
      {"disagreements", result.disagreements},
      {"failures", failures},
      {"rules", rules},
      {"reasons",
       {{"reached", reasons_if(result.coverage, true)},
        {"not_reached", reasons_if(result.coverage, false)}}}};
  return json_parts::dump(json);
}

}  // namespace tofrom::fuzz
