// The rules of the specifications. What one leaves open, such as how memory is allocated, is as in
// a runtime, so that a comparison with that shows only departures.
#pragma once

#include "engine/rule_sets/libgomp.h"
#include "engine/rule_sets/libomptarget.h"

namespace tofrom::rule_table {

inline constexpr std::array openmp_6_0_settings{
    section("7.9.6", "openmp.counting", "once_per_construct"),
    section("7.9.6", "mapper_head_is_counted", "true"),
    section("7.9.6", "sole_reference_is_new", "false"),
    section("7.9.6", "attachment", "shadowed"),
    section("7.9.6", "attach_always", "false"),
    section("7.9.6", "pointer_and_object_always_attaches", "false"),
    section("7.9.6", "implicit_may_overlap", "true"),
    section("7.9.6", "openmp.partial_exit", "abort"),
    section("7.9.6", "openmp.flags_undefined", "true"),
    section("7.9.6", "openmp.partial_is_undefined", "true"),
    section("7.9.6", "openmp.members_copy_back", "true"),
    section("7.9.6", "openmp.absent_exit_aborts", "false"),
    section("7.10", "upload_spares_attached", "false"),
    section("7.10", "upload_resends_attached", "true"),
    section("7.10", "update_resends_attached", "true"),
    section("7.10", "strides_are_exact", "true"),
    section("7.10", "openmp.partial_present_update", "abort"),
    section("7.9.6", "empty_section_matches_base", "true"),
    unchecked("25.5", "openmp.association", "refuse_overlap"),
    section("7.9.6", "openmp.deletion", "with_own_copy"),
    unchecked("7.9.6", "absent_pointer_is_host", "true"),
    assumed("only OpenACC has it", "knows_zero", "true"),
};
inline constexpr RuleSet openmp_6_0 =
    child_of(llvm_22, {.name = "openmp-6.0",
                       .family = "openmp",
                       .version = 60,
                       .lowering = Lowering::openmp,
                       .title = "The OpenMP specification, version 6.0",
                       .usual = {Basis::assumed, "the specification leaves it open"},
                       .settings = openmp_6_0_settings});

inline constexpr std::array openmp_5_2_settings{
    section("5.8.3", "openmp.counting", ""),
    section("5.8.3", "mapper_head_is_counted", ""),
    section("5.8.3", "sole_reference_is_new", ""),
    unchecked("5.8.3", "attachment", ""),
    unchecked("5.8.3", "attach_always", ""),
    unchecked("5.8.3", "pointer_and_object_always_attaches", ""),
    unchecked("5.8.3", "implicit_may_overlap", ""),
    unchecked("5.8.3", "openmp.partial_exit", ""),
    unchecked("5.8.3", "openmp.flags_undefined", ""),
    unchecked("5.8.3", "openmp.partial_is_undefined", ""),
    unchecked("5.8.3", "openmp.members_copy_back", ""),
    unchecked("5.8.3", "openmp.absent_exit_aborts", ""),
    unchecked("5.9", "upload_spares_attached", ""),
    unchecked("5.9", "upload_resends_attached", ""),
    unchecked("5.9", "update_resends_attached", ""),
    unchecked("5.9", "strides_are_exact", ""),
    unchecked("5.9", "openmp.partial_present_update", ""),
    unchecked("5.8.6", "empty_section_matches_base", ""),
    unchecked("18.8.9", "openmp.association", ""),
    section("5.8.3", "openmp.deletion", "without_copy"),
    section("5.8.6", "absent_pointer_is_host", ""),
};
inline constexpr RuleSet openmp_5_2 =
    child_of(openmp_6_0, {.name = "openmp-5.2",
                          .family = "openmp",
                          .version = 52,
                          .lowering = Lowering::openmp,
                          .title = "The OpenMP specification, version 5.2",
                          .usual = {Basis::assumed, "the specification leaves it open"},
                          .settings = openmp_5_2_settings});

inline constexpr std::array openacc_3_3_settings{
    section("2.6.7", "openacc.counting", "dynamic_share"),
    section("2.6.7", "openacc.removal", "at_once"),
    section("2.7.7", "openacc.grouping", "item_by_item"),
    section("2.6.8", "attachment", "counted"),
    section("2.7.2", "openacc.attach_repoints", "true"),
    section("2.7.2", "openacc.needless_detach_aborts", "false"),
    section("2.7.2", "openacc.absent_pointer_aborts", "false"),
    section("2.7.11", "openacc.idle_exit_detaches", "false"),
    section("2.7.11", "openacc.absent_exit_aborts", "false"),
    section("2.6.4", "openacc.copies_by_word", "false"),
    section("2.7.10", "absent_pointer_is_host", "true"),
    section("3.2", "openacc.association", "abort_on_overlap"),
    section("3.2", "unmap_needs_no_region", "true"),
    section("3.2.25", "empty_range_is_absent", "false"),
    unchecked("2.7.2", "openacc.absent_target", "skip"),
    unchecked("2.7.2", "null_attach_aborts", "false"),
    unchecked("2.7.3", "openacc.partial_exit", "abort"),
    unchecked("2.7.3", "openacc.flags_undefined", "true"),
    unchecked("2.7.9", "knows_zero", "true"),
    unchecked("2.14.4", "openacc.partial_present_update", "abort"),
    unchecked("3.2", "unmap_needs_own_mapping", "true"),
    unchecked("3.2", "host_address_is_exact", "true"),
    unchecked("3.2", "device_choice_aborts", "false"),
    unchecked("2.13", "declared_descriptor_is_set", "true"),
};
inline constexpr RuleSet openacc_3_3 =
    child_of(gcc_12, {.name = "openacc-3.3",
                      .family = "openacc",
                      .version = 33,
                      .lowering = Lowering::openacc,
                      .title = "The OpenACC specification, version 3.3",
                      .usual = {Basis::assumed, "the specification leaves it open"},
                      .settings = openacc_3_3_settings});

inline constexpr std::array openacc_2_6_settings{
    section("2.7.10", "openacc.absent_exit_aborts", "true"),
    section("2.7.10", "openacc.idle_exit_detaches", "true"),
    section("3.2", "openacc.needless_detach_aborts", ""),
    section("3.2", "openacc.absent_pointer_aborts", ""),
    section("3.2", "unmap_needs_no_region", ""),
    unchecked("2.7.8", "knows_zero", "false"),
};
inline constexpr RuleSet openacc_2_6 =
    child_of(openacc_3_3, {.name = "openacc-2.6",
                           .family = "openacc",
                           .version = 26,
                           .lowering = Lowering::openacc,
                           .title = "The OpenACC specification, version 2.6",
                           .usual = {Basis::assumed, "taken to be as in 3.3"},
                           .settings = openacc_2_6_settings});

}  // namespace tofrom::rule_table
