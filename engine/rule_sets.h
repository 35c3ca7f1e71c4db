// The values of each runtime's rules. Private to this folder.
#pragma once

#include "engine/rules.h"

namespace tofrom {

// Read in libomptarget 22.1.8 (omptarget.cpp, OpenMP/Mapping.cpp, MemoryManager.h). The tests
// change each value that the host device can show, and see the real runtime disagree. It has no
// OpenACC of its own: compilers lower that to the same calls.
inline constexpr ModelRules llvm_22_model{
    .counting = Counting::by_kind,
    .removal = Removal::by_last_user,
    .association = Association::by_first_address,
    .partial_exit = Partial::ignore,
    .partial_update = Partial::ignore,
    .partial_present_update = Partial::abort,
};
inline constexpr Rules llvm_22{
    .blocks = Blocks::per_entry,
    .attachment = Attachment::shadowed,
    .exits_in_reverse = true,
    .implicit_may_overlap = true,
    .empty_section_matches_base = true,
    .sole_reference_is_new = true,
    .delete_resets_uncounted = true,
    .upload_spares_attached = true,
    .update_resends_attached = true,
    .absent_address_is_host = true,
    .missing_device_aborts = true,
    .order_transfers = true,
    .struct_alignment = 16,
    .packed_firstprivate_bytes = 1024,
    .pooled_bytes = 8192,
    .device_environment_bytes = 48,
    .openmp = llvm_22_model,
    .openacc = llvm_22_model,
};

// Read in libgomp 12.2 (target.c, oacc-mem.c, oacc-parallel.c), and tested in the same way.
inline constexpr Rules gcc_12{
    .blocks = Blocks::per_construct,
    .attachment = Attachment::counted,
    .splay_tree = true,
    .implicit_may_overlap = true,
    .update_skips_empty = true,
    .null_attach_aborts = true,
    .members_leak_block = true,
    .link_has_placeholder = true,
    .unload_removes_variables = true,
    .copies_are_unchecked = true,
    .copies_stay_on_device = true,
    .merged_upload_bytes = 32768,
    .merged_gap_bytes = 4096,
    .openmp =
        {
            .counting = Counting::once_per_construct,
            .removal = Removal::after_items,
            .grouping = Grouping::map_each,
            .association = Association::refuse_overlap,
            .partial_exit = Partial::accept,
            .partial_update = Partial::abort,
            .partial_present_update = Partial::abort,
            .argument_table = true,
            .members_share_count = true,
            .copies_by_word = true,
            .allocates_empty_blocks = true,
            .null_is_present = true,
        },
    .openacc =
        {
            .counting = Counting::dynamic_share,
            .removal = Removal::at_once,
            .grouping = Grouping::by_first_item,
            .association = Association::abort_on_overlap,
            .partial_exit = Partial::abort,
            .partial_update = Partial::ignore,
            .partial_present_update = Partial::accept,
            .descriptor_pointers_count = true,
            .absent_pointer_aborts = true,
        },
};

}  // namespace tofrom
