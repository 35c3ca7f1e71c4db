#include "traces/raw/module_file.h"

#include <fcntl.h>
#include <gelf.h>
#include <unistd.h>

#include <algorithm>

#include "traces/raw_log.h"

namespace tofrom::raw {
namespace {

template <class Spans>
Spans sorted(Spans spans) {
  std::sort(spans.begin(), spans.end(),
            [](const auto& a, const auto& b) { return a.begin < b.begin; });
  return spans;
}

template <class Span>
Span* holding(std::vector<Span>& spans, std::uint64_t address) {
  if (spans.empty() || address >= spans.back().end) return nullptr;
  const auto after = std::upper_bound(spans.begin(), spans.end(), address,
                                      [](std::uint64_t a, const Span& b) { return a < b.begin; });
  return after != spans.begin() && address < std::prev(after)->end ? &*std::prev(after) : nullptr;
}

}  // namespace

ModuleFile::ModuleFile(const std::string& path, std::uint64_t recorded_modified_ns) {
  struct stat status{};
  if (stat(path.c_str(), &status) != 0 || !S_ISREG(status.st_mode) ||
      modified_ns(status) != recorded_modified_ns || access(path.c_str(), R_OK) != 0) {
    return;
  }
  elf_version(EV_CURRENT);
  elf_.reset(elf_begin(file_.emplace(path, O_RDONLY).descriptor(), ELF_C_READ, nullptr));
}

// Clang emits no .debug_aranges, which libdw's own lookup by address needs.
std::vector<ModuleFile::Span<Dwarf_Die>> ModuleFile::read_units() {
  std::vector<Span<Dwarf_Die>> units;
  if (elf_ != nullptr) dwarf_.reset(dwarf_begin_elf(elf_.get(), DWARF_C_READ, nullptr));
  Dwarf_CU* unit = nullptr;
  Dwarf_Die die{};
  while (dwarf_get_units(dwarf_.get(), unit, &unit, nullptr, nullptr, &die, nullptr) == 0) {
    Dwarf_Addr base = 0;
    Dwarf_Addr begin = 0;
    Dwarf_Addr end = 0;
    for (std::ptrdiff_t at = 0; (at = dwarf_ranges(&die, at, &base, &begin, &end)) > 0;) {
      if (begin != 0) units.push_back({begin, end, die});  // 0 marks code that was discarded.
    }
  }
  return sorted(std::move(units));
}

std::vector<ModuleFile::Span<const char*>> ModuleFile::read_variables() {
  std::vector<Span<const char*>> variables;
  for (Elf_Scn* section = nullptr; (section = elf_nextscn(elf_.get(), section)) != nullptr;) {
    GElf_Shdr header{};
    if (gelf_getshdr(section, &header) == nullptr || header.sh_type != SHT_SYMTAB) continue;
    Elf_Data* data = elf_getdata(section, nullptr);
    GElf_Sym symbol{};
    for (int i = 0; gelf_getsym(data, i, &symbol) != nullptr; ++i) {
      if (GELF_ST_TYPE(symbol.st_info) != STT_OBJECT || symbol.st_size == 0) continue;
      variables.push_back({symbol.st_value, symbol.st_value + symbol.st_size,
                           elf_strptr(elf_.get(), header.sh_link, symbol.st_name)});
    }
  }
  return sorted(std::move(variables));
}

std::optional<Symbol> ModuleFile::line_at(std::uint64_t address) {
  if (!units_) units_ = read_units();
  Span<Dwarf_Die>* unit = holding(*units_, address);
  Dwarf_Line* row = unit != nullptr ? dwarf_getsrc_die(&unit->value, address) : nullptr;
  const char* file = row != nullptr ? dwarf_linesrc(row, nullptr, nullptr) : nullptr;
  if (file == nullptr) return std::nullopt;
  int line = 0;
  int column = 0;
  dwarf_lineno(row, &line);
  dwarf_linecol(row, &column);
  return Symbol{{}, file, static_cast<std::uint32_t>(line), static_cast<std::uint32_t>(column)};
}

const char* ModuleFile::variable_at(std::uint64_t address) {
  if (!variables_) variables_ = read_variables();
  const Span<const char*>* variable = holding(*variables_, address);
  return variable != nullptr ? variable->value : nullptr;
}

}  // namespace tofrom::raw
