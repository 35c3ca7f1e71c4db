#include "replay/reduce/symptom.h"

#include "replay/check/check.h"
#include "replay/diff/diff.h"
#include "replay/diff/variable_name.h"
#include "replay/verify/disagreement.h"
#include "replay/wording.h"
#include "traces/lowering/translator.h"
#include "traces/rerun/rerunner.h"
#include "traces/words.h"

namespace tofrom::reduce {
namespace {

/// Starts when it is first given calls, since they may say which library it is.
class RealRuntime {
 public:
  RealRuntime(LibraryChoice choice, const Symbols& symbols)
      : choice_(std::move(choice)), symbols_(symbols) {}

  MemoryTrace run(const MemoryTrace& calls) {
    if (!rerunner_ || calls.process.runtime != recorded_) {
      recorded_ = calls.process.runtime;
      library_ = choice_.choose(calls.process);
      rerunner_.emplace(library_, choice_.own_folder,
                        library_.is_gcc ? Truth::operations : Truth::counts);
    }
    return rerunner_->run(calls_for(library_, calls, symbols_));
  }

  std::string name() const { return rerunner_ ? library_.path.string() : "the real runtime"; }

 private:
  LibraryChoice choice_;
  const Symbols& symbols_;
  std::string recorded_;
  rerun::Library library_;
  std::optional<rerun::Rerunner> rerunner_;
};

class ModelMismatch final : public Symptom {
 public:
  ModelMismatch(const Symbols& symbols, const LibraryChoice& library)
      : symbols_(symbols), rules_(library.rules), runtime_(library, symbols) {}

  // After its first mismatch the model is on another course, so there is no second to choose.
  bool find_in(const MemoryTrace& calls, const Wanted& wanted) override {
    sort_.clear();
    return shows_in(calls) && wanted.matches(sighting);
  }

  bool shows_in(const MemoryTrace& calls) override {
    MemoryTrace real = runtime_.run(calls);
    const std::optional<Disagreement> found =
        judge(real, symbols_, rules_.choose(real.process).rules).disagreement;
    if (!found) return false;
    const Event& event = real.records[found->call].event;
    Sighting seen{symbols_[event.site], symbols_[found->name].text,
                  fmt::format("in {}, the model has \"{}\" and the runtime \"{}\"", describe(event),
                              found->model, found->runtime)};
    if (!sort_.empty() && (found->sort != sort_ || seen.site != sighting.site ||
                           seen.variable != sighting.variable)) {
      return false;
    }
    sort_ = found->sort;
    sighting = std::move(seen);
    recording = std::move(real);
    return true;
  }

  std::string agreement() const override { return "the model agrees with " + runtime_.name(); }

 private:
  const Symbols& symbols_;
  RuleChoice rules_;
  RealRuntime runtime_;
  std::string sort_;
};

class SidesDiffer : public Symptom {
 public:
  bool find_in(const MemoryTrace& calls, const Wanted& wanted) final {
    Comparison comparison = compare(calls);
    std::erase_if(comparison.differences,
                  [&](const Difference& each) { return !wanted.matches(sighting_of(each)); });
    sides_ = fmt::format("{} and {}", comparison.sides[0].name, comparison.sides[1].name);
    const Difference* worst = comparison.worst();
    if (worst == nullptr) return false;
    wanted_ = *worst;
    sighting = sighting_of(wanted_);
    return true;
  }

  bool shows_in(const MemoryTrace& calls) final {
    for (const Difference& each : compare(calls).differences) {
      // The reasons for a cost tell how often its line runs.
      if (!each.is_same_as(wanted_) || each.severity != wanted_.severity ||
          (each.aspect != Aspect::cost && each.reasons != wanted_.reasons)) {
        continue;
      }
      sighting = sighting_of(each);
      return true;
    }
    return false;
  }

  std::string agreement() const final { return sides_ + legend() + " agree"; }

 private:
  Sighting sighting_of(const Difference& difference) const {
    return {difference.site(), difference.variable, difference.message + legend()};
  }

  /// Says what the sides are, if their names do not.
  virtual std::string legend() const { return {}; }

  virtual Comparison compare(const MemoryTrace& calls) = 0;

  Difference wanted_;
  std::string sides_ = "both sides";
};

class RulesDiffer final : public SidesDiffer {
 public:
  RulesDiffer(const Symbols& symbols, const std::string& rules, const std::string& against,
              bool same_calls)
      : symbols_(symbols), rules_(rules), against_(against), same_calls_(same_calls) {}

 private:
  Comparison compare(const MemoryTrace& calls) override {
    return diff_against({calls, symbols_}, rules_, against_,
                        {.same_calls = same_calls_, .finds_causes = false});
  }

