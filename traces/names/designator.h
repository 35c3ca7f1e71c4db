// The syntax of a list item: `s.rows[i][0:n]`, `t%field(:, 2)`, `(char*)&a[k] + 4`.
#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace tofrom::names {

struct Step {
  enum class Kind { member, subscripts };

  Kind kind;
  /// The member; or each subscript, which for a section is its lower bound and may be empty.
  std::vector<std::string_view> words;
  bool is_section = false;
  /// As the source spells it.
  std::string_view text{};
};

/// Its views are into the text that it was parsed from.
struct Designator {
  /// With its namespaces.
  std::string_view spelling;
  std::string_view root;
  std::vector<Step> steps;
  bool takes_address = false;
  /// Something is added to it.
  bool has_offset = false;
};

/// `text` has no spaces. Nothing if it is any other kind of expression.
std::optional<Designator> parse_designator(std::string_view text, bool is_fortran);

}  // namespace tofrom::names
