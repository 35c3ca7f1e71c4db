// What the name of a list item says about it. The calls alone do not tell `p[0:n]` from `s.p[0:n]`.
#pragma once

#include <absl/container/flat_hash_map.h>

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "traces/symbols.h"

namespace tofrom::lowering {

/// Equal parts of names have equal numbers. An item with no name has 0 throughout.
struct Spelling {
  /// `t` of `t.s->p[0:n]`.
  std::uint32_t root = 0;
  /// The structure in one piece of memory that the last member is in: `t.s`.
  std::uint32_t holder = 0;
  /// All but the last subscripts: `t.s->p`.
  std::uint32_t path = 0;
  /// Up to the first member after `holder`: `t.s->n` of `t.s->n.x`.
  std::uint32_t outer = 0;
  /// How many pointers lie between `root` and `holder`.
  std::uint16_t depth = 0;
  bool has_member = false;
  bool ends_in_subscripts = false;
  bool is_section = false;
  /// A section whose length is not written as 1.
  bool is_open_section = false;
  /// `s.p[0:n]` and `s.p->x`, but not `s.n.p[0:n]`.
  bool starts_with_own_member = false;
  /// `rows[i][0:n]`.
  bool subscripts_element = false;
  /// `list[i].x`.
  bool is_in_element = false;
  /// The same, where the subscript is no number.
  bool has_variable_index = false;
  /// `sp->x`, but not `this->x`.
  bool is_behind_pointer = false;
  bool is_this = false;
  bool starts_at_zero = false;
  bool has_stride = false;
  /// The recorder's label for an item that it could not name.
  bool is_label = false;

  bool is_nested() const { return has_member && outer != path; }
};

class Spellings {
 public:
  explicit Spellings(const Symbols& symbols) : symbols_(symbols) {}

  const Spelling& operator[](NameId name) {
    const Reading& reading = read(static_cast<std::uint32_t>(name));
    return reading.spelling;
  }
  bool is_fortran(SiteId site) { return read(static_cast<std::uint32_t>(site)).is_fortran; }
  /// Rises with a variable's place among the declarations, or in Fortran in the alphabet.
  std::int64_t seniority(NameId name, bool in_fortran) const;
  bool has_line(SiteId site) const { return symbols_[site].line != 0; }
  /// All numbers so far are below this.
  std::size_t size() const { return numbers_.size() + 1; }

 private:
  struct Reading {
    Spelling spelling;
    bool is_fortran = false;
  };

  const Reading& read(std::uint32_t symbol) {
    if (symbol >= readings_.size()) [[unlikely]]
      read_new_symbols();
    return readings_[symbol < readings_.size() ? symbol : 0];
  }
  void read_new_symbols();
  Spelling spell(std::string text);
  std::uint32_t number_of(std::string_view part);

  const Symbols& symbols_;
  std::vector<Reading> readings_;
  absl::flat_hash_map<std::string, std::uint32_t> numbers_;
};

}  // namespace tofrom::lowering
