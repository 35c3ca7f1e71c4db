// Made-up programs, for measuring a machine's predictions against it.
#pragma once

#include <cstdint>
#include <filesystem>
#include <string_view>

namespace tofrom::whatif {

struct Workload {
  enum class Shape : std::uint8_t {
    /// Each call updates arrays, one way and then the other.
    updates,
    /// Each is a kernel over present arrays.
    kernels,
    /// Each is a kernel that maps absent arrays, the first both ways and the others to the device.
    round_trips,
  };

  std::string_view runtime;
  Shape shape{};
  std::uint64_t calls = 0;
  /// In each call, out of `arrays` that take turns.
  std::uint64_t items = 1;
  std::uint64_t arrays = 1;
  std::uint64_t bytes = 64;
};

/// As a binary trace.
void write_workload(const Workload& workload, const std::filesystem::path& path);

}  // namespace tofrom::whatif
