#pragma once

#include <cstddef>
#include <cstdint>

#include "engine/effect.h"

namespace tofrom {

/// A row of the table dump.
struct Mapping {
  std::int32_t device = 0;
  Range host;
  DeviceAddress device_address;
  Counts counts;
  NameId name{};
  std::size_t attached_pointers = 0;
};

}  // namespace tofrom
