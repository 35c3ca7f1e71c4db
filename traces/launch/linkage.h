#pragma once

#include <filesystem>
#include <optional>
#include <set>
#include <string>
#include <vector>

namespace tofrom {

/// What a program or library tells the dynamic loader.
struct Linkage {
  std::string soname;
  std::vector<std::string> needed;
  std::set<std::string, std::less<>> exported;
};

/// Nothing if `path` is not an ELF file that can be read.
std::optional<Linkage> linkage_of(const std::filesystem::path& path);

}  // namespace tofrom
