#include "traces/names/designator.h"

#include "traces/names/source_text.h"

namespace tofrom::names {
namespace {

using std::string_view;
constexpr std::size_t npos = string_view::npos;

/// Takes off what does not change which data is meant: casts, `c_loc`, parentheses and offsets.
string_view unwrapped(string_view text, bool is_fortran, Designator& designator) {
  for (;;) {
    const string_view word = first_word(text);
    const std::size_t open = text.find('(');
    const std::size_t close = open != npos ? closing_bracket(text, open) : npos;
    const bool is_wrapper = is_fortran ? word == "c_loc" : open == 0 || word.ends_with("_cast");
    const std::vector<string_view> terms = split_outside_brackets(text, '+');
    if (!is_fortran && terms.size() > 1) {
      designator.has_offset = true;
      text = terms.front();
    } else if (is_wrapper && close != npos && close + 1 == text.size()) {
      text = text.substr(open + 1, close - open - 1);
    } else if (open == 0 && close != npos && text[close - 1] == '*') {
      text.remove_prefix(close + 1);
    } else if (text.starts_with('&')) {
      designator.takes_address = true;
      text.remove_prefix(1);
    } else {
      return text;
    }
  }
}

std::optional<Step> parse_step(string_view text, bool is_fortran) {
  if (text.starts_with(is_fortran ? '(' : '[')) {
    const std::size_t close = closing_bracket(text, 0);
    if (close == npos) return std::nullopt;
    Step step{Step::Kind::subscripts, {}, false, text.substr(0, close + 1)};
    for (const string_view subscript : split_outside_brackets(text.substr(1, close - 1), ',')) {
      const std::vector<string_view> bounds = split_outside_brackets(subscript, ':');
      step.words.push_back(bounds.front());
      step.is_section |= bounds.size() > 1;
    }
    return step;
  }
  const bool is_arrow = !is_fortran && text.starts_with("->");
  if (!is_arrow && !text.starts_with(is_fortran ? '%' : '.')) return std::nullopt;
  const std::size_t sign = is_arrow ? 2 : 1;
  const string_view member = first_word(text.substr(sign));
  if (member.empty()) return std::nullopt;
  return Step{Step::Kind::member, {member}, false, text.substr(0, sign + member.size())};
}

}  // namespace

std::optional<Designator> parse_designator(string_view text, bool is_fortran) {
  Designator designator;
  text = unwrapped(text, is_fortran, designator);
  std::size_t length = 0;
  do {
    if (text.substr(length).starts_with("::")) length += 2;
    designator.root = first_word(text.substr(length));
    length += designator.root.size();
  } while (text.substr(length).starts_with("::"));
  if (designator.root.empty()) return std::nullopt;
  designator.spelling = text.substr(0, length);
  for (text.remove_prefix(length); !text.empty();) {
    const std::optional<Step> step = parse_step(text, is_fortran);
    if (!step) return std::nullopt;
    text.remove_prefix(step->text.size());
    designator.steps.push_back(*step);
  }
  return designator;
}

}  // namespace tofrom::names
