#include "replay/diff/variable_name.h"

#include <absl/strings/ascii.h>
#include <absl/strings/str_replace.h>

namespace tofrom::diff {

std::string plain_name(std::string_view expression) {
  if (const std::size_t label = expression.rfind('#'); label != std::string_view::npos) {
    // Flang may pass a location in its own notation for a name.
    const bool is_numbered =
        expression.find_first_not_of("0123456789", label + 1) == std::string_view::npos;
    return is_numbered ? std::string(expression.substr(label)) : "";
  }
  std::string name;
  int depth = 0;
  for (const char c : expression) {
    // After a name, a parenthesis opens Fortran's subscripts. Elsewhere it only groups.
    const bool follows_name =
        !name.empty() &&
        (absl::ascii_isalnum(static_cast<unsigned char>(name.back())) || name.back() == '_');
    if (c == '[' || (c == '(' && (depth != 0 || follows_name))) {
      ++depth;
    } else if (depth != 0) {
      if (c == ']' || c == ')') --depth;
    } else if (std::string_view("()*& ").find(c) == std::string_view::npos) {
      name += c;
    }
  }
  if (const std::size_t scope = name.rfind("::"); scope != std::string::npos)
    name.erase(0, scope + 2);
  for (const std::string_view self : {"this->", "this."}) {
    if (name.starts_with(self)) name.erase(0, self.size());
  }
  return name == "unknown" ? "" : name;
}

std::string variable_key(std::string_view name, std::string_view file) {
  std::string key = absl::StrReplaceAll(std::string(name), {{"->", "."}, {"%", "."}});
  const std::string_view suffix = file.substr(file.rfind('.') + 1);
  if (suffix.starts_with('f') || suffix.starts_with('F')) absl::AsciiStrToLower(&key);
  return key;
}

}  // namespace tofrom::diff
