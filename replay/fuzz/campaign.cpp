#include "replay/fuzz/campaign.h"

#include <absl/strings/ascii.h>
#include <absl/strings/str_replace.h>

#include <algorithm>
#include <future>
#include <map>
#include <mutex>

#include "replay/fuzz/generator.h"
#include "replay/reduce/shrink.h"
#include "replay/wording.h"
#include "traces/convert.h"
#include "traces/error.h"
#include "traces/rerun/rerunner.h"

namespace tofrom::fuzz {
namespace {

std::string as_shell_word(const std::string& word) {
  const auto is_plain = [](char c) {
    return absl::ascii_isalnum(static_cast<unsigned char>(c)) ||
           std::string_view("/._-+").find(c) != std::string_view::npos;
  };
  if (std::all_of(word.begin(), word.end(), is_plain)) return word;
  return "'" + printable(absl::StrReplaceAll(word, {{"'", "'\\''"}})) + "'";
}

Process process_of(const rerun::Library& library) {
  Process process;
  process.runtime = library.runtime();
  return process;
}

struct Trial {
  MemoryTrace real;
  Rules rules;
  Judgement judgement;
};

class Campaign {
 public:
  explicit Campaign(const CampaignOptions& options)
      : options_(options),
        choice_(options.rules),
        usual_(choice_.choose(process_of(options.library))),
        result_{.options = options,
                .rules = usual_.name,
                .note = usual_.note,
                .failures = {},
                .coverage = Coverage(usual_.rules, options.library.is_gcc)} {
    if (is_gcc(usual_.lowering) != options.library.is_gcc) {
      throw Error("{} is not meant for the calls that {} takes", usual_.name,
                  options.library.runtime());
    }
  }

  CampaignResult run() && {
    const std::uint64_t jobs =
        std::min<std::uint64_t>(options_.jobs, options_.cases / cases_per_environment + 1);
    std::vector<std::future<void>> workers;
    workers.reserve(jobs);
    for (std::uint64_t i = 0; i < jobs; ++i)
      workers.push_back(std::async(std::launch::async, [this] { work(); }));
    for (std::future<void>& worker : workers) worker.get();

    std::vector<Failure>& failures = result_.failures;
    for (auto& [sort, failure] : failures_) failures.push_back(std::move(failure));
    std::stable_sort(failures.begin(), failures.end(),
                     [](const Failure& a, const Failure& b) { return a.cases > b.cases; });
    if (!failures.empty()) {
      constexpr std::size_t most_saved = 20;
      rerun::Rerunner runtime = start_runtime();
      for (Failure& failure : std::span(failures).first(std::min(failures.size(), most_saved)))
        reduce_and_save(runtime, failure);
    }
    return std::move(result_);
  }

 private:
  rerun::Rerunner start_runtime() const {
    return {options_.library, options_.own_folder,
            options_.library.is_gcc ? Truth::operations : Truth::counts, true};
  }

  Trial try_case(rerun::Rerunner& runtime, const MemoryTrace& calls) const {
    Trial trial{runtime.run(calls), choice_.choose(calls.process).rules, {}};
    trial.judgement = judge(trial.real, case_symbols(), trial.rules, runtime.sightings());
    if (!trial.judgement.disagreement)
      trial.judgement.disagreement = check_shortcuts(trial.real, case_symbols(), trial.rules);
    return trial;
  }

  /// The next cases that share an environment, counted from the first; none at the end.
  std::pair<std::uint64_t, std::uint64_t> take_cases(Coverage& own) {
    const std::scoped_lock lock(mutex_);
    result_.coverage.add(own);
    own = result_.coverage;
    if (options_.on_progress)
      options_.on_progress(static_cast<double>(next_) / static_cast<double>(options_.cases));
    const std::uint64_t first = next_;
    next_ +=
        std::min(options_.cases - first,
                 cases_per_environment - (options_.first_seed + first) % cases_per_environment);
    return {first, next_};
  }

  // Most mutants fall at once. Those that no runtime can show would cost each case many times what
  // the runtime does.
  std::uint64_t interval_of_mutants(std::uint64_t case_number) const {
    if (options_.is_thorough || case_number < 16) return 1;
    return case_number < 4096 ? 8 : 32;
  }

