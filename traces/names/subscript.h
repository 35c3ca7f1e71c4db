#pragma once

#include <string_view>

#include "traces/names/scope.h"

namespace tofrom::names {

/// The value of an integer expression of numbers, variables, members and `+ - * /`, without spaces.
Known value_of_subscript(std::string_view text, const Scope& scope);

}  // namespace tofrom::names
