#include "traces/recorder/loader.h"

#include <dlfcn.h>
#include <link.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <climits>
#include <cstdio>
#include <cstring>
#include <span>
#include <string_view>

#include "traces/recorder/guest.h"

namespace tofrom::recorder {
namespace {

using Segments = std::span<const ElfW(Phdr)>;

/// Calls `visit(module, its segments)` until it returns true.
template <class Visit>
bool any_module(Visit visit) {
  const auto each = [](dl_phdr_info* module, std::size_t /*size*/, void* data) -> int {
    return (*static_cast<Visit*>(data))(*module, Segments(module->dlpi_phdr, module->dlpi_phnum));
  };
  return dl_iterate_phdr(each, &visit) != 0;
}

// The library that defines the function stays open, so that it cannot be unloaded under a cached
// pointer. The one searched may be the user's, and must still be able to go.
void* find_in(const char* library, const char* symbol) {
  void* handle = dlopen(library, RTLD_LAZY | RTLD_NOLOAD);
  if (handle == nullptr) return nullptr;
  void* function = dlsym(handle, symbol);
  if (is_recorders_own(function)) function = nullptr;
  if (function != nullptr) dlopen(module_holding(function).path, RTLD_LAZY | RTLD_NOLOAD);
  dlclose(handle);
  return function;
}

// Copies each path out first: dlopen inside dl_iterate_phdr would take the loader's two locks in
// the wrong order.
void* find_in_any_library(const char* symbol) {
  char path[PATH_MAX];
  for (int wanted = 1;; ++wanted) {
    int index = 0;
    const bool exists = any_module([&](const dl_phdr_info& module, Segments /*segments*/) {
      return index++ == wanted && std::snprintf(path, sizeof path, "%s", module.dlpi_name) >= 0;
    });
    if (!exists) return nullptr;
    if (void* function = find_in(path, symbol)) return function;
  }
}

void write_slot(void** slot, void* value, const dl_phdr_info& module, Segments segments) {
  const auto page_bytes = static_cast<std::uint64_t>(sysconf(_SC_PAGESIZE));
  const auto page_of = [&](std::uint64_t address) { return address & ~(page_bytes - 1); };
  const std::uint64_t page = page_of(address_of(slot));
  bool read_only = false;
  for (const auto& segment : segments) {
    const std::uint64_t begin = module.dlpi_addr + segment.p_vaddr;
    read_only |= segment.p_type == PT_GNU_RELRO && page >= page_of(begin) &&
                 page < page_of(begin + segment.p_memsz);
  }
  auto* start = reinterpret_cast<void*>(page);
  if (read_only && mprotect(start, page_bytes, PROT_READ | PROT_WRITE) != 0) return;
  *slot = value;
  if (read_only) mprotect(start, page_bytes, PROT_READ);
}

struct DynamicSection {
  DynamicSection(const dl_phdr_info& module, Segments segments) : load_bias(module.dlpi_addr) {
    for (const auto& segment : segments) {
      if (segment.p_type != PT_DYNAMIC) continue;
      const auto* entry = reinterpret_cast<const ElfW(Dyn)*>(load_bias + segment.p_vaddr);
      for (; entry->d_tag != DT_NULL; ++entry) {
        if (entry->d_tag < DT_NUM) tags[entry->d_tag] = entry->d_un.d_val;
      }
    }
  }

  // Some loaders relocate these addresses in place, and some do not.
  template <class Row>
  const Row* table(int tag) const {
    return reinterpret_cast<const Row*>(tags[tag] < load_bias ? tags[tag] + load_bias : tags[tag]);
  }

