#include "devices/cpu/initial_value.h"

#include <dlfcn.h>

namespace tofrom::cpu_device {
namespace {

struct RelocationTypes {
  std::uint64_t relative, absolute, copy;
};
#if defined(__x86_64__)
constexpr RelocationTypes relocation_types{R_X86_64_RELATIVE, R_X86_64_64, R_X86_64_COPY};
#elif defined(__aarch64__)
constexpr RelocationTypes relocation_types{R_AARCH64_RELATIVE, R_AARCH64_ABS64, R_AARCH64_COPY};
#elif defined(__powerpc64__)
constexpr RelocationTypes relocation_types{R_PPC64_RELATIVE, R_PPC64_ADDR64, R_PPC64_COPY};
#else
// No type matches, so each relocated word is taken from the host's copy.
constexpr RelocationTypes relocation_types{~0UL, ~0UL, ~0UL};
#endif

// SHT_RELR, which glibc's headers lack before 2.36.
constexpr Elf64_Word packed_relocations = 19;
constexpr std::size_t word_bytes = sizeof(std::uintptr_t);

class InitialValue {
 public:
  InitialValue(const LoadedModules& modules, const Module& module, Range variable, std::byte* value)
      : modules_(modules), module_(module), file_(module), variable_(variable), value_(value) {}

  void read() {
    const Elf64_Phdr& segment = *module_.segment_holding(variable_.begin);
    const std::uintptr_t start = module_.base + segment.p_vaddr;
    const Range stored = variable_.shared_with({start, start + segment.p_filesz});
    std::ranges::copy(
        file_.items_at<std::byte>(segment.p_offset + (stored.begin - start), stored.bytes()),
        value_);

    for (const auto& section : file_.sections()) {
      if ((section.sh_flags & SHF_ALLOC) == 0) continue;
      if (section.sh_type == packed_relocations) apply_packed(section);
      if (section.sh_type != SHT_RELA) continue;
      for (const auto& relocation : file_.contents<Elf64_Rela>(&section)) apply(relocation);
    }
  }

 private:
  void apply(const Elf64_Rela& relocation) {
    const std::uintptr_t place = module_.base + relocation.r_offset;
    if (!variable_.contains(place)) return;
    const std::uint64_t type = ELF64_R_TYPE(relocation.r_info);
    const auto addend = static_cast<std::uintptr_t>(relocation.r_addend);
    if (type == relocation_types.relative) {
      store(place, module_.base + addend);
    } else if (type == relocation_types.absolute) {
      store(place, resolve(symbol_of(relocation)) + addend);
    } else if (type == relocation_types.copy) {
      copy_from_library(symbol_of(relocation), place);
    } else if (holds_word(place)) {
      std::memcpy(in_value(place), pointer_to(place), word_bytes);
    }
  }

  // An even entry is an address, and an odd one a bitmap of the 63 words that come next.
  void apply_packed(const Elf64_Shdr& section) {
    std::uintptr_t next = 0;
    for (const std::uint64_t entry : file_.contents<std::uint64_t>(&section)) {
      if (entry % 2 == 0) {
        add_base(module_.base + entry);
        next = module_.base + entry + word_bytes;
        continue;
      }
      for (unsigned bit = 1; bit < 64; ++bit, next += word_bytes) {
        if ((entry >> bit & 1) != 0) add_base(next);
      }
    }
  }

  // An executable that names a library's variable holds its storage, but not its initial value.
  void copy_from_library(const char* name, std::uintptr_t place) {
    for (const Module& library : modules_) {
      if (&library == &module_) continue;
      const ModuleFile file(library);
      const Elf64_Shdr* names = file.section(".dynstr");
      for (const auto& symbol : file.contents<Elf64_Sym>(file.section(".dynsym"))) {
        if (symbol.st_shndx == SHN_UNDEF ||
            std::strcmp(file.string_at(names, symbol.st_name), name) != 0) {
          continue;
        }
        const std::uintptr_t original = library.base + symbol.st_value;
        const std::size_t bytes = std::min(symbol.st_size, variable_.end - place);
        read_initial_value(modules_, {original, original + bytes}, in_value(place));
        return;
      }
    }
  }

  const char* symbol_of(const Elf64_Rela& relocation) const {
    const auto symbols = file_.contents<Elf64_Sym>(file_.section(".dynsym"));
    const std::uint64_t index = ELF64_R_SYM(relocation.r_info);
    if (index >= symbols.size()) return "";
    return file_.string_at(file_.section(".dynstr"), symbols[index].st_name);
  }

  // The loader's order: the global scope, then the module and what it needs.
  std::uintptr_t resolve(const char* symbol) const {
    void* found = dlsym(RTLD_DEFAULT, symbol);
    if (void* handle = found == nullptr ? module_.pin() : nullptr) {
      found = dlsym(handle, symbol);
      dlclose(handle);
    }
    return address_of(found);
  }

  void add_base(std::uintptr_t place) {
    if (!holds_word(place)) return;
    std::uintptr_t word = 0;
    std::memcpy(&word, in_value(place), word_bytes);
    store(place, module_.base + word);
  }
  void store(std::uintptr_t place, std::uintptr_t word) {
    if (holds_word(place)) std::memcpy(in_value(place), &word, word_bytes);
  }
  bool holds_word(std::uintptr_t place) const {
    return variable_.contains(place) && variable_.end - place >= word_bytes;
  }
  std::byte* in_value(std::uintptr_t place) const { return value_ + (place - variable_.begin); }

  const LoadedModules& modules_;
  const Module& module_;
  const ModuleFile file_;
  const Range variable_;
  std::byte* const value_;
};

}  // namespace

void read_initial_value(const LoadedModules& modules, Range variable, std::byte* value) {
  if (const Module* module = modules.holding(variable.begin)) {
    InitialValue(modules, *module, variable, value).read();
  }
}

}  // namespace tofrom::cpu_device
