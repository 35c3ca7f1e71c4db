// Compilers spell one variable in different ways: `this->a[0:n]` and `a`, `T%X(1:n)` and `t%x`.
#pragma once

#include <string>
#include <string_view>

namespace tofrom::diff {

/// Without sections, subscripts and scopes. A label such as `heat.c:12#2` keeps only its `#2`.
std::string plain_name(std::string_view expression);

/// The same for all spellings of a `plain_name` that is used in `file`.
std::string variable_key(std::string_view name, std::string_view file);

/// `s` for `s.p`, `s->p` and `s%p`.
inline std::string_view root_of(std::string_view name) {
  return name.substr(0, name.find_first_of(".-%"));
}

inline bool is_anonymous(std::string_view name) { return name.empty() || name.front() == '#'; }

}  // namespace tofrom::diff
