// The key, values and meaning of each rule. Private to this folder.
#pragma once

#include <array>

#include "engine/rules.h"

namespace tofrom::rule_table {

template <class... Word>
constexpr auto words(Word... word) {
  return std::array<std::string_view, sizeof...(word)>{word...};
}

template <class Value>
inline constexpr auto words_of = words();
template <>
inline constexpr auto words_of<bool> = words("false", "true");
template <>
inline constexpr auto words_of<Blocks> = words("per_entry", "per_construct");
template <>
inline constexpr auto words_of<Attachment> = words("shadowed", "counted");
template <>
inline constexpr auto words_of<Counting> =
    words("by_kind", "once_per_construct", "dynamic_share", "virtual_share");
template <>
inline constexpr auto words_of<Removal> =
    words("by_last_user", "after_items", "at_once", "after_list");
template <>
inline constexpr auto words_of<Partial> = words("ignore", "accept", "abort");
template <>
inline constexpr auto words_of<Grouping> = words("map_each", "by_first_item", "item_by_item");
template <>
inline constexpr auto words_of<Association> =
    words("by_first_address", "refuse_overlap", "abort_on_overlap");
template <>
inline constexpr auto words_of<Deletion> = words("if_first", "without_copy", "with_own_copy");
template <>
inline constexpr auto words_of<AbsentTarget> = words("abort", "tolerate", "skip");
template <>
inline constexpr auto words_of<Unordered> = words("unknown", "same_element", "ascending");

#define RULE(member, scope, meaning)                                                 \
  RuleDescription {                                                                  \
    #member, Scope::scope, meaning, words_of<decltype(Rules{}.member)>,              \
        [](const Rules& rules) { return static_cast<std::uint64_t>(rules.member); }, \
        [](Rules& rules, std::uint64_t value) {                                      \
          rules.member = static_cast<decltype(rules.member)>(value);                 \
        }                                                                            \
  }
#define MODEL_RULES(member, scope, meaning) \
  RULE(openmp.member, scope, meaning), RULE(openacc.member, scope, meaning)

inline constexpr std::array descriptions{
    RULE(blocks, all, "Whether new entries have a block each, or share one for the construct"),
    RULE(attachment, all, "Whether attached pointers are remembered by value or counted"),
    RULE(splay_tree, all,
         "Of several entries that a range overlaps, a lookup finds the highest in a splay tree; "
         "otherwise the first"),
    RULE(exits_in_reverse, all, "Items leave from last to first"),
    RULE(implicit_may_overlap, all,
         "An implicit map of partly present data uses the entry that is there"),
    RULE(empty_section_matches_base, all,
         "A zero-length section between an entry's base and its first byte finds that entry"),
    RULE(sole_reference_is_new, per_entry,
         "An uncounted item takes an entry with one reference for new, however old it is"),
    RULE(mapper_head_is_counted, per_entry,
         "The first item that a mapper pushes takes and drops a reference"),
    RULE(delete_resets_uncounted, per_entry,
         "`delete` on a member sets its structure's count to 1"),
    RULE(upload_spares_attached, per_entry,
         "A map copies nothing to a range that holds an attached pointer"),
    RULE(update_resends_attached, all,
         "`update to` sends every attached pointer of the entry again"),
    RULE(update_skips_empty, all,
         "`update` makes no transfer of 0 bytes, unless the data must be present"),
    RULE(attach_always, shadowed, "A pointer is attached even if neither it nor its target is new"),
    RULE(null_attach_aborts, counted, "To attach a null pointer aborts"),
    RULE(absent_address_is_host, all,
         "`use_device_ptr` of absent data gives the host address, not null"),
    RULE(members_leak_block, per_construct,
         "A block is never freed if it held two or more members that share a count"),
    RULE(link_has_placeholder, all,
         "A `link` variable has an entry for its pointer, which a map replaces"),
    RULE(unload_removes_variables, all, "An image takes its variables with it"),
    RULE(copies_are_unchecked, all,
         "The memcpy routines pass on null addresses and copies of 0 bytes"),
    RULE(copies_stay_on_device, all,
         "A copy within a device is one operation, and one between two is refused"),
    RULE(missing_device_aborts, all,
         "A call for a device that does not exist aborts; otherwise it stays on the host"),
    RULE(requires_call_is_obeyed, all,
         "`__tgt_register_requires` can ask for unified shared memory"),
    RULE(zero_copy, per_entry,
         "All data stays in the host's storage, even with `close`, as on an APU"),
    RULE(order_transfers, all,
         "An upload to an entry records an event that other threads wait for"),
    RULE(last_download_is_ordered, per_entry,
         "The copy back for an entry's last reference records an event, as uploads do"),
    RULE(offload_mandatory, all, "A directive aborts if there is no device"),
    RULE(offload_disabled, all, "Directives stay on the host, even if routines find devices"),
    RULE(always_present_is_unknown, per_construct,
         "A map with both `always` and `present` aborts, and such an update does nothing"),
    RULE(unordered_members, per_construct,
         "What members must satisfy whose order the compiler does not know"),
    RULE(upload_resends_attached, per_entry,
         "A map that copies over attached pointers sends them again"),
    RULE(pointer_and_object_always_attaches, per_entry,
         "An item that maps a pointer with its target attaches even if neither is new"),
    RULE(strides_are_exact, all, "A strided update moves the elements that the section names"),
    RULE(absent_pointer_is_host, all,
         "A pointer to absent data keeps its host value on the device; otherwise it is null"),
    RULE(present_is_merged, per_construct,
         "An item that must be present, and is not, takes a place in merged uploads"),
    RULE(present_defers_to_descriptor, per_construct,
         "Absent data that must be present is uploaded if its descriptor follows and is present"),
    RULE(empty_member_looks_ahead, per_construct,
         "A member of no size is first looked for in the byte at its address"),
    RULE(members_may_repeat, per_construct, "A new structure may name a member twice"),
    RULE(private_attaches, per_construct,
         "An attachment after a firstprivate item points a firstprivate descriptor at it"),
    RULE(
        repointing_joins_group, per_construct,
        "On OpenMP's `enter data`, a pointer that is always set is mapped with the item before it"),
    RULE(declared_descriptor_is_set, per_construct,
         "`acc enter data` sets the pointers of a declared descriptor; otherwise it aborts"),
    RULE(link_pointer_keeps_offset, per_construct,
         "A `link` variable's pointer allows for a section that starts past its first byte"),
    RULE(unmap_needs_own_mapping, all, "`acc_unmap_data` takes only what `acc_map_data` mapped"),
    RULE(unmap_needs_no_region, all, "`acc_unmap_data` aborts while a construct holds the data"),
    RULE(host_address_is_exact, per_construct,
         "`acc_hostptr` is right in a block of several entries"),
    RULE(empty_range_is_absent, all,
         "`acc_is_present` of 0 bytes is false; otherwise it tests the address"),
    RULE(rectangles_cross_devices, all,
         "A rectangle is copied between two devices, by way of the host, even where other copies "
         "are refused"),
    RULE(fill_is_upload, all, "`omp_target_memset` uploads a buffer"),
    RULE(knows_zero, flags_undefined, "There is a `zero` modifier; otherwise its use is undefined"),
    RULE(knows_attach, per_entry,
         "An item can ask only for an attachment; otherwise it maps its target's first bytes"),
    RULE(padding_widens_host, per_entry,
         "A partly mapped structure is padded by starting its host range earlier, whatever its "
         "base"),
    RULE(empty_section_matches_earlier, all,
         "A zero-length section after an entry, but before that entry's base, finds it"),
    RULE(maps_copy_empty, per_entry, "A map of a zero-length section makes transfers of 0 bytes"),
    RULE(update_downloads_first, all, "An update in both directions copies back first"),
    RULE(shadows_follow_item, shadowed,
         "Only the attached pointers in an item's own range are restored or sent again"),
    RULE(shadows_outlive_entry, shadowed,
         "An attachment is forgotten only if the item that frees its entry covers it, and can "
         "suppress a later one"),
    RULE(last_decrement_waits, per_entry,
         "The last reference is dropped only after all items, so that each of them can copy back"),
    RULE(packing_adds_remainder, per_entry,
         "A packed firstprivate variable is followed by as many bytes as its size exceeds a "
         "multiple of the alignment"),
    RULE(empty_private_is_allocated, per_entry,
         "A private variable of 0 bytes gets a block; otherwise it aborts"),
    RULE(unified_update_is_present, per_entry,
         "In unified memory, `update` takes absent data for present"),
    RULE(only_directives_load_images, all,
         "Declared variables are absent until a device's first directive"),
    RULE(routines_refuse_missing_device, all,
         "A routine for a device that does not exist fails, even where a directive aborts"),
    RULE(last_image_resets, all, "The runtime forgets every entry when its last image goes"),
    RULE(ignores_indirect, all, "The device address of an `indirect` function is not fetched"),
    RULE(present_copies_back, per_construct,
         "An item that is only `present` copies back if it drops the last reference"),
    RULE(knows_iterators, per_construct,
         "The items of one iterator are mapped together, and are one kernel argument"),
    RULE(kernel_returns_settings, all,
         "An OpenMP kernel that names its device downloads a GPU image's settings when it ends"),
    RULE(null_needs_device, all, "The null pointer is absent from a device that does not exist"),
    RULE(invalid_device_aborts, all, "A call for `omp_invalid_device` aborts"),
    RULE(device_choice_aborts, all,
         "OpenACC aborts if it is to start a running device, stop when none runs, choose one that "
         "does not exist, or change device in a data construct"),
    RULE(struct_alignment, per_entry,
         "A partly mapped structure keeps its alignment up to this many bytes"),
    RULE(packed_firstprivate_bytes, per_entry,
         "Firstprivate variables up to this size share one block"),
    RULE(pooled_bytes, per_entry,
         "Freed blocks up to this size are reused, oldest first, for the same size"),
    RULE(device_environment_bytes, all,
         "The size of the settings uploaded with a GPU image, or 0 if none are reported"),
    RULE(merged_upload_bytes, per_construct, "A construct's uploads up to this size are merged"),
    RULE(merged_gap_bytes, per_construct, "Merged uploads lie less than this far apart"),
    RULE(error_exit_status, all,
         "The status with which an error ends the program, or 0 for SIGABRT"),
    RULE(refusal_errno, all, "What a refused association returns, or 0 for -1"),
    MODEL_RULES(counting, all, "How references are counted"),
    MODEL_RULES(removal, all, "When an entry with no references goes"),
    MODEL_RULES(grouping, per_construct, "How `enter data` divides its items into blocks"),
    MODEL_RULES(association, all, "What an association that overlaps does"),
    MODEL_RULES(partial_exit, all, "What `exit data` does with partly present data"),
    MODEL_RULES(partial_update, all, "What `update` does with partly present data"),
    MODEL_RULES(partial_present_update, all, "What it does if the data must be present"),
    MODEL_RULES(argument_table, per_construct,
                "A kernel's block begins with a table of its arguments' addresses"),
    MODEL_RULES(members_share_count, per_construct,
                "Members that are mapped together have one count, and leave together"),
    MODEL_RULES(descriptor_pointers_count, counts_each,
                "Each pointer in a new descriptor takes a reference to it"),
    MODEL_RULES(copies_by_word, all,
                "An entry that ever had an attachment is copied 8 bytes at a time, skipping "
                "attached words"),
    MODEL_RULES(absent_pointer_aborts, counted,
                "To attach or detach a pointer that is not present aborts"),
    MODEL_RULES(allocates_empty_blocks, all, "A routine asks the device for a block of 0 bytes"),
    MODEL_RULES(null_is_present, all, "The null pointer is present"),
    MODEL_RULES(deletion, counts_once, "What `delete` does beside other items on its entry"),
    MODEL_RULES(absent_target, counted, "What an attachment does if its target is not present"),
    MODEL_RULES(absent_exit_aborts, all, "`exit data` of absent data aborts"),
    MODEL_RULES(members_copy_back, all,
                "`exit data` copies back members that are listed under their structure"),
    MODEL_RULES(attach_takes_reference, counted,
                "A directive's attachment holds a reference to the pointer's entry, and is undone "
                "with its last one"),
    MODEL_RULES(attach_repoints, counted,
                "To attach an attached pointer to a new target sets it again, with a count of 1"),
    MODEL_RULES(needless_detach_aborts, counted, "To detach a pointer that is not attached aborts"),
    MODEL_RULES(idle_exit_detaches, counted,
                "`exit data` detaches a pointer even if it has no reference to its target to drop"),
    MODEL_RULES(skips_empty_copies, all,
                "A memcpy routine does nothing for 0 bytes or from a place to itself, whatever "
                "else it checks"),
    MODEL_RULES(
        flags_undefined, all,
        "Calls that break a restriction are reported as undefined, unless an error is promised"),
    MODEL_RULES(partial_is_undefined, flags_undefined,
                "A map of partly present data is one of those"),
};

#undef MODEL_RULES
#undef RULE

constexpr bool covers(const Setting& setting, const RuleDescription& rule) {
  const std::size_t dot = rule.key.find('.');
  if (setting.key == rule.key || dot == std::string_view::npos) return setting.key == rule.key;
  return setting.key == rule.key.substr(dot + 1) ||
         (setting.key.ends_with(".*") && setting.key.starts_with(rule.key.substr(0, dot + 1)));
}

/// Not constexpr, so that a mistake in a rule set stops the build.
void no_such_key_or_value();

constexpr std::uint64_t value_of(const RuleDescription& rule, std::string_view text) {
  std::uint64_t value = 0;
  if (rule.words.empty()) {
    for (const char digit : text) value = 10 * value + static_cast<std::uint64_t>(digit - '0');
    return value;
  }
  while (rule.words[value] != text) {
    if (++value == rule.words.size()) no_such_key_or_value();
  }
  return value;
}

/// Fills in `set.rules`.
consteval RuleSet with_values(RuleSet set) {
  for (const Setting& setting : set.settings) {
    bool is_known = false;
    for (const RuleDescription& rule : descriptions) {
      if (!covers(setting, rule)) continue;
      is_known = true;
      if (!setting.value.empty()) rule.set(set.rules, value_of(rule, setting.value));
    }
    if (!is_known) no_such_key_or_value();
  }
  return set;
}

consteval RuleSet child_of(const RuleSet& parent, RuleSet set) {
  set.parent = &parent;
  set.rules = parent.rules;
  return with_values(set);
}

// The kinds of Setting.

constexpr Setting observed(std::string_view key, std::string_view value) {
  return {key, value, {Basis::observed}};
}
constexpr Setting read_in(std::string_view function, std::string_view key, std::string_view value) {
  return {key, value, {Basis::read_in_source, function}};
}
constexpr Setting section(std::string_view number, std::string_view key, std::string_view value) {
  return {key, value, {Basis::specification, number}};
}
constexpr Setting unchecked(std::string_view number, std::string_view key, std::string_view value) {
  return {key, value, {Basis::unchecked, number}};
}
constexpr Setting assumed(std::string_view why, std::string_view key, std::string_view value = {}) {
  return {key, value, {Basis::assumed, why}};
}

}  // namespace tofrom::rule_table
