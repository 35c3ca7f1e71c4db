#include "traces/launch/diagnosis.h"

#include <absl/strings/str_split.h>
#include <fcntl.h>
#include <gelf.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <memory>
#include <optional>
#include <vector>

#include "traces/file.h"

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

/// Nothing if `path` is not an ELF file.
std::optional<std::vector<std::string>> needed_libraries(const fs::path& path) {
  if (access(path.c_str(), R_OK) != 0) return std::nullopt;
  const File file(path, O_RDONLY);
  elf_version(EV_CURRENT);
  const std::unique_ptr<Elf, int (*)(Elf*)> elf(elf_begin(file.descriptor(), ELF_C_READ, nullptr),
                                                &elf_end);
  if (elf_kind(elf.get()) != ELF_K_ELF) return std::nullopt;
  std::vector<std::string> needed;
  for (Elf_Scn* section = nullptr; (section = elf_nextscn(elf.get(), section)) != nullptr;) {
    GElf_Shdr header{};
    if (gelf_getshdr(section, &header) == nullptr || header.sh_type != SHT_DYNAMIC) continue;
    Elf_Data* data = elf_getdata(section, nullptr);
    GElf_Dyn entry{};
    for (int i = 0; gelf_getdyn(data, i, &entry) != nullptr; ++i) {
      if (entry.d_tag != DT_NEEDED) continue;
      if (const char* name = elf_strptr(elf.get(), header.sh_link, entry.d_un.d_val)) {
        needed.emplace_back(name);
      }
    }
  }
  return needed;
}

}  // namespace

std::string why_no_runtime(const std::string& program) {
  const fs::path path = find_on_path(program);
  const auto needed = needed_libraries(path);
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