  const Symbols& symbols_;
  RuleChoice rules_;
  RuleChoice against_;
  bool same_calls_;
};

class LibrariesDiffer final : public SidesDiffer {
 public:
  LibrariesDiffer(const Symbols& symbols, const LibraryChoice& library,
                  const LibraryChoice& against)
      : symbols_(symbols), first_(library, symbols), second_(against, symbols) {}

 private:
  Comparison compare(const MemoryTrace& calls) override {
    const MemoryTrace first = first_.run(calls);
    const MemoryTrace second = second_.run(calls);
    return diff_recordings({first, symbols_}, {second, symbols_}, nullptr, {.finds_causes = false});
  }

  std::string legend() const override {
    return fmt::format(" (A is {}, and B is {})", first_.name(), second_.name());
  }

  const Symbols& symbols_;
  RealRuntime first_;
  RealRuntime second_;
};

class Found final : public Symptom {
 public:
  Found(const Symbols& symbols, const std::string& rules, const std::string& id)
      : symbols_(symbols), rules_(rules), kind_(id.empty() ? nullptr : &check::kind_named(id)) {}

  bool find_in(const MemoryTrace& calls, const Wanted& wanted) override {
    return look(calls, [&](const check::Finding& finding) {
      const bool is_of_kind =
          kind_ != nullptr ? finding.kind == kind_ : finding.severity != check::Severity::note;
      return is_of_kind && wanted.matches(sighting_of(finding));
    });
  }

  // The notes keep the calls that caused it.
  bool shows_in(const MemoryTrace& calls) override {
    return look(calls, [&](const check::Finding& finding) {
      return finding.kind == kept_.kind && finding.severity == kept_.severity &&
             finding.site == kept_.site && finding.variable == kept_.variable &&
             std::ranges::equal(finding.related, kept_.related, {}, &check::Related::site,
                                &check::Related::site);
    });
  }

  std::string agreement() const override {
    return fmt::format("check finds no {}", kind_ != nullptr ? kind_->id : "error or waste");
  }
  bool needs_evidence() const override { return true; }

 private:
  static Sighting sighting_of(const check::Finding& finding) {
    return {finding.site, finding.variable,
            fmt::format("{} [{}]", finding.message, finding.kind->id)};
  }

  bool look(const MemoryTrace& calls, absl::FunctionRef<bool(const check::Finding&)> is_wanted) {
    TraceReader trace(calls, symbols_);
    const check::Checked checked = check::check(trace, rules_);
    const auto found = std::ranges::find_if(checked.findings, is_wanted);
    if (found == checked.findings.end()) return false;
    kept_ = *found;
    sighting = sighting_of(kept_);
    return true;
  }

  const Symbols& symbols_;
  RuleChoice rules_;
  const check::Kind* kind_;
  check::Finding kept_;
};

}  // namespace

bool Wanted::matches(const Sighting& sighting) const {
  const std::string name = diff::plain_name(sighting.variable);
  const std::string wanted = diff::plain_name(variable);
  return (line == 0 || line == sighting.site.line) &&
         (variable.empty() || same_word(wanted, name) || same_word(wanted, diff::root_of(name)));
}

MemoryTrace calls_for(const rerun::Library& library, const MemoryTrace& calls,
                      const Symbols& symbols) {
  const Lowering from = RuleChoice("").choose(calls.process).lowering;
  const Lowering to = RuleChoice(library.runtime()).choose(calls.process).lowering;
  if (!calls.process.is_scenario && is_gcc(from) == library.is_gcc) return calls;
  Translator translator(symbols);
  if (library.is_gcc) {
    TraceReader reader(calls, symbols);
    translator.survey(reader);
  }
  if (!translator.begin_process(calls.process, from, to)) return calls;
  MemoryTrace translated{calls.process, {}, calls.ending};
  translated.process.runtime = library.runtime();
  translated.process.is_scenario = false;
  for (const Record& record : calls.records)
    translated.records.push_back(translator.translate(record));
  return translated;
}

std::unique_ptr<Symptom> mismatch(const Symbols& symbols, const LibraryChoice& library) {
  return std::make_unique<ModelMismatch>(symbols, library);
}

std::unique_ptr<Symptom> difference_of_rules(const Symbols& symbols, const std::string& rules,
                                             const std::string& against, bool same_calls) {
  return std::make_unique<RulesDiffer>(symbols, rules, against, same_calls);
}

std::unique_ptr<Symptom> finding(const Symbols& symbols, const std::string& rules,
                                 const std::string& id) {
  return std::make_unique<Found>(symbols, rules, id);
}

std::unique_ptr<Symptom> difference_of_libraries(const Symbols& symbols,
                                                 const LibraryChoice& library,
                                                 const LibraryChoice& against) {
  return std::make_unique<LibrariesDiffer>(symbols, library, against);
}

}  // namespace tofrom::reduce
