#include "devices/cpu/modules.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <climits>

namespace tofrom::cpu_device {
namespace {

/// Calls `visit` with the kernel's name for the file that is mapped at `address`, if there is one.
template <class Visit>
void with_mapped_path(std::uintptr_t address, Visit visit) {
  std::FILE* maps = std::fopen("/proc/self/maps", "re");
  if (maps == nullptr) return;
  char line[PATH_MAX + 128];
  while (std::fgets(line, sizeof line, maps) != nullptr) {
    char* rest = nullptr;
    const std::uintptr_t begin = std::strtoul(line, &rest, 16);
    if (!Range{begin, std::strtoul(rest + 1, nullptr, 16)}.contains(address)) continue;
    line[std::strcspn(line, "\n")] = '\0';
    if (const char* path = std::strchr(line, '/')) visit(path);
    break;
  }
  std::fclose(maps);
}

}  // namespace

const Elf64_Phdr* Module::segment_holding(std::uintptr_t address, Elf64_Word type) const {
  for (const auto& segment : segments) {
    if (segment.p_type == type && address - base - segment.p_vaddr < segment.p_memsz) {
      return &segment;
    }
  }
  return nullptr;
}

bool Module::is_writable(std::uintptr_t address) const {
  const Elf64_Phdr* segment = segment_holding(address);
  return segment != nullptr && (segment->p_flags & PF_W) != 0 &&
         segment_holding(address, PT_GNU_RELRO) == nullptr;
}

void* Module::pin() const {
  return dlopen(name[0] != '\0' ? name : nullptr, RTLD_LAZY | RTLD_NOLOAD);
}

LoadedModules::LoadedModules() {
  const auto add = [](dl_phdr_info* found, std::size_t /*size*/, void* modules) {
    static_cast<Array<Module>*>(modules)->push_back(
        {found->dlpi_name, found->dlpi_addr, {found->dlpi_phdr, found->dlpi_phnum}});
    return 0;
  };
  dl_iterate_phdr(add, &modules_);
}

const Module* LoadedModules::holding(std::uintptr_t address) const {
  for (const Module& module : modules_) {
    if (module.segment_holding(address) != nullptr) return &module;
  }
  return nullptr;
}

ModuleFile::ModuleFile(const Module& module) {
  if (open(module.name[0] != '\0' ? module.name : "/proc/self/exe", module)) return;
  // The name may be relative to an earlier working directory, or the program started through ld.so.
  for (const auto& segment : module.segments) {
    if (segment.p_type != PT_LOAD) continue;
    with_mapped_path(module.base + segment.p_vaddr, [&](const char* path) { open(path, module); });
    break;
  }
}

bool ModuleFile::open(const char* path, const Module& module) {
  const int file = ::open(path, O_RDONLY | O_CLOEXEC);
  if (file < 0) return false;
  const auto size = static_cast<std::size_t>(std::max<off_t>(lseek(file, 0, SEEK_END), 0));
  void* start = mmap(nullptr, size, PROT_READ, MAP_PRIVATE, file, 0);
  ::close(file);
  if (start == MAP_FAILED) return false;
  bytes_ = {static_cast<std::byte*>(start), size};

  for (const Elf64_Ehdr& header : items_at<Elf64_Ehdr>(0, 1)) {
    const auto segments = items_at<Elf64_Phdr>(header.e_phoff, module.segments.size());
    if (segments.empty() ||
        std::memcmp(segments.data(), module.segments.data(), segments.size_bytes()) != 0) {
      break;
    }
    sections_ = items_at<Elf64_Shdr>(header.e_shoff, header.e_shnum);
    if (header.e_shstrndx < sections_.size()) section_names_ = &sections_[header.e_shstrndx];
    return true;
  }
  close();
  return false;
}

void ModuleFile::close() {
  if (!bytes_.empty()) munmap(bytes_.data(), bytes_.size());
  bytes_ = {};
}

const Elf64_Shdr* ModuleFile::section(std::string_view name) const {
  for (const auto& candidate : sections_) {
    if (string_at(section_names_, candidate.sh_name) == name) return &candidate;
  }
  return nullptr;
}

const char* ModuleFile::string_at(const Elf64_Shdr* table, std::uint64_t offset) const {
  const auto strings = contents<char>(table);
  return offset < strings.size() && strings.back() == '\0' ? &strings[offset] : "";
}

}  // namespace tofrom::cpu_device
