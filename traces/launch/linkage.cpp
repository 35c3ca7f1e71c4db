#include "traces/launch/linkage.h"

#include <fcntl.h>
#include <gelf.h>
#include <unistd.h>

#include <memory>

#include "traces/file.h"

namespace tofrom {

std::optional<Linkage> linkage_of(const std::filesystem::path& path) {
  if (access(path.c_str(), R_OK) != 0 || !std::filesystem::is_regular_file(path)) {
    return std::nullopt;
  }
  const File file(path, O_RDONLY);
  elf_version(EV_CURRENT);
  const std::unique_ptr<Elf, int (*)(Elf*)> elf(elf_begin(file.descriptor(), ELF_C_READ, nullptr),
                                                &elf_end);
  if (elf_kind(elf.get()) != ELF_K_ELF) return std::nullopt;
  Linkage linkage;
  for (Elf_Scn* section = nullptr; (section = elf_nextscn(elf.get(), section)) != nullptr;) {
    GElf_Shdr header{};
    if (gelf_getshdr(section, &header) == nullptr) continue;
    const auto text_at = [&](std::size_t offset) {
      const char* text = elf_strptr(elf.get(), header.sh_link, offset);
      return text != nullptr ? text : "";
    };
    if (header.sh_type == SHT_DYNAMIC) {
      Elf_Data* data = elf_getdata(section, nullptr);
      GElf_Dyn entry{};
      for (int i = 0; gelf_getdyn(data, i, &entry) != nullptr; ++i) {
        if (entry.d_tag == DT_NEEDED) linkage.needed.emplace_back(text_at(entry.d_un.d_val));
        if (entry.d_tag == DT_SONAME) linkage.soname = text_at(entry.d_un.d_val);
      }
    } else if (header.sh_type == SHT_DYNSYM) {
      Elf_Data* data = elf_getdata(section, nullptr);
      GElf_Sym symbol{};
      for (int i = 0; gelf_getsym(data, i, &symbol) != nullptr; ++i) {
        if (symbol.st_shndx != SHN_UNDEF) linkage.exported.emplace(text_at(symbol.st_name));
      }
    }
  }
  return linkage;
}

}  // namespace tofrom
