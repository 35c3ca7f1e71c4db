// Describes the rule sets: for the terminal, for scripts and for the manual.
#pragma once

#include <span>
#include <string>

#include "replay/rule_choice.h"

namespace tofrom {

// With no `sets`, these list them all. With one they give its rules, and with two the rules in
// which those differ.
std::string catalogue_text(std::span<const ChosenRules> sets);
std::string catalogue_json(std::span<const ChosenRules> sets);

/// The page docs/rule-sets.md.
std::string catalogue_markdown();

}  // namespace tofrom
