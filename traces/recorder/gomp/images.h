#pragma once

#include <cstddef>

namespace tofrom::recorder::gomp {

/// Logs the devices, and the images that were registered before the log began.
void log_images_so_far();

/// How many kernels and variables the image with this device code has; or SIZE_MAX if unknown.
std::size_t symbols_in_image(const void* code);

}  // namespace tofrom::recorder::gomp
