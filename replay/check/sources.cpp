#include "replay/check/sources.h"

#include <absl/strings/ascii.h>
#include <absl/strings/str_replace.h>

#include <algorithm>
#include <filesystem>

#include "replay/diff/variable_name.h"
#include "replay/wording.h"
#include "traces/words.h"

namespace tofrom::check {
namespace {

bool offloads(const std::string& line) {
  const std::string text = absl::AsciiStrToLower(line);
  return std::ranges::any_of(
      std::array{"pragma omp", "pragma acc", "(\"omp", "(\"acc", "$omp", "$acc", "omp_target_",
                 "openacc"},
      [&](const char* sign) { return text.find(sign) != std::string::npos; });
}

}  // namespace

const names::SourceFile* Sources::file_of(const Symbol& site) {
  constexpr std::uint64_t ns_in_us = 1000;
  if (site.offset != 0 || site.line == 0) return nullptr;
  const auto [known, is_new] = known_.try_emplace(site.file);
  if (is_new) {
    // Clang gives a path as it was typed, and a program often stays where it was built.
    namespace fs = std::filesystem;
    std::error_code absent;
    const fs::path named = fs::exists(site.file, absent)
                               ? fs::path(site.file)
                               : fs::path(program_).parent_path() / site.file;
    // A link, or a name with a zero byte in it, could lead to any file.
    const std::string path = fs::canonical(named.c_str(), absent);
    if (!is_fortran_file(path) && !is_c_family(path)) return nullptr;
    const names::SourceFile& file =
        files_.read(path, started_us_ != 0 ? started_us_ * ns_in_us : UINT64_MAX);
    if (std::ranges::any_of(file.lines, offloads)) known->second = &file;
  }
  const names::SourceFile* file = known->second;
  return file != nullptr && site.line <= file->lines.size() ? file : nullptr;
}

std::string Sources::excerpt(const Symbol& site) {
  constexpr std::size_t most_lines = 6;
  constexpr std::size_t most_columns = 200;
  const names::SourceFile* file = file_of(site);
  if (file == nullptr) return {};
  const auto text_of = [&](std::size_t index) {
    const std::string& line = file->lines[index];
    return std::string_view(line).substr(0, line.find_last_not_of(" \t\r") + 1);
  };
  const auto goes_on = [&](std::size_t index) {
    return index + 1 < file->lines.size() &&
           text_of(index).ends_with(is_fortran_file(site.file) ? '&' : '\\');
  };
  // GCC gives the last line of a Fortran directive.
  std::size_t first = site.line - 1;
  while (first != 0 && site.line - first < most_lines && goes_on(first - 1)) --first;
  std::string out;
  for (std::size_t index = first; index < first + most_lines; ++index) {
    const std::string_view text = text_of(index);
    out += fmt::format(
        "{:>5} | {}{}\n", index + 1,
        printable(absl::StrReplaceAll(to_absl(text.substr(0, most_columns)), {{"\t", "  "}})),
        text.size() > most_columns ? "..." : "");
    if (!goes_on(index)) break;
  }
  return out;
}

std::optional<std::string> Sources::spelling(const Symbol& site, EntryPoint entry,
                                             std::string_view variable) {
  const names::SourceFile* file = file_of(site);
  if (file == nullptr || names::is_routine(entry)) return std::nullopt;
  const auto items = names::list_items_at(*file, site.line, is_fortran_file(site.file), entry);
  if (!items) return std::nullopt;
  const auto key = [&](std::string_view text) {
    return diff::variable_key(diff::plain_name(text), site.file);
  };
  for (const names::ListItem& item : *items) {
    if (key(item.text) == key(variable)) return item.text;
  }
  return "";
}

std::optional<Declarator> Sources::declarator(const Symbol& declared, std::string_view variable) {
  const names::SourceFile* file = file_of(declared);
  if (file == nullptr || declared.column == 0) return std::nullopt;
  const std::string_view line = file->lines[declared.line - 1];
  const std::size_t start = std::min<std::size_t>(declared.column - 1, line.size());
  if (names::first_word(line.substr(start)) != variable) return std::nullopt;
  const std::string before = absl::StrReplaceAll(
      to_absl(line.substr(0, start)),
      {{"const", ""}, {"__restrict__", ""}, {"__restrict", ""}, {"restrict", ""}, {" ", ""}});
  const std::size_t type_end = before.find_last_not_of("*&") + 1;
  return Declarator{static_cast<int>(std::ranges::count(before.substr(type_end), '*')),
                    line.substr(start + variable.size()).starts_with('[')};
}

}  // namespace tofrom::check
