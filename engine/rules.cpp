#include "engine/rules.h"

#include <cstdlib>

#include "engine/rule_sets/libgomp.h"
#include "engine/rule_sets/libomptarget.h"
#include "engine/rule_sets/specifications.h"

namespace tofrom {
namespace {

constexpr std::array all_sets{
    rule_table::openmp_5_2,  rule_table::openmp_6_0, rule_table::openacc_2_6,
    rule_table::openacc_3_3, rule_table::gcc_2019,   rule_table::gcc_12,
    rule_table::gcc_14,      rule_table::gcc_16,     rule_table::llvm_14,
    rule_table::llvm_15,     rule_table::llvm_16,    rule_table::llvm_19,
    rule_table::llvm_22,
};

}  // namespace

bool RuleDescription::applies_to(const Rules& rules) const {
  const ModelRules& model = key.starts_with("openacc.") ? rules.openacc : rules.openmp;
  switch (scope) {
    case Scope::all:
      return true;
    case Scope::per_entry:
    case Scope::per_construct:
      return (rules.blocks == Blocks::per_entry) == (scope == Scope::per_entry);
    case Scope::shadowed:
    case Scope::counted:
      return (rules.attachment == Attachment::shadowed) == (scope == Scope::shadowed);
    case Scope::counts_once:
      return model.counting == Counting::once_per_construct;
    case Scope::counts_each:
      return model.counting != Counting::once_per_construct &&
             rules.blocks == Blocks::per_construct;
    case Scope::flags_undefined:
      return model.flags_undefined ||
             (key.find('.') == std::string_view::npos && rules.openacc.flags_undefined);
  }
  return true;
}

Evidence RuleSet::evidence(const RuleDescription& rule) const {
  if (!rule.applies_to(rules)) return {Basis::unused};
  Evidence latest = usual;
  for (const Setting& setting : settings) {
    if (rule_table::covers(setting, rule)) latest = setting.evidence;
  }
  return latest;
}

std::span<const RuleDescription> rule_descriptions() { return rule_table::descriptions; }

std::span<const RuleSet> rule_sets() { return all_sets; }

const RuleSet* nearest_rule_set(std::string_view family, int version) {
  const RuleSet* best = nullptr;
  for (const RuleSet& set : all_sets) {
    const bool is_patch = !set.is_release() && !set.is_specification();
    if (set.family != family || (is_patch && set.version != version)) continue;
    if (best == nullptr || version == 0 ||
        std::abs(set.version - version) <= std::abs(best->version - version)) {
      best = &set;
    }
  }
  return best;
}

}  // namespace tofrom
