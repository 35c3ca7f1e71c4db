// Compares traces that the user names, each of which may be a folder of traces.
#pragma once

#include <filesystem>
#include <vector>

#include "replay/diff/diff.h"
#include "replay/diff/gate.h"

namespace tofrom {

/// A folder gives a case for each trace in it. Only a lone trace throws if it cannot be read.
std::vector<DiffCase> cases_against(const std::filesystem::path& trace, const RuleChoice& rules,
                                    const RuleChoice& against, const DiffOptions& options);

/// The traces of two folders are paired by name, with or without an extension.
std::vector<DiffCase> cases_of_recordings(const std::filesystem::path& a,
                                          const std::filesystem::path& b, const RuleChoice* rules,
                                          const DiffOptions& options);

}  // namespace tofrom
