// What a directive or a routine's call says in its source file.
#pragma once

#include <absl/container/node_hash_map.h>

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "traces/entry_points.h"

namespace tofrom::names {

struct ListItem {
  /// Without spaces, and for Fortran in lower case.
  std::string text;
  /// For a routine, which of its arguments this is.
  std::optional<std::size_t> argument{};
  /// `&p[i]` is the pointer to attach, and not the start of a section of `p`.
  bool is_attached = false;
};

struct SourceFile {
  std::vector<std::string> lines;
  bool is_fixed_form = false;
};

class SourceFiles {
 public:
  /// Has no lines if it cannot be read, or may have been edited since it was compiled.
  const SourceFile& read(const std::string& path, std::uint64_t built_ns);

 private:
  absl::node_hash_map<std::pair<std::string, std::uint64_t>, SourceFile> files_;
};

bool is_routine(EntryPoint entry);

/// The items of the data clauses, or the routine's addresses. Nothing if the statement at `line`
/// is not one that calls `entry`, as when a macro hides it.
std::optional<std::vector<ListItem>> list_items_at(const SourceFile& file, std::size_t line,
                                                   bool is_fortran, EntryPoint entry);

/// Where the bracket at `open` closes, or `npos`.
std::size_t closing_bracket(std::string_view text, std::size_t open);
/// Splits outside all brackets, and never within `::`.
std::vector<std::string_view> split_outside_brackets(std::string_view text, char separator);
/// The identifier or number that `text` starts with.
std::string_view first_word(std::string_view text);

}  // namespace tofrom::names
