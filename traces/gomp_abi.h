// What GCC's compilers pass to libgomp. Header-only, as the recorder shares it.
#pragma once

#include <cstdint>
#include <utility>

namespace tofrom::gomp {

/// Tells libgomp from the other libraries that define its functions.
inline constexpr const char* telltale_symbol = "GOMP_PLUGIN_fatal";

/// The library's file is libgomp.so.1.0.0 in every release, but each brought new functions. Newest
/// first; a release that has a rule set must be here.
inline constexpr std::pair<const char*, int> novelties[] = {{"omp_target_memset", 16},
                                                            {"omp_get_device_from_uid", 15},
                                                            {"GOMP_target_map_indirect_ptr", 14},
                                                            {"omp_get_mapped_ptr", 13},
                                                            {"GOACC_enter_data", 12},
                                                            {"omp_fulfill_event", 11},
                                                            {"acc_get_property", 10}};

template <class Exports>
int release_of(Exports exports) {
  constexpr int earlier = 9;
  for (const auto& [symbol, release] : novelties) {
    if (exports(symbol)) return release;
  }
  return earlier;
}

// Values of acc_device_t. The CPU device passes for NVIDIA's.
inline constexpr int host_type = 2;
inline constexpr int nvidia_type = 5;

/// The low byte of a map kind. The high byte is the logarithm of the alignment.
enum class Kind : std::uint8_t {
  alloc = 0x00,
  to = 0x01,
  from = 0x02,
  tofrom = 0x03,
  pointer = 0x04,
  descriptor = 0x05,
  present = 0x06,
  delete_ = 0x07,
  deviceptr = 0x08,
  no_create = 0x0b,
  firstprivate = 0x0c,
  by_value = 0x0d,
  use_device = 0x0e,
  zero_length = 0x0f,
  use_device_if_present = 0x10,
  always_to = 0x11,
  always_from = 0x12,
  always_tofrom = 0x13,
  release = 0x17,
  structure = 0x1c,
  always_pointer = 0x1d,
  pointer_to_zero_length = 0x1e,
  delete_zero_length = 0x1f,
  attach = 0x50,
  detach = 0x51,
  attach_zero_length = 0x52,
  unordered_structure = 0x5c,
  implicit_alloc = 0x60,
  implicit_to = 0x61,
  implicit_from = 0x62,
  implicit_tofrom = 0x63,
  force_alloc = 0x80,
  force_to = 0x81,
  force_from = 0x82,
  force_tofrom = 0x83,
  always_present_to = 0x95,
  always_present_from = 0x96,
  always_present_tofrom = 0x97,
  force_detach = 0xd1,
};

constexpr Kind kind_of(std::uint64_t word) { return static_cast<Kind>(word & 0xff); }

/// The item's address is a pointer's own, and its size is the distance from where that points to
/// the mapped section.
constexpr bool is_about_pointer(Kind kind) {
  return kind == Kind::pointer || kind == Kind::always_pointer ||
         kind == Kind::pointer_to_zero_length || kind == Kind::attach || kind == Kind::detach ||
         kind == Kind::attach_zero_length || kind == Kind::force_detach;
}

/// Tells `exit data` from `enter data` where one function serves both.
constexpr bool is_for_exit(Kind kind) {
  return kind == Kind::from || kind == Kind::force_from || kind == Kind::release ||
         kind == Kind::delete_ || kind == Kind::detach || kind == Kind::force_detach;
}

/// In place of a size, from GCC 16: the address is that of a count, and then of that many pairs of
/// an address and a size.
inline constexpr std::uint64_t iterator_size = UINT64_MAX;
/// The recorder adds this to the kinds of all but an iterator's first item.
inline constexpr std::uint64_t iterated_bit = 1U << 16;

// In place of a device number. OpenACC's flags have the same two values.
inline constexpr int default_device = -1;
inline constexpr int host_fallback = -2;
/// From GCC 13.
inline constexpr int invalid_device = -4;

// The flags of OpenMP directives.
inline constexpr unsigned nowait = 1;
inline constexpr unsigned exit_data = 2;

// In place of an async queue's number.
inline constexpr int default_queue = -1;
inline constexpr int synchronous = -2;

/// The recorder's type word for a kernel of an image.
inline constexpr std::uint64_t kernel_type = 1;
/// In the size of a declared variable.
inline constexpr std::uint64_t link_bit = std::uint64_t{1} << 63;

}  // namespace tofrom::gomp
