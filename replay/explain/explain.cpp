#include "replay/explain/explain.h"

#include "replay/explain/narration.h"

namespace tofrom::explain {
namespace {

class Explainer final : public Listener {
 public:
  Explainer(const Symbols& symbols, Explanation& out)
      : narration_(symbols, {&out, 1}, [](Mapped& /*entry*/) {}) {}

  void on_process(const Process& process) override {
    narration_.begin_process(process);
    original_ = nullptr;
  }
  void on_original(const Record& record) override { original_ = &record; }
  void on_call(std::uint64_t number, const Record& record) override {
    narration_.begin_call(number, record, original_ != nullptr ? *original_ : record);
  }
  void on_effects(std::span<const Effect> effects) override {
    for (const Effect& effect : effects) narration_.take(effect);
  }
  void after_call(std::uint64_t /*number*/, const Engine& /*engine*/) override {
    narration_.end_call();
  }
  // The same as the base's, but here the three calls are not virtual.
  void on_whole_call(std::uint64_t number, const Record& record, std::span<const Effect> effects,
                     const Engine& engine) override {
    on_call(number, record);
    on_effects(effects);
    after_call(number, engine);
  }
  void after_process(const Engine& /*engine*/) override { narration_.end_process(); }

 private:
  Narration narration_;
  const Record* original_ = nullptr;
};

}  // namespace

Explanation explain(TraceReader& trace, const RuleChoice& rules, const Subject& subject,
                    const check::Options& options) {
  Explanation out;
  std::optional<Explainer> explainer;
  const ReplayResult replayed = check::watch(trace, rules, options, [&]() -> Listener& {
    out = {};
    out.subject = subject;
    return explainer.emplace(trace.symbols(), out);
  });
  if (out.histories.empty()) throw no_such_subject(trace, rules, subject);
  out.runtime = replayed.runtime;
  for (const std::string& note : replayed.notes) out.notes.add(note);
  for (const ProcessOutcome& outcome : replayed.processes) {
    if (!outcome.ending.is_complete())
      out.notes.add(describe(outcome.process) + ' ' + describe(outcome.ending));
  }
  return out;
}

}  // namespace tofrom::explain
