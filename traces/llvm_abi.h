// How Clang and Flang call libomptarget, releases 14 to 22. Header-only, as the recorder shares it.
#pragma once

#include <cstdint>
#include <cstdlib>
#include <cstring>
#include <utility>

namespace tofrom::llvm {

// Bits of an item's type word.
inline constexpr std::uint64_t to = 0x1;
inline constexpr std::uint64_t from = 0x2;
inline constexpr std::uint64_t always = 0x4;
inline constexpr std::uint64_t delete_ = 0x8;
inline constexpr std::uint64_t ptr_and_obj = 0x10;
inline constexpr std::uint64_t target_param = 0x20;
inline constexpr std::uint64_t return_param = 0x40;
inline constexpr std::uint64_t private_ = 0x80;
inline constexpr std::uint64_t literal = 0x100;
inline constexpr std::uint64_t implicit = 0x200;
inline constexpr std::uint64_t close = 0x400;
inline constexpr std::uint64_t present = 0x1000;
inline constexpr std::uint64_t ompx_hold = 0x2000;
inline constexpr std::uint64_t attach = 0x4000;
inline constexpr std::uint64_t non_contig = std::uint64_t{1} << 44;
inline constexpr int member_of_shift = 48;

// Bits of an offload entry's flags.
inline constexpr std::uint32_t entry_link = 0x1;
inline constexpr std::uint32_t entry_constructor = 0x2;
inline constexpr std::uint32_t entry_indirect = 0x8;
inline constexpr std::uint32_t entry_requires = 0x10;
inline constexpr std::uint32_t entry_vtable = 0x20;

inline constexpr std::uint64_t requires_nothing = 0x1;
inline constexpr std::uint64_t requires_unified_shared_memory = 0x8;
inline constexpr std::int64_t default_device = -1;

/// Every libomptarget exports this, and hardly any tool interposes it.
inline constexpr const char* telltale_symbol = "__tgt_mapper_num_components";

/// 0 if unknown. The SONAME, which may be null, has the release from 15 on, whatever the file is
/// called.
template <class Exports>
int release_of(const char* soname, Exports exports) {
  const char* number = soname != nullptr ? std::strstr(soname, ".so.") : nullptr;
  if (number != nullptr) return static_cast<int>(std::strtol(number + 4, nullptr, 10));
  constexpr std::pair<const char*, int> novelties[] = {{"omp_target_memcpy_async", 0},
                                                       {"omp_get_mapped_ptr", 16},
                                                       {"__tgt_target_kernel", 15},
                                                       {"llvm_omp_get_dynamic_shared", 14},
                                                       {"__tgt_set_info_flag", 13}};
  for (const auto& [symbol, release] : novelties) {
    if (exports(symbol)) return release;
  }
  return 0;
}

/// Before it, a program states its requirements by a call.
inline constexpr int first_release_with_requires_entries = 19;
inline constexpr int first_release_with_wide_entries = 20;

struct Ident {
  std::int32_t reserved[4];
  /// `;file;function;line;column;;`
  const char* source;
};

struct KernelArguments {
  std::uint32_t version;
  std::uint32_t count;
  void** bases;
  void** begins;
  std::int64_t* sizes;
  std::int64_t* types;
  const char** names;
  void** mappers;
  std::uint64_t trip_count;
  /// From version 2. Bit 0 is `nowait`.
  std::uint64_t flags;
};

/// Up to release 19.
struct OldEntry {
  void* address;
  const char* name;
  std::uint64_t size;
  std::uint32_t flags;
  std::uint32_t data;
};

struct Entry {
  static constexpr std::uint16_t openmp = 1;
  static constexpr std::uint16_t last_kind = 8;

  std::uint64_t zero;
  std::uint16_t version;
  std::uint16_t kind;
  std::uint32_t flags;
  void* address;
  const char* name;
  std::uint64_t size;
  std::uint64_t data;
  void* auxiliary;
};

struct DeviceImage {
  const char* begin;
  const char* end;
  const void* entries_begin;
  const void* entries_end;
};

struct Library {
  std::int32_t image_count;
  const DeviceImage* images;
  const void* entries_begin;
  const void* entries_end;
};

using Mapper = void(void* handle, void* base, void* begin, std::int64_t size, std::int64_t type,
                    const char* name);

}  // namespace tofrom::llvm
