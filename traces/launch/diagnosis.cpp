#include "traces/launch/diagnosis.h"

#include <absl/strings/str_split.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <optional>
#include <vector>

#include "traces/launch/linkage.h"

namespace tofrom {
namespace {

namespace fs = std::filesystem;

fs::path find_on_path(const std::string& program) {
  const char* path = std::getenv("PATH");
  if (program.find('/') != std::string::npos || path == nullptr) return program;
  for (const absl::string_view folder : absl::StrSplit(path, ':')) {
    fs::path candidate = fs::path(std::string(folder)) / program;
    if (access(candidate.c_str(), X_OK) == 0) return candidate;
  }
  return program;
}

}  // namespace

std::string why_no_runtime(const std::string& program) {
  const fs::path path = find_on_path(program);
  const std::optional<Linkage> linkage = linkage_of(path);
  const std::vector<std::string>* needed = linkage ? &linkage->needed : nullptr;
  const auto needs = [&](std::string_view prefix) {
    return needed && std::any_of(needed->begin(), needed->end(),
                                 [&](const std::string& name) { return name.starts_with(prefix); });
  };
  if (needed && needed->empty()) {
    return "it is linked statically, so the recorder cannot be loaded into it";
  }
  if (needed && (fs::status(path).permissions() & (fs::perms::set_uid | fs::perms::set_gid)) !=
                    fs::perms::none) {
    return "it is set-user-ID or set-group-ID, so the loader ignores the recorder";
  }
  if (needs("libomptarget.")) {
    return "it links libomptarget but registered no device code: it ended before it started, or "
           "was compiled without -fopenmp-targets or --offload-arch";
  }
  if (needs("libgomp."))
    return "it uses libgomp, but ran no target or OpenACC directive and no device routine";
  if (needs("libomp.") || needs("libiomp5.")) {
    return "it uses OpenMP but not libomptarget: build it with -fopenmp-targets or --offload-arch";
  }
  return "neither it nor anything that it started called libomptarget or libgomp. Was the code "
         "built with "
         "-fopenacc or -fopenmp, and for Clang -fopenmp-targets or --offload-arch? A runtime that "
         "is linked statically cannot be recorded. A launcher must "
         "pass on LD_PRELOAD and "
         "the TOFROM_ variables";
}

}  // namespace tofrom
