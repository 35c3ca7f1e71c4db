#pragma once

#include <array>
#include <filesystem>
#include <memory>
#include <string>
#include <string_view>

#include "devices/device.h"

namespace tofrom::devices {

/// All but the first are libraries, so that one installation works with or without a driver.
inline constexpr std::array<std::string_view, 3> backend_names{"host", "cuda", "hip"};

/// Throws DeviceError, with the cause, if the back end is not in `folder` or finds no card.
std::unique_ptr<Device> open_backend(const std::string& name, const std::filesystem::path& folder);

/// Throws DeviceError if there is no such card.
Card start_card(Device& device, int card);

/// The `host` device gets a larger block anew from the system each time, as glibc does.
inline constexpr std::uint64_t largest_in_heap = std::uint64_t{32} << 20;

/// The host's own memory and processor, as a device. It puts work off for as long as it may, and
/// does a launch's tasks last to first, so that a missing wait gives wrong bytes.
std::unique_ptr<Device> make_host_device();

}  // namespace tofrom::devices
