#pragma once

#include <filesystem>
#include <optional>

namespace tofrom {

enum class TraceFormat : unsigned char { text, binary };

/// Writes a whole trace as one file, or to standard output for `-`. With no `format`, text becomes
/// binary and anything else text. A file appears only once it is complete.
void convert_trace(const std::filesystem::path& input, const std::filesystem::path& output,
                   std::optional<TraceFormat> format);

}  // namespace tofrom
