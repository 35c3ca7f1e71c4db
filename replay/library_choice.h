#pragma once

#include <filesystem>
#include <string>

#include "replay/rule_choice.h"
#include "traces/rerun/library.h"

namespace tofrom {

/// Picks a real runtime: the one named, or else the one that was recorded, or else the one whose
/// rules are asked for.
struct LibraryChoice {
  std::filesystem::path path;
  /// As RuleChoice takes it.
  std::string rules;
  /// The installation's `lib/tofrom`.
  std::filesystem::path own_folder;

  rerun::Library choose(const Process& process) const {
    if (!path.empty()) return rerun::library_at(path);
    if (!process.runtime.empty()) return rerun::installed_library(process.runtime, own_folder);
    const ChosenRules chosen = RuleChoice(rules).choose(process);
    if (!rules.empty() && !chosen.set->is_specification())
      return rerun::installed_library(chosen.name, own_folder);
    return rerun::installed_library(is_gcc(chosen.lowering) ? "gcc" : "llvm", own_folder);
  }
};

}  // namespace tofrom
