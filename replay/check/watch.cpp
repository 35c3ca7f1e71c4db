#include "replay/check/watch.h"

namespace tofrom::check {

ReplayResult watch(TraceReader& trace, const RuleChoice& rules, const Options& options,
                   const std::function<Listener&()>& start,
                   const std::function<void(bool)>& on_other_rules) {
  ReplayOptions how;
  how.on_progress = options.on_progress;
  how.translates = true;
  how.assumed_lowering = rules.choose({}).lowering;
  how.truth = TruthUse::ignore;
  how.tallies = false;
  how.adjust_rules = [&](const Process& process, ChosenRules& chosen) {
    if (!on_other_rules) return;
    on_other_rules(process.contents != Contents::none && recorded_lowering(process) &&
                   RuleChoice("").choose(process).rules != chosen.rules);
  };
  try {
    how.listeners = {&start()};
    how.listeners_search = Search::quick;
    return replay(trace, rules, how);
  } catch (const NeedsExactSearch&) {
    trace.rewind();
    how.listeners = {&start()};
    how.listeners_search = Search::exact;
    return replay(trace, rules, how);
  }
}

}  // namespace tofrom::check
