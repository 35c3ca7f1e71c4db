#include "engine/rules.h"

#include <array>
#include <cstdlib>

namespace tofrom {
namespace {

constexpr auto descriptions = std::to_array<RuleDescription>({
    {"implicit_may_overlap", &Rules::implicit_may_overlap,
     "An implicit map of partly present data uses the entry that is there"},
    {"empty_section_matches_base", &Rules::empty_section_matches_base,
     "A zero-length section between an entry's base and its first byte finds that entry"},
    {"sole_reference_is_new", &Rules::sole_reference_is_new,
     "An uncounted item takes an entry with one reference for new, however old it is"},
    {"mapper_head_is_counted", &Rules::mapper_head_is_counted,
     "The first item that a mapper pushes takes and drops a reference"},
    {"delete_resets_uncounted", &Rules::delete_resets_uncounted,
     "`delete` on a member sets its structure's count to 1"},
    {"upload_spares_attached", &Rules::upload_spares_attached,
     "A map copies nothing to a range that holds an attached pointer"},
    {"update_resends_attached", &Rules::update_resends_attached,
     "`update to` sends every attached pointer of the entry again"},
    {"attach_always", &Rules::attach_always,
     "A pointer is attached even if neither it nor its target is new"},
    {"absent_address_is_host", &Rules::absent_address_is_host,
     "`use_device_ptr` of absent data gives the host address, not null"},
    {"requires_call_is_obeyed", &Rules::requires_call_is_obeyed,
     "`__tgt_register_requires` can ask for unified shared memory"},
    {"zero_copy", &Rules::zero_copy,
     "All data stays in the host's storage, even with `close`, as on an APU"},
    {"order_transfers", &Rules::order_transfers,
     "A transfer to an entry records an event that other threads wait for"},
    {"offload_mandatory", &Rules::offload_mandatory, "A directive aborts if there is no device"},
    {"struct_alignment", &Rules::struct_alignment,
     "A partly mapped structure keeps its alignment up to this many bytes"},
    {"packed_firstprivate_bytes", &Rules::packed_firstprivate_bytes,
     "Firstprivate variables up to this size share one block"},
    {"pooled_bytes", &Rules::pooled_bytes,
     "Freed blocks up to this size are reused, oldest first, for the same size"},
    {"device_environment_bytes", &Rules::device_environment_bytes,
     "The size of the settings uploaded with a GPU image, or 0 if none are reported"},
});

// Read in libomptarget 22.1.8 (omptarget.cpp, OpenMP/Mapping.cpp, MemoryManager.h). The tests
// change each value that the host device can show, and see the real runtime disagree.
constexpr Rules llvm_22{
    .implicit_may_overlap = true,
    .empty_section_matches_base = true,
    .sole_reference_is_new = true,
    .mapper_head_is_counted = false,
    .delete_resets_uncounted = true,
    .upload_spares_attached = true,
    .update_resends_attached = true,
    .attach_always = false,
    .absent_address_is_host = true,
    .requires_call_is_obeyed = false,
    .zero_copy = false,
    .order_transfers = true,
    .offload_mandatory = false,
    .struct_alignment = 16,
    .packed_firstprivate_bytes = 1024,
    .pooled_bytes = 8192,
    .device_environment_bytes = 48,
};

constexpr std::array sets{RuleSet{"llvm", 22, llvm_22}};

}  // namespace

std::span<const RuleDescription> rule_descriptions() { return descriptions; }

std::span<const RuleSet> rule_sets() { return sets; }

const RuleSet* nearest_rule_set(std::string_view family, int version) {
  const RuleSet* best = nullptr;
  for (const RuleSet& set : sets) {
    if (set.family != family) continue;
    if (best == nullptr || version == 0 ||
        std::abs(set.version - version) <= std::abs(best->version - version)) {
      best = &set;
    }
  }
  return best;
}

}  // namespace tofrom