  std::uint64_t load_bias;
  std::uint64_t tags[DT_NUM] = {};
};

// Every 64-bit ELF target that runs offload code uses RELA relocations.
void redirect_in(const dl_phdr_info& module, Segments segments, const char* symbol, void* value) {
  const DynamicSection dynamic(module, segments);
  const auto* symbols = dynamic.table<ElfW(Sym)>(DT_SYMTAB);
  const auto* names = dynamic.table<char>(DT_STRTAB);
  const auto redirect = [&](int table_tag, int bytes_tag) {
    const std::span relocations(dynamic.table<ElfW(Rela)>(table_tag),
                                dynamic.tags[bytes_tag] / sizeof(ElfW(Rela)));
    for (const auto& relocation : relocations) {
      if (std::strcmp(names + symbols[ELF64_R_SYM(relocation.r_info)].st_name, symbol) != 0) {
        continue;
      }
      write_slot(reinterpret_cast<void**>(module.dlpi_addr + relocation.r_offset), value, module,
                 segments);
    }
  };
  redirect(DT_JMPREL, DT_PLTRELSZ);
  redirect(DT_RELA, DT_RELASZ);
}

}  // namespace

void* find_real(const char* symbol) {
  const KeepErrno keep;
  void* function = dlsym(RTLD_NEXT, symbol);
  if (function != nullptr) return function;
  function = find_in_any_library(symbol);
  dlerror();  // The failed lookups are not the program's.
  return function;
}

void* find_beside(const void* function, const char* symbol) {
  const KeepErrno keep;
  const Module module = module_holding(function);
  const bool is_library = module.path != nullptr && module.path[0] != '\0';
  void* found = is_library ? find_in(module.path, symbol) : nullptr;
  if (found == nullptr) dlerror();
  return found;
}

Module module_holding(const void* address) {
  Module found;
  any_module([&](const dl_phdr_info& module, Segments segments) {
    for (const auto& segment : segments) {
      if (segment.p_type == PT_LOAD &&
          address_of(address) - (module.dlpi_addr + segment.p_vaddr) < segment.p_memsz) {
        found = {module.dlpi_name, module.dlpi_addr};
        return true;
      }
    }
    return false;
  });
  return found;
}

const char* own_name_of(const void* address) {
  const char* path = module_holding(address).path;
  std::uint64_t name = 0;
  any_module([&](const dl_phdr_info& module, Segments segments) {
    if (module.dlpi_name != path) return false;
    const DynamicSection dynamic(module, segments);
    const std::uint64_t offset = dynamic.tags[DT_SONAME];
    if (offset != 0) name = address_of(dynamic.table<char>(DT_STRTAB)) + offset;
    return true;
  });
  return reinterpret_cast<const char*>(name);
}

std::pair<std::uint64_t, std::uint64_t> variables_beside(const void* address) {
  const char* path = module_holding(address).path;
  std::pair<std::uint64_t, std::uint64_t> found{UINT64_MAX, 0};
  any_module([&](const dl_phdr_info& module, Segments segments) {
    for (const auto& segment : segments) {
      if (module.dlpi_name != path || segment.p_type != PT_LOAD || (segment.p_flags & PF_W) == 0)
        continue;
      const std::uint64_t begin = module.dlpi_addr + segment.p_vaddr;
      found = {std::min(found.first, begin), std::max(found.second, begin + segment.p_memsz)};
    }
    return module.dlpi_name == path;
  });
  return found;
}

bool is_recorders_own(const void* function) {
  const Module own = module_holding(reinterpret_cast<const void*>(&is_recorders_own));
  return module_holding(function).path == own.path;
}

void redirect_import(const char* library, const char* symbol, void* replacement) {
  const KeepErrno keep;
  any_module([&](const dl_phdr_info& module, Segments segments) {
    const char* slash = std::strrchr(module.dlpi_name, '/');
    const char* file = slash != nullptr ? slash + 1 : module.dlpi_name;
    if (std::strncmp(file, library, std::strlen(library)) == 0 &&
        !std::string_view(file + std::strlen(library)).starts_with("-plugin-")) {
      redirect_in(module, segments, symbol, replacement);
    }
    return false;
  });
}

}  // namespace tofrom::recorder
