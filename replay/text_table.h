#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace tofrom {

/// Lines up cells in columns. `alignment` has an `l` or an `r` for each column.
std::string format_table(const std::vector<std::vector<std::string>>& rows,
                         std::string_view alignment);

}  // namespace tofrom
