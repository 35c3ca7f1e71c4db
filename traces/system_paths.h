#pragma once

#include <string_view>

namespace tofrom {

/// Whether a library or a source file is the system's, and so no place to look for a fault.
inline bool is_systems(std::string_view path) {
  return path.starts_with("/usr/lib") || path.starts_with("/usr/include/") ||
         path.starts_with("/lib/") || path.starts_with("/lib64/") ||
         path.find("/include/c++/") != path.npos || path.find("/sysdeps/") != path.npos;
}

}  // namespace tofrom
