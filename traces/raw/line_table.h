#pragma once

#include <elfutils/libdw.h>

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "traces/file.h"
#include "traces/symbols.h"

namespace tofrom::raw {

/// The source lines of one program or library.
class LineTable {
 public:
  /// Stays empty if the file is gone, has no debug information, or has changed since
  /// it was recorded, as its lines would then be wrong.
  LineTable(const std::string& path, std::uint64_t recorded_modified_ns);

  /// The file, line and column of the code at `address`, as linked.
  std::optional<Symbol> find(std::uint64_t address);

 private:
  struct UnitRange {
    std::uint64_t begin;
    std::uint64_t end;
    Dwarf_Die unit;
  };

  std::optional<File> file_;
  std::unique_ptr<Dwarf, int (*)(Dwarf*)> dwarf_{nullptr, &dwarf_end};
  std::vector<UnitRange> ranges_;
};

}  // namespace tofrom::raw
