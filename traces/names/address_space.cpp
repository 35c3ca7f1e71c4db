#include "traces/names/address_space.h"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>
#include <fstream>

#include "traces/error.h"
#include "traces/raw_log.h"

namespace tofrom::names {
namespace {

/// Divides every page size, so a block is readable whole or not at all.
constexpr std::uint64_t block_bytes = 1024;

}  // namespace

// The kernel adds " (deleted)" to the path of a file that has been replaced, which then fails here.
raw::ModuleFile& Module::file() {
  if (opened == nullptr) {
    struct stat status{};
    stat(path.c_str(), &status);
    opened = raw::ModuleFile::open(path, raw::modified_ns(status));
  }
  return *opened;
}

AddressSpace::AddressSpace(pid_t pid, const std::filesystem::path& log)
    : folder_(fmt::format("/proc/{}/", pid)),
      log_name_(log.filename()),
      memory_(folder_ + "mem", O_RDONLY) {
  find_modules();
}

void AddressSpace::find_modules() {
  std::ifstream maps(folder_ + "maps");
  if (!maps) throw system_failure("read", folder_ + "maps");
  std::vector<Module> found;
  bool has_log = false;
  for (std::string line; std::getline(maps, line);) {
    const std::size_t slash = line.find('/');
    if (slash == std::string::npos) continue;
    // BEGIN-END rwxp OFFSET DEVICE INODE PATH
    char* rest = nullptr;
    const std::uint64_t begin = std::strtoull(line.c_str(), &rest, 16);
    const std::uint64_t end = std::strtoull(rest + 1, &rest, 16);
    const bool is_shared = rest[4] == 's';
    const std::uint64_t offset = std::strtoull(rest + 5, nullptr, 16);
    const std::string path = line.substr(slash);
    has_log |= path.ends_with(log_name_);
    if (is_shared) continue;
    if (!found.empty() && found.back().path == path) {
      found.back().end = end;
    } else if (offset == 0) {
      found.push_back({path, begin, end, nullptr});
    }
  }
  if (!has_log) throw Error("it is in another pid namespace");

  std::error_code error;
  const std::string program = std::filesystem::read_symlink(folder_ + "exe", error);
  std::stable_partition(found.begin(), found.end(),
                        [&](const Module& module) { return module.path == program; });
  // Opened anew before the old list goes, so that files which have not changed keep their indexes.
  for (Module& module : found) {
    const Module* old = module_at(module.begin);
    if (old != nullptr && old->opened != nullptr) module.file();
  }
  modules_ = std::move(found);
}

bool AddressSpace::read(std::uint64_t address, std::span<char> bytes) {
  while (!bytes.empty()) {
    const std::uint64_t offset = address % block_bytes;
    const auto [known, added] = blocks_.try_emplace(address - offset);
    std::vector<char>& block = known->second;
    if (added) {
      block.resize(block_bytes);
      const ssize_t got = pread(memory_.descriptor(), block.data(), block_bytes,
                                static_cast<off_t>(address - offset));
      if (got != static_cast<ssize_t>(block_bytes)) block.clear();
    }
    if (block.empty()) return false;
    const std::size_t part = std::min<std::uint64_t>(bytes.size(), block_bytes - offset);
    std::memcpy(bytes.data(), block.data() + offset, part);
    bytes = bytes.subspan(part);
    address += part;
  }
  return true;
}

std::optional<std::uint64_t> AddressSpace::number_at(std::uint64_t address, std::uint64_t bytes) {
  std::uint64_t number = 0;
  if (bytes > sizeof number || !read(address, bytes_of(number).first(bytes))) return std::nullopt;
  return number;
}

Module* AddressSpace::module_at(std::uint64_t address) {
  const auto found = std::find_if(modules_.begin(), modules_.end(), [&](const Module& module) {
    return module.begin <= address && address < module.end;
  });
  return found != modules_.end() ? &*found : nullptr;
}

}  // namespace tofrom::names
