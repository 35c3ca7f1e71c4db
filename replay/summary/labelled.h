#pragma once

#include <fmt/color.h>

#include <optional>
#include <string>
#include <string_view>

namespace tofrom {

/// `label: text` as a whole line, as a compiler prints it.
inline std::string labelled(std::string_view label, std::string_view text,
                            std::optional<fmt::terminal_color> colour) {
  const std::string start = fmt::format("{}:", label);
  return fmt::format(
      "{} {}\n", colour ? fmt::format(fmt::emphasis::bold | fmt::fg(*colour), "{}", start) : start,
      text);
}

}  // namespace tofrom
