// The rules of LLVM's releases.
#pragma once

#include "engine/rule_table.h"

namespace tofrom::rule_table {

inline constexpr std::array llvm_22_settings{
    observed("blocks", "per_entry"),
    observed("attachment", "shadowed"),
    observed("exits_in_reverse", "true"),
    observed("implicit_may_overlap", "true"),
    observed("empty_section_matches_base", "true"),
    observed("sole_reference_is_new", "true"),
    observed("delete_resets_uncounted", "true"),
    observed("upload_spares_attached", "true"),
    observed("update_resends_attached", "true"),
    observed("pointer_and_object_always_attaches", "true"),
    observed("absent_address_is_host", "true"),
    observed("missing_device_aborts", "true"),
    observed("fill_is_upload", "true"),
    observed("knows_attach", "true"),
    observed("last_image_resets", "true"),
    observed("struct_alignment", "16"),
    observed("packed_firstprivate_bytes", "1024"),
    observed("pooled_bytes", "8192"),
    observed("device_environment_bytes", "48"),
    observed("counting", "by_kind"),
    observed("removal", "by_last_user"),
    observed("association", "by_first_address"),
    observed("partial_exit", "ignore"),
    observed("partial_update", "ignore"),
    observed("partial_present_update", "abort"),
    observed("members_copy_back", "true"),
    read_in("targetDataBegin", "upload_resends_attached", "false"),
    read_in("processDataBefore", "absent_pointer_is_host", "true"),
    read_in("MappingInfoTy::getTargetPointer", "order_transfers", "true"),
    read_in("targetDataEnd", "last_download_is_ordered", "true"),
    read_in("checkDevice", "offload_mandatory", "false"),
    read_in("loadImagesOntoDevice", "link_has_placeholder", "false"),
    read_in("PluginManager::unregisterLib", "unload_removes_variables", "false"),
    read_in("omp_target_memcpy", "openmp.skips_empty_copies", "false"),
    read_in("omp_target_memcpy_rect", "rectangles_cross_devices", "true"),
    read_in("omp_target_is_present", "null_needs_device", "false"),
    assumed("it has no such number", "invalid_device_aborts"),
    assumed("it never downloads them", "kernel_returns_settings"),
    assumed("it is no specification", "openmp.flags_undefined"),
    assumed("it has no OpenACC", "device_choice_aborts"),
    assumed("it has no OpenACC", "empty_range_is_absent", "true"),
    assumed("it has no OpenACC", "unmap_needs_own_mapping"),
    assumed("it has no OpenACC", "unmap_needs_no_region"),
    assumed("compilers lower OpenACC to OpenMP's calls", "openacc.*"),
};
inline constexpr RuleSet llvm_22 = with_values({
    .name = "llvm-22",
    .family = "llvm",
    .version = 22,
    .lowering = Lowering::clang_22,
    .title = "libomptarget 22.1.8",
    .usual = {Basis::observed},
    .settings = llvm_22_settings,
});

inline constexpr std::array llvm_19_settings{
    observed("knows_attach", "false"),
    observed("upload_spares_attached", "false"),
    observed("absent_address_is_host", "false"),
    observed("empty_section_matches_earlier", "true"),
    observed("only_directives_load_images", "true"),
    read_in("processDataBefore", "absent_pointer_is_host", "true"),
    read_in("DeviceTy::loadBinary", "device_environment_bytes", "0"),
};
inline constexpr RuleSet llvm_19 = child_of(llvm_22, {.name = "llvm-19",
                                                      .family = "llvm",
                                                      .version = 19,
                                                      .lowering = Lowering::clang_14,
                                                      .title = "libomptarget 19.1.7",
                                                      .usual = {Basis::read_in_source},
                                                      .settings = llvm_19_settings});

inline constexpr std::array llvm_16_settings{
    observed("padding_widens_host", "true"),
    observed("struct_alignment", "8"),
    observed("shadows_follow_item", "true"),
    observed("shadows_outlive_entry", "true"),
    observed("update_downloads_first", "true"),
    observed("maps_copy_empty", "true"),
    observed("packing_adds_remainder", "true"),
    observed("routines_refuse_missing_device", "true"),
    observed("requires_call_is_obeyed", "true"),
    read_in("RTLsTy::unregisterLib", "last_image_resets", "false"),
    read_in("initLibrary", "ignores_indirect", "true"),
    read_in("processDataBefore", "absent_pointer_is_host", "true"),
};
inline constexpr RuleSet llvm_16 = child_of(llvm_19, {.name = "llvm-16",
                                                      .family = "llvm",
                                                      .version = 16,
                                                      .lowering = Lowering::clang_14,
                                                      .title = "libomptarget 16.0.6",
                                                      .usual = {Basis::read_in_source},
                                                      .settings = llvm_16_settings});

inline constexpr std::array llvm_15_settings{
    observed("removal", "after_list"),
    observed("unified_update_is_present", "true"),
    observed("empty_private_is_allocated", "true"),
    observed("order_transfers", "true"),
    observed("last_download_is_ordered", "true"),
    read_in("processDataBefore", "absent_pointer_is_host", "false"),
    read_in("the host plugin's __tgt_rtl_data_alloc", "pooled_bytes", "0"),
};
inline constexpr RuleSet llvm_15 = child_of(llvm_16, {.name = "llvm-15",
                                                      .family = "llvm",
                                                      .version = 15,
                                                      .lowering = Lowering::clang_14,
                                                      .title = "libomptarget 15.0.6",
                                                      .usual = {Basis::read_in_source},
                                                      .settings = llvm_15_settings});

inline constexpr std::array llvm_14_settings{
    observed("last_decrement_waits", "true"),
    observed("last_download_is_ordered", "false"),
    observed("delete_resets_uncounted", "false"),
    observed("empty_section_matches_base", "false"),
    observed("empty_section_matches_earlier", "false"),
};
inline constexpr RuleSet llvm_14 = child_of(llvm_15, {.name = "llvm-14",
                                                      .family = "llvm",
                                                      .version = 14,
                                                      .lowering = Lowering::clang_14,
                                                      .title = "libomptarget 14.0.6",
                                                      .usual = {Basis::read_in_source},
                                                      .settings = llvm_14_settings});

}  // namespace tofrom::rule_table
