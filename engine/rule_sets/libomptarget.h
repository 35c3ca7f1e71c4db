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
    read_in("checkDevice", "offload_mandatory", "false"),
    read_in("loadImagesOntoDevice", "link_has_placeholder", "false"),
    read_in("PluginManager::unregisterLib", "unload_removes_variables", "false"),
    read_in("omp_target_memcpy", "openmp.skips_empty_copies", "false"),
    read_in("omp_target_memcpy_rect", "rectangles_cross_devices", "true"),
    assumed("it counts each item", "openmp.deletion"),
    assumed("it is no specification", "openmp.flags_undefined"),
    assumed("it is no specification", "openmp.partial_is_undefined"),
    assumed("it has no OpenACC", "knows_zero", "true"),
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

}  // namespace tofrom::rule_table
