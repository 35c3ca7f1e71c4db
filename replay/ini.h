#pragma once

#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace tofrom {

/// A key in lower case, after its section and a dot; and its value.
using IniSetting = std::pair<std::string, std::string>;

/// In order. Throws Error for a line that is no setting, and for a key that comes twice.
std::vector<IniSetting> parse_ini(std::string_view text);
std::vector<IniSetting> read_ini(const std::string& path);

}  // namespace tofrom
