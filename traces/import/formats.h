#pragma once

#include <array>

#include "traces/import/format.h"

namespace tofrom::logs {

extern const Format libomptarget_format, cray_format, nvidia_format;
inline constexpr std::array formats{&libomptarget_format, &cray_format, &nvidia_format};

}  // namespace tofrom::logs
