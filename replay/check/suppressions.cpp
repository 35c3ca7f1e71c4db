#include "replay/check/suppressions.h"

#include <fnmatch.h>

#include <algorithm>
#include <iomanip>
#include <sstream>

#include "replay/check/sources.h"
#include "replay/diff/variable_name.h"
#include "traces/text/lines.h"
#include "traces/words.h"

namespace tofrom::check {
namespace {

bool fits(const std::string& pattern, const std::string& text, int flags = 0) {
  return fnmatch(pattern.c_str(), text.c_str(), flags) == 0;
}

/// As a finding prints it, or an editor or a habit would quote it.
std::string unwrapped(const std::string& word) {
  using Marks = std::pair<std::string_view, std::string_view>;
  constexpr Marks all[] = {{"'", "'"}, {"\"", "\""},         {"`", "`"},
                           {"[", "]"}, {"\u2018", "\u2019"}, {"\u201c", "\u201d"}};
  for (const auto& [open, close] : all) {
    const std::size_t marks = open.size() + close.size();
    if (word.size() > marks && word.starts_with(open) && word.ends_with(close))
      return word.substr(open.size(), word.size() - marks);
  }
  return word;
}

}  // namespace

Suppressions::Suppressions(const std::filesystem::path& path) : path_(path.string()) {
  std::istringstream lines(text::read_settings(path));
  std::size_t number = 0;
  for (std::string line; std::getline(lines, line);) {
    ++number;
    try {
      Rule rule = parse(std::string_view(line).substr(0, line.find('#')));
      rule.own_line = number;
      if (!rule.id.empty()) rules_.push_back(std::move(rule));
    } catch (const Error& error) {
      throw Error("{}:{}: {}", path_, number, error.what());
    }
  }
}

Suppressions::Rule Suppressions::parse(std::string_view text) {
  std::istringstream words{std::string(text)};
  Rule rule;
  std::string place;
  std::string variable;
  std::string more;
  words >> rule.id >> std::quoted(place) >> variable >> more;
  if (rule.id.empty()) return rule;
  rule.id = unwrapped(rule.id);
  // In a place or a variable, a leading bracket is a wildcard.
  if (!place.starts_with('[')) place = unwrapped(place);
  if (!variable.starts_with('[')) variable = unwrapped(variable);
  if (!more.empty()) throw Error("expected ID [FILE[:LINE] [VARIABLE]], but '{}' follows", more);
  if (std::ranges::none_of(all_kinds(), [&](const Kind* kind) {
        return fits(rule.id, std::string(kind->id), FNM_CASEFOLD);
      })) {
    kind_named(rule.id);
  }
  if (place.ends_with(':')) place.pop_back();
  if (const std::size_t colon = place.rfind(':'); colon != std::string::npos) {
    rule.line = parse_number<std::uint32_t>(place.substr(colon + 1));
    place.erase(colon);
  }
  if (!place.empty()) rule.file = std::filesystem::path(place).lexically_normal().string();
  if (!variable.empty())
    rule.variable = variable.find('*') == std::string::npos ? diff::plain_name(variable) : variable;
  return rule;
}

bool Suppressions::Rule::matches(const Finding& finding) const {
  const Symbol& site = finding.site;
  const int letter_case = is_fortran_file(site.file) ? FNM_CASEFOLD : 0;
  return fits(id, std::string(finding.kind->id), FNM_CASEFOLD) &&
         (line == 0 || line == site.line) &&
         (fits(file, site.file) || fits("*/" + file, site.file)) &&
         (fits(variable, finding.variable, letter_case) ||
          fits(variable, std::string(diff::root_of(finding.variable)), letter_case));
}

void Suppressions::apply(Checked& checked) const {
  for (const Rule& rule : rules_) {
    if (std::ranges::none_of(checked.findings,
                             [&](const Finding& each) { return rule.matches(each); }))
      checked.notes.add(fmt::format("{}:{} suppresses nothing", path_, rule.own_line));
  }
  checked.suppressed += std::erase_if(checked.findings, [&](const Finding& finding) {
    return std::ranges::any_of(rules_, [&](const Rule& rule) { return rule.matches(finding); });
  });
}

}  // namespace tofrom::check
