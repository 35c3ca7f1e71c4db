#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <string>
#include <vector>

#include "replay/fuzz/coverage.h"
#include "traces/rerun/library.h"

namespace tofrom::fuzz {

struct CampaignOptions {
  rerun::Library library;
  /// As RuleChoice takes it.
  std::string rules;
  /// The installation's `lib/tofrom`.
  std::filesystem::path own_folder;
  /// The cases have this seed and those after it.
  std::uint64_t first_seed = 0;
  std::uint64_t cases = 0;
  unsigned jobs = 1;
  /// Tries every mutant that is left on every case.
  bool is_thorough = false;
  /// Made when there is a failure to save.
  std::filesystem::path folder;
  std::function<void(double)> on_progress;
};

/// One sort of disagreement, shown by the first case that had it.
struct Failure {
  std::uint64_t seed = 0;
  /// How many cases had this sort.
  std::uint64_t cases = 0;
  Disagreement disagreement;
  std::string call;
  /// What the runtime printed.
  std::string messages;
  /// The reduced case with the runtime's operations, unless there were too many sorts to reduce.
  std::filesystem::path file;
  std::string command;
};

struct CampaignResult {
  CampaignOptions options;
  /// The rule set's name, and what the user should know about the choice.
  std::string rules;
  std::string note;
  std::uint64_t calls = 0;
  /// Cases that ended in an abort which the model predicted.
  std::uint64_t aborts = 0;
  std::uint64_t operations = 0;
  std::uint64_t counts = 0;
  std::uint64_t answers = 0;
  std::uint64_t pointers = 0;
  std::uint64_t disagreements = 0;
  /// The commonest first.
  std::vector<Failure> failures;
  Coverage coverage;
};

/// Sends each case to the library and to the model. The result does not depend on `jobs`.
CampaignResult run_campaign(const CampaignOptions& options);

/// A campaign on each release that has a rule set.
struct Survey {
  std::vector<CampaignResult> campaigns;
  /// Those that are neither installed nor unpacked.
  std::vector<std::string_view> missing;
};

/// The options name no library and no rules. Throws Unavailable if all are missing.
Survey run_on_releases(const CampaignOptions& options);

std::string campaign_text(const CampaignResult& result);
std::string campaign_json(const CampaignResult& result);
std::string survey_text(const Survey& survey);
std::string survey_json(const Survey& survey);

}  // namespace tofrom::fuzz
