#include "engine/rules.h"

#include <array>
#include <cstdlib>

#include "engine/rule_sets.h"

namespace tofrom {
namespace {

template <class... Word>
constexpr auto words(Word... word) {
  return std::array<std::string_view, sizeof...(word)>{word...};
}

template <class Value>
constexpr auto words_of = words();
template <>
constexpr auto words_of<bool> = words("false", "true");
template <>
constexpr auto words_of<Blocks> = words("per_entry", "per_construct");
template <>
constexpr auto words_of<Attachment> = words("shadowed", "counted");
template <>
constexpr auto words_of<Counting> = words("by_kind", "once_per_construct", "dynamic_share");
template <>
constexpr auto words_of<Removal> = words("by_last_user", "after_items", "at_once");
template <>
constexpr auto words_of<Partial> = words("ignore", "accept", "abort");
template <>
constexpr auto words_of<Grouping> = words("map_each", "by_first_item");
template <>
constexpr auto words_of<Association> =
    words("by_first_address", "refuse_overlap", "abort_on_overlap");

#define RULE(member, meaning)                                                        \
  RuleDescription {                                                                  \
    #member, meaning, words_of<decltype(Rules{}.member)>,                            \
        [](const Rules& rules) { return static_cast<std::uint64_t>(rules.member); }, \
        [](Rules& rules, std::uint64_t value) {                                      \
          rules.member = static_cast<decltype(rules.member)>(value);                 \
        }                                                                            \
  }
#define MODEL_RULES(member, meaning) RULE(openmp.member, meaning), RULE(openacc.member, meaning)

constexpr std::array descriptions{
    RULE(blocks, "Whether new entries have a block each, or share one for the construct"),
    RULE(attachment, "Whether attached pointers are remembered by value or counted"),
    RULE(splay_tree,
         "Of several entries that a range overlaps, a lookup finds the highest in a splay tree; "
         "otherwise the first"),
    RULE(exits_in_reverse, "Items leave from last to first"),
    RULE(implicit_may_overlap,
         "An implicit map of partly present data uses the entry that is there"),
    RULE(empty_section_matches_base,
         "A zero-length section between an entry's base and its first byte finds that entry"),
    RULE(sole_reference_is_new,
         "An uncounted item takes an entry with one reference for new, however old it is"),
    RULE(mapper_head_is_counted, "The first item that a mapper pushes takes and drops a reference"),
    RULE(delete_resets_uncounted, "`delete` on a member sets its structure's count to 1"),
    RULE(upload_spares_attached, "A map copies nothing to a range that holds an attached pointer"),
    RULE(update_resends_attached, "`update to` sends every attached pointer of the entry again"),
    RULE(update_skips_empty,
         "`update` makes no transfer of 0 bytes, unless the data must be present"),
    RULE(attach_always, "A pointer is attached even if neither it nor its target is new"),
    RULE(null_attach_aborts, "To attach a null pointer aborts"),
    RULE(absent_address_is_host,
         "`use_device_ptr` of absent data gives the host address, not null"),
    RULE(members_leak_block,
         "A block is never freed if it held two or more members that share a count"),
    RULE(link_has_placeholder,
         "A `link` variable has an entry for its pointer, which a map replaces"),
    RULE(unload_removes_variables,
         "An image takes its variables with it; otherwise the last one resets the runtime"),
    RULE(copies_are_unchecked, "The memcpy routines pass on null addresses and copies of 0 bytes"),
    RULE(copies_stay_on_device,
         "A copy within a device is one operation, and one between two is refused"),
    RULE(missing_device_aborts,
         "A call for a device that does not exist aborts; otherwise it stays on the host"),
    RULE(requires_call_is_obeyed, "`__tgt_register_requires` can ask for unified shared memory"),
    RULE(zero_copy, "All data stays in the host's storage, even with `close`, as on an APU"),
    RULE(order_transfers, "A transfer to an entry records an event that other threads wait for"),
    RULE(offload_mandatory, "A directive aborts if there is no device"),
    RULE(struct_alignment, "A partly mapped structure keeps its alignment up to this many bytes"),
    RULE(packed_firstprivate_bytes, "Firstprivate variables up to this size share one block"),
    RULE(pooled_bytes, "Freed blocks up to this size are reused, oldest first, for the same size"),
    RULE(device_environment_bytes,
         "The size of the settings uploaded with a GPU image, or 0 if none are reported"),
    RULE(merged_upload_bytes, "A construct's uploads up to this size are merged"),
    RULE(merged_gap_bytes, "Merged uploads lie less than this far apart"),
    MODEL_RULES(counting, "How references are counted"),
    MODEL_RULES(removal, "When an entry with no references goes"),
    MODEL_RULES(grouping, "How `enter data` divides its items into blocks"),
    MODEL_RULES(association, "What an association that overlaps does"),
    MODEL_RULES(partial_exit, "What `exit data` does with partly present data"),
    MODEL_RULES(partial_update, "What `update` does with partly present data"),
    MODEL_RULES(partial_present_update, "What it does if the data must be present"),
    MODEL_RULES(argument_table, "A kernel's block begins with a table of its arguments' addresses"),
    MODEL_RULES(members_share_count,
                "Members that are mapped together have one count, and leave together"),
    MODEL_RULES(descriptor_pointers_count,
                "Each pointer in a new descriptor takes a reference to it"),
    MODEL_RULES(copies_by_word,
                "An entry that ever had an attachment is copied 8 bytes at a time, skipping "
                "attached words"),
    MODEL_RULES(absent_pointer_aborts, "To attach or detach a pointer that is not present aborts"),
    MODEL_RULES(allocates_empty_blocks, "A routine asks the device for a block of 0 bytes"),
    MODEL_RULES(null_is_present, "The null pointer is present"),
};

constexpr std::array sets{RuleSet{"gcc-12", "gcc", 12, Lowering::gcc, gcc_12},
                          RuleSet{"llvm-22", "llvm", 22, Lowering::clang_22, llvm_22}};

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
