// For sums that are kept by ids, and shown by line.
#pragma once

#include <string>
#include <string_view>
#include <tuple>

#include "traces/symbols.h"

namespace tofrom {

// A template, or a header that several files include, has several sites on one line.
using Line = std::tuple<std::string_view, std::uint64_t, std::uint64_t>;
inline Line line_of(const Symbol& site) { return {site.file, site.line, site.offset}; }
/// For a key that outlives the symbol.
using KeptLine = std::tuple<std::string, std::uint64_t, std::uint64_t>;

}  // namespace tofrom
