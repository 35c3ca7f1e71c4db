#include "traces/lowering/translator.h"

#include <vector>

namespace tofrom {

struct Translator::State {
  Record record;
  std::vector<Untranslated> untranslated;
};

Translator::Translator(const Symbols& /*symbols*/) : state_(std::make_unique<State>()) {}
Translator::~Translator() = default;

void Translator::survey(TraceReader& /*trace*/) {}

bool Translator::begin_process(const Process& process, Lowering from, Lowering to) {
  return process.is_scenario || from != to;
}

const Record& Translator::translate(const Record& record) {
  state_->record = record;
  state_->record.truth.clear();
  return state_->record;
}

std::span<const Untranslated> Translator::untranslated() const { return state_->untranslated; }

}  // namespace tofrom
