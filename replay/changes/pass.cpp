#include "replay/changes/pass.h"

namespace tofrom {
namespace {

class Gatherer final : public Listener {
 public:
  explicit Gatherer(std::vector<Pass*> passes) : passes_(std::move(passes)) {}

  void on_process(const Process& process) override {
    original_ = nullptr;
    for (Pass* pass : passes_) pass->begin(process, chosen);
  }
  void on_original(const Record& record) override { original_ = &record; }
  void on_call(std::uint64_t /*number*/, const Record& record) override {
    record_ = &record;
    effects_.clear();
  }
  void on_effects(std::span<const Effect> effects) override {
    effects_.insert(effects_.end(), effects.begin(), effects.end());
  }
  void after_call(std::uint64_t number, const Engine& engine) override {
    on_whole_call(number, *record_, effects_, engine);
  }
  void on_whole_call(std::uint64_t number, const Record& record, std::span<const Effect> effects,
                     const Engine& /*engine*/) override {
    const WholeCall call{number, &record, original_ != nullptr ? original_ : &record, effects};
    for (Pass* pass : passes_) pass->take(call);
  }
  void after_process(const Engine& /*engine*/) override {
    for (Pass* pass : passes_) pass->end();
  }

  ChosenRules chosen;

 private:
  std::vector<Pass*> passes_;
  const Record* original_ = nullptr;
  const Record* record_ = nullptr;
  std::vector<Effect> effects_;
};

}  // namespace

Passes::Passes(TraceReader& its_trace, const RuleChoice& its_rules, bool translates,
               std::function<void(double)> on_progress, int count)
    : trace(its_trace), rules(its_rules), on_progress_(std::move(on_progress)), count_(count) {
  options_.translates = translates;
  if (translates) options_.assumed_lowering = rules.choose({}).lowering;
  options_.truth = TruthUse::ignore;
  options_.tallies = false;
  options_.listeners_search = Search::quick;
}

std::function<void(double)> Passes::next_progress() {
  if (!on_progress_) return {};
  return [this, done = done_++](double part) { on_progress_((done + part) / count_); };
}

ReplayResult Passes::run(absl::FunctionRef<std::vector<Pass*>()> start) {
  ReplayOptions options = options_;
  options.on_progress = next_progress();
  for (;;) {
    Gatherer gatherer(start());
    options.listeners = {&gatherer};
    options.adjust_rules = [&](const Process& /*process*/, const ChosenRules& chosen) {
      gatherer.chosen = chosen;
    };
    trace.rewind();
    try {
      return replay(trace, rules, options);
    } catch (const NeedsExactSearch&) {
      options.listeners_search = options_.listeners_search = Search::exact;
    }
  }
}

}  // namespace tofrom
