#pragma once

#include <elfutils/libdw.h>
#include <libelf.h>

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "traces/file.h"
#include "traces/symbols.h"

namespace tofrom::raw {

/// What a program or library file says about its addresses, as linked. Reads each table on first
/// use.
class ModuleFile {
 public:
  /// Knows nothing if the file is gone, or has changed since it was recorded: it would be wrong.
  ModuleFile(const std::string& path, std::uint64_t recorded_modified_ns);

  /// The source file, line and column of code.
  std::optional<Symbol> line_at(std::uint64_t address);
  /// The linker's name for the static variable that holds `address`, or null.
  const char* variable_at(std::uint64_t address);

 private:
  template <class Value>
  struct Span {
    std::uint64_t begin;
    std::uint64_t end;
    Value value;
  };

  std::vector<Span<Dwarf_Die>> read_units();
  std::vector<Span<const char*>> read_variables();

  std::optional<File> file_;
  std::unique_ptr<Elf, int (*)(Elf*)> elf_{nullptr, &elf_end};
  std::unique_ptr<Dwarf, int (*)(Dwarf*)> dwarf_{nullptr, &dwarf_end};
  std::optional<std::vector<Span<Dwarf_Die>>> units_;
  std::optional<std::vector<Span<const char*>>> variables_;
};

}  // namespace tofrom::raw
