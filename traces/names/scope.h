#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "traces/names/object.h"
#include "traces/names/unit.h"
#include "traces/symbols.h"

namespace tofrom::names {

struct Variable {
  std::string_view name;
  Dwarf_Die declaration;
  Object object;
};

/// The variables that the source can name at a call.
class Scope {
 public:
  /// Nothing without debug information.
  static std::optional<Scope> at(Module& module, Frame frame);

  /// The compiler may describe a variable more than once, and none or some may be available.
  std::vector<Variable> find(std::string_view name) const;
  /// From the innermost, up to a limit.
  std::vector<Variable> all() const;

  const Inspector& inspector() const { return inspector_; }
  const Unit& unit() const { return *unit_; }
  const Symbol& line() const { return line_; }

 private:
  struct Level {
    const Declarations* declarations;
    Module* module;
    /// It belongs to the function that made the call.
    bool is_local;
  };

  Scope(const Frame& frame, const Unit& unit, bool is_nested)
      : frame_(frame), unit_(&unit), inspector_(frame, unit.is_fortran(), is_nested) {}

  void add_level(Dwarf_Die scope, Module& module, bool is_local);
  void add_used_modules(const Level& user);
  void add_matches(const Level& level, std::string_view name, std::vector<Variable>& found) const;
  void add_member_of_this(std::string_view name, std::vector<Variable>& found) const;
  bool is_declared_later(Dwarf_Die die) const;
  std::optional<Location> locate(Dwarf_Die die, const Level& level) const;
  std::optional<Location> locate_symbol(std::string_view name, Module& user) const;
  std::optional<Location> locate_in_common(Dwarf_Die die, Dwarf_Die block, Module& user) const;

  Frame frame_;
  const Unit* unit_;
  Inspector inspector_;
  Symbol line_;
  /// From the innermost.
  std::vector<Level> levels_;
};

/// `text`, with the place where `die` is declared.
Symbol declared_at(std::string text, Dwarf_Die die);

}  // namespace tofrom::names