  void work() try {
    rerun::Rerunner runtime = start_runtime();
    Coverage own(usual_.rules, options_.library.is_gcc);
    while (true) {
      const auto [first, end] = take_cases(own);
      if (first == end) break;
      for (std::uint64_t i = first; i < end; ++i) {
        const std::uint64_t seed = options_.first_seed + i;
        const Trial trial = try_case(runtime, generate_case(seed, options_.library, choice_));
        if (!trial.judgement.disagreement) {
          own.reasons |= trial.judgement.reasons;
          own.refute_with(trial.real, runtime.sightings(), trial.rules, trial.judgement,
                          {i, interval_of_mutants(i)});
        }
        count(seed, trial, runtime);
      }
    }
  } catch (...) {
    const std::scoped_lock lock(mutex_);
    next_ = options_.cases;
    throw;
  }

  void count(std::uint64_t seed, const Trial& trial, const rerun::Rerunner& runtime) {
    const std::scoped_lock lock(mutex_);
    const Judgement& judgement = trial.judgement;
    result_.calls += trial.real.records.size();
    result_.operations += judgement.verification.operations;
    result_.counts += judgement.verification.counts;
    result_.answers += judgement.verification.answers;
    result_.pointers += judgement.pointers;
    if (!judgement.disagreement) {
      result_.aborts += judgement.aborts ? 1 : 0;
      return;
    }
    ++result_.disagreements;
    Failure& failure = failures_[judgement.disagreement->sort];
    if (failure.cases++ != 0 && failure.seed < seed) return;
    failure.seed = seed;
    failure.command = fmt::format(
        "tofrom fuzz --library {}{} --seed {} --cases 1", as_shell_word(options_.library.path),
        options_.rules.empty() ? "" : " --runtime " + as_shell_word(options_.rules), seed);
    show(failure, *judgement.disagreement, trial.real, runtime);
  }

  static void show(Failure& failure, const Disagreement& disagreement, const MemoryTrace& real,
                   const rerun::Rerunner& runtime) {
    failure.disagreement = disagreement;
    failure.call = describe(real.records[disagreement.call].event);
    failure.messages = runtime.messages();
  }

  void reduce_and_save(rerun::Rerunner& runtime, Failure& failure) const {
    MemoryTrace calls = generate_case(failure.seed, options_.library, choice_);
    const Rules rules = choice_.choose(calls.process).rules;
    std::optional<MemoryTrace> smallest;
    const auto holds = [&](const MemoryTrace& fewer) {
      if (!is_defined(fewer, rules)) return false;
      Trial trial = try_case(runtime, fewer);
      const std::optional<Disagreement>& found = trial.judgement.disagreement;
      if (!found || found->sort != failure.disagreement.sort) return false;
      show(failure, *found, trial.real, runtime);
      smallest = std::move(trial.real);
      return true;
    };
    if (holds(calls)) reduce::shrink(std::move(calls), holds, std::chrono::seconds(20));
    if (!smallest) return;
    std::filesystem::create_directories(options_.folder);
    failure.file =
        options_.folder / fmt::format("{}-{}.txt", options_.library.runtime(), failure.seed);
    save_as_text(*smallest, case_symbols(), failure.file,
                 fmt::format("# {}\n# event {}: {}\n#   model:   {}\n#   runtime: {}\n",
                             failure.command, failure.disagreement.call + 1, failure.call,
                             failure.disagreement.model, failure.disagreement.runtime));
  }

  const CampaignOptions& options_;
  const RuleChoice choice_;
  const ChosenRules usual_;
  std::mutex mutex_;
  CampaignResult result_;
  std::uint64_t next_ = 0;
  std::map<std::string, Failure> failures_;
};

}  // namespace

CampaignResult run_campaign(const CampaignOptions& options) { return Campaign(options).run(); }

Survey run_on_releases(const CampaignOptions& options) {
  Survey survey;
  std::vector<rerun::Library> libraries;
  for (const RuleSet& set : rule_sets()) {
    if (!set.is_release()) continue;
    try {
      libraries.push_back(rerun::installed_library(set.name, options.own_folder));
    } catch (const Unavailable&) {
      survey.missing.push_back(set.name);
    }
  }
  if (libraries.empty()) throw Unavailable("no release of libomptarget or libgomp is installed");
  CampaignOptions each = options;
  each.on_progress = [&](double done) {
    if (!options.on_progress) return;
    options.on_progress((static_cast<double>(survey.campaigns.size()) + done) /
                        static_cast<double>(libraries.size()));
  };
  for (const rerun::Library& library : libraries) {
    each.library = library;
    survey.campaigns.push_back(run_campaign(each));
  }
  return survey;
}

}  // namespace tofrom::fuzz
