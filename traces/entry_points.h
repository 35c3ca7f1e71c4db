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
    {"GOMP_offload_register_ver", EventKind::register_image},

    {"GOMP_offload_unregister_ver", EventKind::unregister_image},

    {"GOMP_OFFLOAD_load_image", EventKind::load_image},
    {"GOMP_target_ext", EventKind::kernel},
    {"GOMP_target", EventKind::kernel},
    {"GOMP_target_data_ext", EventKind::enter, Trait::region},
    {"GOMP_target_data", EventKind::enter, Trait::region},
    {"GOMP_target_end_data", EventKind::exit, Trait::region},
    {"GOMP_target_enter_exit_data", EventKind::enter},
    {"GOMP_target_enter_exit_data", EventKind::exit},
    {"GOMP_target_update_ext", EventKind::update},
    {"GOMP_target_update", EventKind::update},
    {"GOACC_parallel_keyed", EventKind::kernel, Trait::openacc},
    {"GOACC_parallel", EventKind::kernel, Trait::openacc},
    {"GOACC_data_start", EventKind::enter, Trait::openacc | Trait::region},
    {"GOACC_data_end", EventKind::exit, Trait::openacc | Trait::region},
    {"GOACC_enter_data", EventKind::enter, Trait::openacc},
    {"GOACC_exit_data", EventKind::exit, Trait::openacc},
    {"GOACC_enter_exit_data", EventKind::enter, Trait::openacc},
    {"GOACC_enter_exit_data", EventKind::exit, Trait::openacc},
    {"GOACC_declare", EventKind::enter, Trait::openacc | Trait::declaration},
    {"GOACC_declare", EventKind::exit, Trait::openacc | Trait::declaration},
    {"GOACC_update", EventKind::update, Trait::openacc},
    {"GOACC_wait", EventKind::wait, Trait::openacc},
    {"acc_copyin", EventKind::enter, Trait::openacc | Trait::routine},
    {"acc_copyin_async", EventKind::enter, Trait::openacc | Trait::routine},
    {"acc_create", EventKind::enter, Trait::openacc | Trait::routine},
    {"acc_create_async", EventKind::enter, Trait::openacc | Trait::routine},
    {"acc_attach", EventKind::enter, Trait::openacc | Trait::routine},
    {"acc_attach_async", EventKind::enter, Trait::openacc | Trait::routine},
    {"acc_copyout", EventKind::exit, Trait::openacc | Trait::routine},
    {"acc_copyout_async", EventKind::exit, Trait::openacc | Trait::routine},
    {"acc_copyout_finalize", EventKind::exit, Trait::openacc | Trait::routine},
    {"acc_copyout_finalize_async", EventKind::exit, Trait::openacc | Trait::routine},
    {"acc_delete", EventKind::exit, Trait::openacc | Trait::routine},
    {"acc_delete_async", EventKind::exit, Trait::openacc | Trait::routine},
    {"acc_delete_finalize", EventKind::exit, Trait::openacc | Trait::routine},
    {"acc_delete_finalize_async", EventKind::exit, Trait::openacc | Trait::routine},
    {"acc_detach", EventKind::exit, Trait::openacc | Trait::routine},
    {"acc_detach_async", EventKind::exit, Trait::openacc | Trait::routine},
    {"acc_detach_finalize", EventKind::exit, Trait::openacc | Trait::routine},
    {"acc_detach_finalize_async", EventKind::exit, Trait::openacc | Trait::routine},
    {"acc_update_device", EventKind::update, Trait::openacc | Trait::routine},
    {"acc_update_device_async", EventKind::update, Trait::openacc | Trait::routine},
    {"acc_update_self", EventKind::update, Trait::openacc | Trait::routine},
    {"acc_update_self_async", EventKind::update, Trait::openacc | Trait::routine},
    {"acc_pcopyin", EventKind::enter, Trait::openacc | Trait::routine},
    {"acc_pcreate", EventKind::enter, Trait::openacc | Trait::routine},
    {"acc_present_or_copyin", EventKind::enter, Trait::openacc | Trait::routine},
    {"acc_present_or_create", EventKind::enter, Trait::openacc | Trait::routine},
    {"acc_memcpy_to_device", EventKind::copy, Trait::openacc},
    {"acc_memcpy_to_device_async", EventKind::copy, Trait::openacc},
    {"acc_memcpy_from_device", EventKind::copy, Trait::openacc},
    {"acc_memcpy_from_device_async", EventKind::copy, Trait::openacc},
    {"acc_memcpy_device", EventKind::copy, Trait::openacc},
    {"acc_memcpy_device_async", EventKind::copy, Trait::openacc},
    {"acc_malloc", EventKind::allocate, Trait::openacc},
    {"acc_free", EventKind::free, Trait::openacc},
    {"acc_map_data", EventKind::associate, Trait::openacc},
    {"acc_unmap_data", EventKind::disassociate, Trait::openacc},
    {"acc_is_present", EventKind::is_present, Trait::openacc},
    {"acc_deviceptr", EventKind::mapped_address, Trait::openacc},
    {"acc_hostptr", EventKind::host_address, Trait::openacc},
    {"acc_wait", EventKind::wait, Trait::openacc},
    {"acc_wait_async", EventKind::wait, Trait::openacc},
    {"acc_wait_all", EventKind::wait, Trait::openacc},
    {"acc_wait_all_async", EventKind::wait, Trait::openacc},
    {"acc_async_wait", EventKind::wait, Trait::openacc},
    {"acc_async_wait_all", EventKind::wait, Trait::openacc},
    {"acc_async_test", EventKind::wait, Trait::openacc},
    {"acc_async_test_all", EventKind::wait, Trait::openacc},
    {"acc_init", EventKind::select_device, Trait::openacc | Trait::starts},
    {"acc_set_device_type", EventKind::select_device, Trait::openacc},
    {"acc_set_device_num", EventKind::select_device, Trait::openacc},
    {"acc_shutdown", EventKind::shut_down, Trait::openacc},
    {"omp_set_default_device", EventKind::select_device},
    // Classic Flang has these too. No libomptarget exports them, so they have no hooks.
    {"__tgt_target_teams_parallel", EventKind::kernel},
    {"__tgt_target_teams_parallel_nowait", EventKind::kernel, Trait::nowait},
    {"__tgt_target_data_begin_depend", EventKind::enter},
    {"__tgt_target_data_begin_nowait_depend", EventKind::enter, Trait::nowait},
    {"__tgt_target_data_end_depend", EventKind::exit},
    {"__tgt_target_data_end_nowait_depend", EventKind::exit, Trait::nowait},
    {"acc_get_property", EventKind::select_device, Trait::openacc},
});

/// A row of `entry_points`.
enum class EntryPoint : std::uint8_t { none = 0 };
static_assert(entry_points.size() <= UINT8_MAX + 1);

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

/// Not constexpr, so that a constant with a wrong name does not compile.
inline EntryPoint no_entry_point_has_this_name() { return EntryPoint::none; }

constexpr EntryPoint entry_point_named(std::string_view symbol) {
  const EntryPoint found =
      first_entry_point([&](const EntryPointRow& row) { return row.symbol == symbol; });
  return found != EntryPoint::none ? found : no_entry_point_has_this_name();
}

/// For the functions that make more than one kind of call.
constexpr EntryPoint entry_point_named(std::string_view symbol, EventKind kind) {
  const EntryPoint found = first_entry_point(
      [&](const EntryPointRow& row) { return row.symbol == symbol && row.kind == kind; });
  return found != EntryPoint::none ? found : no_entry_point_has_this_name();
}

constexpr EntryPoint default_entry_point(EventKind kind) {
  return first_entry_point([&](const EntryPointRow& row) { return row.kind == kind; });
}

}  // namespace tofrom
