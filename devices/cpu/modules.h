// The executable and the libraries of this process, in memory and on disk.
#pragma once

#include <link.h>

#include <span>
#include <string_view>

#include "devices/cpu/guest.h"

namespace tofrom::cpu_device {

struct Module {
  /// Empty for the executable.
  const char* name = "";
  std::uintptr_t base = 0;
  std::span<const Elf64_Phdr> segments;

  const Elf64_Phdr* segment_holding(std::uintptr_t address, Elf64_Word type = PT_LOAD) const;
  bool is_writable(std::uintptr_t address) const;
  /// Keeps the module loaded for good, and returns a handle for dlsym, or null.
  void* pin() const;
};

/// A snapshot, since dlopen inside dl_iterate_phdr takes the loader's locks in the wrong order.
class LoadedModules {
 public:
  LoadedModules();
  LoadedModules(const LoadedModules&) = delete;
  ~LoadedModules() { modules_.release(); }

  const Module* begin() const { return modules_.begin(); }
  const Module* end() const { return modules_.end(); }
  const Module* holding(std::uintptr_t address) const;

 private:
  Array<Module> modules_;
};

/// The file that a module was loaded from. It is empty if that is unreadable or has been replaced.
class ModuleFile {
 public:
  explicit ModuleFile(const Module& module);
  ModuleFile(const ModuleFile&) = delete;
  ~ModuleFile() { close(); }

  /// Empty unless all of them lie in the file.
  template <class T>
  std::span<const T> items_at(std::uint64_t offset, std::uint64_t count) const {
    if (offset > bytes_.size() || count > (bytes_.size() - offset) / sizeof(T)) return {};
    return {reinterpret_cast<const T*>(bytes_.data() + offset), count};
  }
  template <class T>
  std::span<const T> contents(const Elf64_Shdr* section) const {
    if (section == nullptr) return {};
    return items_at<T>(section->sh_offset, section->sh_size / sizeof(T));
  }

  std::span<const Elf64_Shdr> sections() const { return sections_; }
  const Elf64_Shdr* section(std::string_view name) const;
  const char* string_at(const Elf64_Shdr* table, std::uint64_t offset) const;

 private:
  bool open(const char* path, const Module& module);
  void close();

  std::span<std::byte> bytes_;
  std::span<const Elf64_Shdr> sections_;
  const Elf64_Shdr* section_names_ = nullptr;
};

}  // namespace tofrom::cpu_device
