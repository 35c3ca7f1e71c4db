// The rules of GCC's releases.
#pragma once

#include "engine/rule_table.h"

namespace tofrom::rule_table {

inline constexpr std::array gcc_12_settings{
    observed("blocks", "per_construct"),
    observed("attachment", "counted"),
    observed("splay_tree", "true"),
    observed("implicit_may_overlap", "true"),
    observed("update_skips_empty", "true"),
    observed("null_attach_aborts", "true"),
    observed("members_leak_block", "true"),
    observed("link_has_placeholder", "true"),
    observed("unload_removes_variables", "true"),
    observed("copies_are_unchecked", "true"),
    observed("copies_stay_on_device", "true"),
    observed("empty_range_is_absent", "true"),
    observed("merged_upload_bytes", "32768"),
    observed("merged_gap_bytes", "4096"),
    observed("members_copy_back", "true"),
    observed("needless_detach_aborts", "true"),
    observed("openmp.counting", "once_per_construct"),
    observed("openmp.removal", "after_items"),
    observed("openmp.grouping", "map_each"),
    observed("openmp.association", "refuse_overlap"),
    observed("openmp.partial_exit", "accept"),
    observed("openmp.partial_update", "abort"),
    observed("openmp.argument_table", "true"),
    observed("openmp.members_share_count", "true"),
    observed("openmp.copies_by_word", "true"),
    observed("openmp.allocates_empty_blocks", "true"),
    observed("openmp.null_is_present", "true"),
    observed("openacc.counting", "dynamic_share"),
    observed("openacc.removal", "at_once"),
    observed("openacc.grouping", "by_first_item"),
    observed("openacc.association", "abort_on_overlap"),
    observed("openacc.partial_exit", "abort"),
    observed("openacc.partial_update", "ignore"),
    observed("openacc.partial_present_update", "accept"),
    observed("openacc.descriptor_pointers_count", "true"),
    observed("openacc.absent_pointer_aborts", "true"),
    read_in("gomp_vfatal", "error_exit_status", "1"),
    read_in("omp_target_associate_ptr", "refusal_errno", "22"),
    read_in("gomp_map_vars_existing", "always_present_is_unknown", "true"),
    read_in("gomp_exit_data", "idle_exit_detaches", "true"),
    read_in("gomp_to_device_kind_p", "present_is_merged", "true"),
    read_in("gomp_map_val", "absent_pointer_is_host", "false"),
    read_in("gomp_map_vars_internal", "unordered_members", "unknown"),
    read_in("gomp_map_vars_internal", "openmp.descriptor_pointers_count", "false"),
    read_in("gomp_map_vars_internal", "link_pointer_keeps_offset", "false"),
    read_in("gomp_map_vars_internal", "empty_section_matches_base", "false"),
    read_in("gomp_copy_host2dev", "order_transfers", "false"),
    read_in("gomp_load_image_to_device", "device_environment_bytes", "0"),
    assumed("it has no such call", "requires_call_is_obeyed"),
    assumed("it has no such call", "fill_is_upload"),
    assumed("it has no strided updates", "strides_are_exact", "true"),
    assumed("it has no such modifier", "knows_zero", "true"),
    assumed("it has no such modifier", "openmp.partial_present_update", "abort"),
    assumed("it counts each item", "openacc.deletion"),
    assumed("it is no specification", "flags_undefined"),
    assumed("it is no specification", "partial_is_undefined"),
};
inline constexpr RuleSet gcc_12 = with_values({
    .name = "gcc-12",
    .family = "gcc",
    .version = 12,
    .lowering = Lowering::gcc,
    .title = "libgomp 12.2",
    .usual = {Basis::observed},
    .settings = gcc_12_settings,
});

inline constexpr std::array gcc_14_settings{
    observed("openacc.argument_table", "true"),
    observed("null_attach_aborts", "false"),
    observed("present_copies_back", "true"),
    observed("always_present_is_unknown", "false"),
    read_in("omp_target_is_present", "null_needs_device", "true"),
    read_in("gomp_copy_back_icvs", "kernel_returns_settings", "true"),
    read_in("resolve_device", "invalid_device_aborts", "true"),
    read_in("gomp_map_vars_internal", "absent_pointer_is_host", "true"),
    read_in("gomp_map_vars_internal", "unordered_members", "same_element"),
    read_in("gomp_map_vars_internal", "members_may_repeat", "true"),
    read_in("gomp_map_vars_internal", "private_attaches", "true"),
    read_in("gomp_map_fields_existing", "empty_member_looks_ahead", "true"),
    read_in("gomp_to_device_kind_p", "present_is_merged", "false"),
    read_in("GOMP_target_enter_exit_data", "repointing_joins_group", "true"),
    read_in("goacc_enter_data_internal", "declared_descriptor_is_set", "true"),
    read_in("acc_unmap_data", "unmap_needs_own_mapping", "true"),
    read_in("omp_target_memcpy_rect_worker", "rectangles_cross_devices", "true"),
};
inline constexpr RuleSet gcc_14 = with_values({
    .name = "gcc-14",
    .family = "gcc",
    .version = 14,
    .lowering = Lowering::gcc,
    .title = "libgomp 14.2",
    .parent = &gcc_12,
    .usual = {Basis::read_in_source},
    .settings = gcc_14_settings,
});

inline constexpr std::array gcc_16_settings{
    observed("openmp.null_is_present", "false"),
    read_in("omp_target_is_present", "null_needs_device", "false"),
    read_in("gomp_merge_iterator_maps", "knows_iterators", "true"),
    read_in("gomp_map_vars_internal", "openmp.absent_target", "tolerate"),
    read_in("gomp_map_vars_internal", "unordered_members", "ascending"),
    read_in("gomp_map_vars_internal", "present_defers_to_descriptor", "true"),
    read_in("gomp_map_vars_internal", "link_pointer_keeps_offset", "true"),
    read_in("memcpy_tofrom_device", "openacc.skips_empty_copies", "true"),
};
inline constexpr RuleSet gcc_16 = with_values({
    .name = "gcc-16",
    .family = "gcc",
    .version = 16,
    .lowering = Lowering::gcc,
    .title = "libgomp 16.2",
    .parent = &gcc_14,
    .usual = {Basis::read_in_source},
    .settings = gcc_16_settings,
});

// "OpenACC 2.6 deep copy: libgomp parts", by Julian Brown, on the gcc-patches list.
inline constexpr std::array gcc_2019_settings{
    read_in("goacc_exit_data_internal", "openacc.counting", "virtual_share"),
    read_in("goacc_exit_data_internal", "openacc.members_copy_back", "false"),
    read_in("goacc_exit_data_internal", "openacc.absent_pointer_aborts", "true"),
    read_in("goacc_enter_data_internal", "openacc.grouping", "item_by_item"),
    read_in("gomp_map_vars_internal", "openacc.attach_takes_reference", "true"),
    read_in("gomp_map_vars_internal", "openacc.descriptor_pointers_count", "true"),
};
inline constexpr RuleSet gcc_2019 = with_values({
    .name = "gcc-2019",
    .family = "gcc",
    .version = 2019,
    .lowering = Lowering::gcc,
    .title = "libgomp with the OpenACC deep-copy patch of 2019",
    .parent = &gcc_12,
    .usual = {Basis::assumed, "the patch does not show it"},
    .settings = gcc_2019_settings,
});

}  // namespace tofrom::rule_table
