#pragma once

#include <cstdint>

namespace tofrom::recorder {

/// A directive's list items, as the compiler passes them.
struct ItemArrays {
  std::int32_t count = 0;
  void** bases = nullptr;
  void** begins = nullptr;
  std::int64_t* sizes = nullptr;
  std::int64_t* types = nullptr;
  const char** names = nullptr;
  void** mappers = nullptr;

  bool has(std::int32_t i, std::uint64_t bits) const {
    return (static_cast<std::uint64_t>(types[i]) & bits) != 0;
  }
  bool has_mapper(std::int32_t i) const { return mappers != nullptr && mappers[i] != nullptr; }
  const char* name(std::int32_t i) const { return names != nullptr ? names[i] : nullptr; }
};

}  // namespace tofrom::recorder
