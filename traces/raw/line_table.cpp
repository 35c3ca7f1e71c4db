#include "traces/raw/line_table.h"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>

#include "traces/raw_log.h"

namespace tofrom::raw {

// Clang emits no .debug_aranges, which libdw's own lookup by address needs.
LineTable::LineTable(const std::string& path, std::uint64_t recorded_modified_ns) {
  struct stat status{};
  if (stat(path.c_str(), &status) != 0 || !S_ISREG(status.st_mode) ||
      modified_ns(status) != recorded_modified_ns || access(path.c_str(), R_OK) != 0) {
    return;
  }
  dwarf_.reset(dwarf_begin(file_.emplace(path, O_RDONLY).descriptor(), DWARF_C_READ));
  if (dwarf_ == nullptr) return;
  Dwarf_CU* unit = nullptr;
  Dwarf_Die die{};
  while (dwarf_get_units(dwarf_.get(), unit, &unit, nullptr, nullptr, &die, nullptr) == 0) {
    Dwarf_Addr base = 0;
    Dwarf_Addr begin = 0;
    Dwarf_Addr end = 0;
    for (std::ptrdiff_t at = 0; (at = dwarf_ranges(&die, at, &base, &begin, &end)) > 0;) {
      if (begin != 0) ranges_.push_back({begin, end, die});  // 0 marks code that was discarded.
    }
  }
  std::sort(ranges_.begin(), ranges_.end(),
            [](const UnitRange& a, const UnitRange& b) { return a.begin < b.begin; });
}

std::optional<Symbol> LineTable::find(std::uint64_t address) {
  auto range = std::upper_bound(ranges_.begin(), ranges_.end(), address,
                                [](std::uint64_t a, const UnitRange& b) { return a < b.begin; });
  if (range == ranges_.begin() || address >= (--range)->end) return std::nullopt;
  Dwarf_Line* row = dwarf_getsrc_die(&range->unit, address);
  const char* file = row != nullptr ? dwarf_linesrc(row, nullptr, nullptr) : nullptr;
  if (file == nullptr) return std::nullopt;
  int line = 0;
  int column = 0;
  dwarf_lineno(row, &line);
  dwarf_linecol(row, &column);
  return Symbol{{}, file, static_cast<std::uint32_t>(line), static_cast<std::uint32_t>(column)};
}

}  // namespace tofrom::raw
