#pragma once

#include <cstddef>
#include <filesystem>
#include <string>
#include <vector>

#include "replay/check/check.h"

namespace tofrom::check {

/// A file of lines `ID [FILE[:LINE] [VARIABLE]]`, each with the shell's wildcards.
class Suppressions {
 public:
  /// Throws Error, with the line, for one that could match nothing.
  explicit Suppressions(const std::filesystem::path& path);

  /// Takes out the findings that match, and notes the lines that match none.
  void apply(Checked& checked) const;

 private:
  struct Rule {
    std::size_t own_line = 0;
    std::string id;
    std::string file = "*";
    std::uint32_t line = 0;
    std::string variable = "*";

    bool matches(const Finding& finding) const;
  };

  static Rule parse(std::string_view text);

  std::string path_;
  std::vector<Rule> rules_;
};

}  // namespace tofrom::check
