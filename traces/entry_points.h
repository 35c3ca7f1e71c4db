// The runtime functions that the recorder interposes. Header-only, as the recorder shares it.
#pragma once

#include <array>
#include <cstdint>
#include <string_view>

#include "engine/event.h"

namespace tofrom {

struct EntryPointRow {
  std::string_view symbol;
  EventKind kind;
  Trait traits = Trait::none;
};

/// Traces store the row numbers: add rows at the end. The first row of each kind is the default
/// in text traces.
inline constexpr auto entry_points = std::to_array<EntryPointRow>({
    {"", EventKind::background},
    {"fork", EventKind::fork},
    {"__tgt_register_lib", EventKind::register_image},
    {"__tgt_unregister_lib", EventKind::unregister_image},
    {"__tgt_rtl_init", EventKind::register_image},
    {"__tgt_rtl_deinit", EventKind::unregister_image},
    {"__tgt_register_requires", EventKind::require},
    {"__tgt_target_data_begin_mapper", EventKind::enter},
    {"__tgt_target_data_end_mapper", EventKind::exit},
    {"__tgt_target_data_update_mapper", EventKind::update},
    {"__tgt_target_data_begin_nowait_mapper", EventKind::enter, Trait::nowait},
    {"__tgt_target_data_end_nowait_mapper", EventKind::exit, Trait::nowait},
    {"__tgt_target_data_update_nowait_mapper", EventKind::update, Trait::nowait},
    {"__tgt_target_data_begin", EventKind::enter},
    {"__tgt_target_data_end", EventKind::exit},
    {"__tgt_target_data_update", EventKind::update},
    {"__tgt_target_data_begin_nowait", EventKind::enter, Trait::nowait},
    {"__tgt_target_data_end_nowait", EventKind::exit, Trait::nowait},
    {"__tgt_target_data_update_nowait", EventKind::update, Trait::nowait},
    {"__tgt_target_kernel", EventKind::kernel},
    {"__tgt_target_kernel_nowait", EventKind::kernel, Trait::nowait},
    {"__tgt_target_mapper", EventKind::kernel},
    {"__tgt_target_nowait_mapper", EventKind::kernel, Trait::nowait},
    {"__tgt_target_teams_mapper", EventKind::kernel},
    {"__tgt_target_teams_nowait_mapper", EventKind::kernel, Trait::nowait},
    {"__tgt_target", EventKind::kernel},
    {"__tgt_target_nowait", EventKind::kernel, Trait::nowait},
    {"__tgt_target_teams", EventKind::kernel},
    {"__tgt_target_teams_nowait", EventKind::kernel, Trait::nowait},
    {"omp_target_alloc", EventKind::allocate},
    {"llvm_omp_target_alloc_device", EventKind::allocate},
    {"llvm_omp_target_alloc_host", EventKind::allocate, Trait::unpooled},
    {"llvm_omp_target_alloc_shared", EventKind::allocate, Trait::unpooled},
    {"omp_target_free", EventKind::free},
    {"llvm_omp_target_free_device", EventKind::free},
    {"llvm_omp_target_free_host", EventKind::free, Trait::unpooled},
    {"llvm_omp_target_free_shared", EventKind::free, Trait::unpooled},
    {"omp_target_memcpy", EventKind::copy},
    {"omp_target_memcpy_async", EventKind::copy, Trait::nowait},
    {"omp_target_memcpy_rect", EventKind::copy},
    {"omp_target_memcpy_rect_async", EventKind::copy, Trait::nowait},
    {"omp_target_memset", EventKind::fill},
    {"omp_target_memset_async", EventKind::fill, Trait::nowait},
    {"omp_target_associate_ptr", EventKind::associate},
    {"omp_target_disassociate_ptr", EventKind::disassociate},
    {"omp_target_is_present", EventKind::is_present},
    {"omp_target_is_accessible", EventKind::is_accessible},
    {"omp_get_mapped_ptr", EventKind::mapped_address},
});

/// A row of `entry_points`.
enum class EntryPoint : std::uint8_t { none = 0 };

constexpr bool is_known(EntryPoint entry) {
  return static_cast<std::size_t>(entry) < entry_points.size();
}

constexpr const EntryPointRow& row_of(EntryPoint entry) {
  return entry_points[static_cast<std::size_t>(entry)];
}

template <class Predicate>
constexpr EntryPoint first_entry_point(Predicate wanted) {
  for (std::size_t i = 0; i < entry_points.size(); ++i) {
    if (wanted(entry_points[i])) return EntryPoint{static_cast<std::uint8_t>(i)};
  }
  return EntryPoint::none;
}

constexpr EntryPoint entry_point_named(std::string_view symbol) {
  return first_entry_point([&](const EntryPointRow& row) { return row.symbol == symbol; });
}

constexpr EntryPoint default_entry_point(EventKind kind) {
  return first_entry_point([&](const EntryPointRow& row) { return row.kind == kind; });
}

}  // namespace tofrom
