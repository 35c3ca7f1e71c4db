#include "traces/names/subscript.h"

#include "traces/names/designator.h"
#include "traces/names/source_text.h"
#include "traces/words.h"

namespace tofrom::names {
namespace {

Object resolved(Object object, const Inspector& inspector) {
  for (int steps = 0; steps < 3; ++steps) object = inspector.referent(object).value_or(object);
  return object;
}

Known value_of_variable(std::string_view text, const Scope& scope) {
  const Inspector& inspector = scope.inspector();
  const std::optional<Designator> designator = parse_designator(text, inspector.is_fortran());
  if (!designator || designator->takes_address || designator->has_offset) return std::nullopt;
  for (const Variable& variable : scope.find(designator->root)) {
    Object object = resolved(variable.object, inspector);
    for (const Step& step : designator->steps) {
      if (step.kind != Step::Kind::member) return std::nullopt;
      const std::optional<Array> target = inspector.as_array(object);
      const Object structure = target ? target->first : object;
      object = {};
      inspector.for_each_member(structure, [&](std::string_view name, const Object& member) {
        if (name == step.words.front()) object = resolved(member, inspector);
      });
    }
    if (const Known value = inspector.value_of(object)) return value;
  }
  return std::nullopt;
}

/// The last of these operators outside all brackets, or `npos`.
std::size_t last_operator(std::string_view text, std::string_view operators) {
  std::size_t found = std::string_view::npos;
  for (std::size_t at = 0; at < text.size(); ++at) {
    if (text[at] == '(' || text[at] == '[') {
      at = std::min(closing_bracket(text, at), text.size());
    } else if (operators.find(text[at]) != std::string_view::npos &&
               !text.substr(at).starts_with("->")) {
      found = at;
    }
  }
  return found;
}

}  // namespace

Known value_of_subscript(std::string_view text, const Scope& scope) {
  constexpr std::size_t length_limit = 200;
  if (text.empty() || text.size() > length_limit) return std::nullopt;
  for (const std::string_view operators : {"+-", "*/"}) {
    const std::size_t at = last_operator(text, operators);
    if (at == std::string_view::npos) continue;
    const bool is_sign = at == 0 && text.front() == '-';
    const Known left = is_sign ? 0 : value_of_subscript(text.substr(0, at), scope);
    const Known right = value_of_subscript(text.substr(at + 1), scope);
    if (!left || !right) return std::nullopt;
    if (text[at] == '+') return *left + *right;
    if (text[at] == '-') return *left - *right;
    if (text[at] == '*') return *left * *right;
    if (static_cast<std::int64_t>(*right) <= 0) return std::nullopt;
    return static_cast<std::int64_t>(*left) / static_cast<std::int64_t>(*right);
  }
  if (text.starts_with('(') && closing_bracket(text, 0) == text.size() - 1) {
    return value_of_subscript(text.substr(1, text.size() - 2), scope);
  }
  if (const Known number = to_number<std::uint64_t>(text)) return number;
  return value_of_variable(text, scope);
}

}  // namespace tofrom::names
