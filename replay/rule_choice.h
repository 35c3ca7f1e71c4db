#pragma once

#include <string>
#include <utility>
#include <vector>

#include "engine/rules.h"
#include "traces/process.h"

namespace tofrom {

struct ChosenRules {
  /// Such as `llvm-22`.
  std::string name;
  Lowering lowering{};
  Rules rules;
  /// What the user should know about the choice, or nothing.
  std::string note;
  /// The set that `rules` started from.
  const RuleSet* set = nullptr;
};

/// As an INI file would give it.
std::string value_of(const RuleDescription& rule, const Rules& rules);

/// Picks each process's rules: a rule set, then the switches in the recorded environment, then the
/// user's overrides.
class RuleChoice {
 public:
  /// `request` is a rule set's name, an INI file, or empty for the runtime that was recorded.
  explicit RuleChoice(const std::string& request);

  ChosenRules choose(const Process& process) const;

 private:
  ChosenRules choose_named(const Process& process) const;
  void read_overrides(const std::string& path);

  std::string base_;
  Rules overrides_;
  std::vector<const RuleDescription*> overridden_;
};

}  // namespace tofrom
