#pragma once

#include <string>

#include "traces/symbols.h"

namespace tofrom::ompt {

/// The bytes of a shared library that has a place for each symbol, with its function and source
/// line. Tools look up the code addresses that they are given, and the program is not there.
std::string site_library(const Symbols& symbols);

}  // namespace tofrom::ompt
