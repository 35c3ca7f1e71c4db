#pragma once

#include <cstddef>
#include <map>
#include <string_view>
#include <vector>

#include "traces/names/address_space.h"

namespace tofrom::names {

/// What the debug information of a compute construct's outlined body says about its items.
struct Kernel {
  /// GCC passes the items as a structure, whose members it names after their variables.
  std::map<std::size_t, std::string_view> item_names;
  /// The variables that the body uses or declares.
  std::vector<std::string_view> variables;
};

/// Empty if nothing is known.
Kernel describe_kernel(AddressSpace& space, std::uint64_t function);

}  // namespace tofrom::names
