#pragma once

#include <absl/container/node_hash_map.h>
#include <sys/types.h>

#include <cstdint>
#include <filesystem>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "traces/file.h"
#include "traces/raw/module_file.h"

namespace tofrom::names {

/// A program or library in a process.
struct Module {
  std::string path;
  std::uint64_t begin = 0;
  std::uint64_t end = 0;
  /// Null until it is needed.
  std::shared_ptr<raw::ModuleFile> opened;

  raw::ModuleFile& file();
  std::uint64_t load_bias() { return begin - file().first_address(); }
};

/// The memory and modules of a process that is waiting for names. It is only ever read.
class AddressSpace {
 public:
  /// Throws unless the process may be read and has `log` mapped: in another pid namespace, its
  /// number belongs to someone else here.
  AddressSpace(pid_t pid, const std::filesystem::path& log);

  /// For each request, since the process has run in between.
  void forget_memory() { blocks_.clear(); }
  void find_modules();

  bool read(std::uint64_t address, std::span<char> bytes);
  /// An unsigned number of up to 8 bytes.
  std::optional<std::uint64_t> number_at(std::uint64_t address, std::uint64_t bytes = 8);

  /// The program comes first.
  std::vector<Module>& modules() { return modules_; }
  Module* module_at(std::uint64_t address);

 private:
  std::string folder_;
  std::string log_name_;
  File memory_;
  /// Empty where there is no memory.
  absl::node_hash_map<std::uint64_t, std::vector<char>> blocks_;
  std::vector<Module> modules_;
};

}  // namespace tofrom::names
