#pragma once

#include <functional>
#include <string>
#include <string_view>

#include "devices/device.h"

namespace tofrom::devices {

/// Times each kind of operation on a card, and returns the text of a machine file as
/// docs/devices.md describes it. Sizes go up to `largest`, or to an eighth of the card's or the
/// host's memory if that is less.
std::string calibrate(Device& device, std::string_view backend, int card, std::uint64_t largest,
                      const std::function<void(double)>& on_progress);

}  // namespace tofrom::devices
