#include "traces/names/source_text.h"

#include <absl/strings/ascii.h>
#include <sys/stat.h>

#include <algorithm>
#include <filesystem>
#include <fstream>

#include "traces/raw_log.h"
#include "traces/words.h"

namespace tofrom::names {
namespace {

using std::string_view;

// clang-format off
constexpr string_view data_clauses[] = {
    "map", "to", "from", "use_device_ptr", "use_device_addr", "has_device_addr", "is_device_ptr",
    "firstprivate", "lastprivate", "reduction", "in_reduction",
    "copy", "copyin", "copyout", "create", "present", "no_create", "delete", "deviceptr", "attach",
    "detach", "self", "host", "use_device", "device_resident", "link",
    "pcopy", "pcopyin", "pcopyout", "pcreate",
    "present_or_copy", "present_or_copyin", "present_or_copyout", "present_or_create"};
// clang-format on

string_view trimmed(string_view text) {
  text.remove_prefix(std::min(text.find_first_not_of(" \t\r"), text.size()));
  return text.substr(0, text.find_last_not_of(" \t\r") + 1);
}

std::string without_spaces(string_view text) {
  std::string result(text);
  std::erase_if(result, [](char c) { return absl::ascii_isspace(static_cast<unsigned char>(c)); });
  return result;
}

/// A line of Fortran, as a part of a directive or as a part of a statement.
struct FortranLine {
  std::string text;
  bool continues_previous = false;
  bool is_continued = false;
};

std::optional<FortranLine> fortran_line(const SourceFile& file, std::size_t index,
                                        bool of_directive) {
  const std::string whole = absl::AsciiStrToLower(file.lines[index]);
  string_view text = trimmed(whole);
  if (text.empty() || text.front() == '#') return std::nullopt;
  const bool is_comment =
      text.front() == '!' || (file.is_fixed_form && (whole.front() == 'c' || whole.front() == '*'));
  const bool has_sentinel =
      is_comment && (text.substr(1).starts_with("$omp") || text.substr(1).starts_with("$acc"));
  if (of_directive ? !has_sentinel : is_comment) return std::nullopt;
  constexpr std::size_t sentinel_length = 5;
  FortranLine line;
  line.continues_previous = file.is_fixed_form && whole.size() > sentinel_length &&
                            whole.find('\t') > sentinel_length && whole[sentinel_length] != ' ' &&
                            whole[sentinel_length] != '0';
  if (line.continues_previous) {
    text = string_view(whole).substr(sentinel_length + 1);
  } else if (of_directive) {
    text.remove_prefix(sentinel_length);
  }
  text = text.substr(0, text.find('!'));
  if (trimmed(text).starts_with('&')) text.remove_prefix(text.find('&') + 1);
  line.is_continued = trimmed(text).ends_with('&');
  line.text = text.substr(0, line.is_continued ? text.rfind('&') : std::string_view::npos);
  return line;
}

// The line table may give any line of a statement.
std::string fortran_text_at(const SourceFile& file, std::size_t index, bool of_directive) {
  const std::optional<FortranLine> middle = fortran_line(file, index, of_directive);
  if (!middle) return {};
  constexpr std::size_t gap_limit = 40;
  std::string text = middle->text;
  for (const bool forwards : {false, true}) {
    FortranLine last = *middle;
    for (std::size_t at = index, gap = 0; gap < gap_limit; ++gap) {
      at = forwards ? at + 1 : at - 1;
      if (at >= file.lines.size()) break;
      const std::optional<FortranLine> next = fortran_line(file, at, of_directive);
      if (!next) continue;
      if (!(forwards ? last : *next).is_continued && !(forwards ? *next : last).continues_previous)
        break;
      text.insert(forwards ? text.size() : 0, next->text);
      last = *next;
      gap = 0;
    }
  }
  return text;
}

std::string without_comments(std::string text) {
  for (std::size_t at = 0; (at = text.find('/', at)) != std::string_view::npos; ++at) {
    const bool is_block = text.compare(at, 2, "/*") == 0;
    if (!is_block && text.compare(at, 2, "//") != 0) continue;
    const std::size_t end = is_block ? text.find("*/", at + 2) : text.find('\n', at);
    text[at] = ' ';
    text.erase(at + 1, end == std::string_view::npos ? std::string_view::npos
                                                     : end - at - 1 + (is_block ? 2 : 0));
  }
  return text;
}

std::string c_directive_at(const SourceFile& file, std::size_t index) {
  const auto is_continued = [&](std::size_t at) { return trimmed(file.lines[at]).ends_with('\\'); };
  while (index > 0 && is_continued(index - 1)) --index;
  std::string text;
  for (; index + 1 < file.lines.size() && is_continued(index); ++index) {
    text += file.lines[index].substr(0, file.lines[index].rfind('\\'));
  }
  text = without_comments(text + file.lines[index]);
  const std::string dense = without_spaces(text);
  for (const char* api : {"omp", "acc"}) {
    if (dense.starts_with(std::string("#pragma") + api) ||
        (dense.starts_with(std::string("_Pragma(\"") + api) && dense.rfind("_Pragma") == 0)) {
      return text.substr(text.find(api) + 3);
    }
  }
  return {};
}

// A call's line is the one on which it starts.
std::string c_statement_at(const SourceFile& file, std::size_t index) {
  constexpr std::size_t line_limit = 20;
  std::string text;
  for (std::size_t at = index; at < std::min(file.lines.size(), index + line_limit); ++at) {
    text += without_comments(file.lines[at]) + ' ';
    if (std::count(text.begin(), text.end(), '(') <= std::count(text.begin(), text.end(), ')'))
      break;
  }
  return text;
}

/// Calls `visit(word, inside)` for each word, with what is in the parentheses after it. Goes on
/// after those if it returns true, and into them if not.
template <class Visit>
void for_each_word(string_view text, Visit visit) {
  while (!text.empty()) {
    const string_view word = first_word(text);
    text = trimmed(text.substr(std::max<std::size_t>(word.size(), 1)));
    if (word.empty()) continue;
    const std::size_t close =
        text.starts_with('(') ? closing_bracket(text, 0) : std::string_view::npos;
    const bool skips =
        visit(word, close != std::string_view::npos ? text.substr(1, close - 1) : string_view());
    if (skips && close != std::string_view::npos) text.remove_prefix(close + 1);
  }
}

bool is_directive_for(const EntryPointRow& row, std::span<const string_view> words) {
  const auto says = [&](string_view word) { return find_word(words, word).has_value(); };
  if (has(row.traits, Trait::declaration)) return says("declare");
  if (says("end")) return false;
  if (says("update")) return row.kind == EventKind::update;
  if (says("enter")) return row.kind == EventKind::enter && !has(row.traits, Trait::region);
  if (says("exit")) return row.kind == EventKind::exit;
  if (says("data") || says("host_data")) return has(row.traits, Trait::region);
  // GCC may split `kernels` into a data region and several kernels.
  if (says("kernels")) return row.kind == EventKind::kernel || has(row.traits, Trait::region);
  return row.kind == EventKind::kernel &&
         (has(row.traits, Trait::openacc) ? says("parallel") || says("serial") : says("target"));
}

std::optional<std::vector<ListItem>> items_of_directive(string_view text,
                                                        const EntryPointRow& row) {
  std::vector<string_view> words;
  std::vector<ListItem> items;
  for_each_word(text, [&](string_view word, string_view inside) {
    words.push_back(word);
    const bool is_motion = word == "device" && has(row.traits, Trait::openacc);
    if (inside.empty() || (!is_motion && !find_word(data_clauses, word))) return true;
    const string_view list = split_outside_brackets(inside, ':').back();
    for (const string_view item : split_outside_brackets(list, ',')) {
      items.push_back({without_spaces(item)});
    }
    return true;
  });
  if (!is_directive_for(row, words)) return std::nullopt;
  return items;
}

// Fortran's names for a routine lead to another of C's, so any routine will do if none is exact.
std::optional<std::vector<ListItem>> items_of_routine(string_view text, const EntryPointRow& row) {
  const bool attaches =
      row.symbol.starts_with("acc_attach") || row.symbol.starts_with("acc_detach");
  std::vector<ListItem> exact;
  std::vector<ListItem> others;
  for_each_word(text, [&](string_view word, string_view inside) {
    if (inside.empty() || !word.starts_with(row.symbol.substr(0, 4))) return false;
    const std::vector<string_view> arguments = split_outside_brackets(inside, ',');
    const std::size_t addresses = row.kind == EventKind::copy ? 2 : 1;
    for (std::size_t i = 0; i < std::min(addresses, arguments.size()); ++i) {
      (word == row.symbol ? exact : others).push_back({without_spaces(arguments[i]), i, attaches});
    }
    return false;
  });
  if (exact.empty() && others.empty()) return std::nullopt;
  return exact.empty() ? others : exact;
}

}  // namespace

std::size_t closing_bracket(string_view text, std::size_t open) {
  int depth = 0;
  for (std::size_t at = open; at < text.size(); ++at) {
    if (text[at] == '(' || text[at] == '[') ++depth;
    if ((text[at] == ')' || text[at] == ']') && --depth == 0) return at;
  }
  return std::string_view::npos;
}

std::vector<string_view> split_outside_brackets(string_view text, char separator) {
  std::vector<string_view> parts;
  std::size_t begin = 0;
  for (std::size_t at = 0; at < text.size(); ++at) {
    if (text[at] == '(' || text[at] == '[') {
      at = std::min(closing_bracket(text, at), text.size());
    } else if (text.substr(at).starts_with("::")) {
      ++at;
    } else if (text[at] == separator) {
      parts.push_back(text.substr(begin, at - begin));
      begin = at + 1;
    }
  }
  parts.push_back(text.substr(begin));
  return parts;
}

string_view first_word(string_view text) {
  const auto* const end = std::find_if_not(text.begin(), text.end(), [](char c) {
    const auto byte = static_cast<unsigned char>(c);
    return absl::ascii_isalnum(byte) || c == '_' || c == '$' || !absl::ascii_isascii(byte);
  });
  return text.substr(0, static_cast<std::size_t>(end - text.begin()));
}

const SourceFile& SourceFiles::read(const std::string& path, std::uint64_t built_ns) {
  constexpr off_t limit_bytes = off_t{64} << 20;
  const auto [known, added] = files_.try_emplace({path, built_ns});
  SourceFile& file = known->second;
  struct stat status{};
  if (!added || stat(path.c_str(), &status) != 0 || !S_ISREG(status.st_mode) ||
      status.st_size > limit_bytes || raw::modified_ns(status) > built_ns) {
    return file;
  }
  constexpr string_view fixed_form[] = {".f", ".for", ".ftn", ".fpp"};
  file.is_fixed_form =
      find_word(fixed_form, std::filesystem::path(path).extension().string()).has_value();
  std::ifstream stream(path);
  for (std::string line; std::getline(stream, line);) file.lines.push_back(std::move(line));
  return file;
}

bool is_routine(EntryPoint entry) {
  const EntryPointRow& row = row_of(entry);
  return row.kind > EventKind::register_image || has(row.traits, Trait::routine);
}

std::optional<std::vector<ListItem>> list_items_at(const SourceFile& file, std::size_t line,
                                                   bool is_fortran, EntryPoint entry) {
  if (line == 0 || line > file.lines.size()) return std::nullopt;
  const std::size_t index = line - 1;
  if (is_routine(entry)) {
    return items_of_routine(
        is_fortran ? fortran_text_at(file, index, false) : c_statement_at(file, index),
        row_of(entry));
  }
  return items_of_directive(
      is_fortran ? fortran_text_at(file, index, true) : c_directive_at(file, index), row_of(entry));
}

}  // namespace tofrom::names
