// A runtime as data. The engine asks these values, never which runtime it models.
#pragma once

#include <cstdint>
#include <span>
#include <string_view>

namespace tofrom {

// The strategies, for where runtimes differ in structure.

enum class Blocks : std::uint8_t {
  /// Items are mapped one by one. Each new entry has a block, and a structure is one entry.
  per_entry,
  /// Items are laid out first. The new ones share a block, and each member is an entry.
  per_construct,
};

enum class Attachment : std::uint8_t {
  /// A pointer is attached after all items if something is new, and is never detached.
  shadowed,
  /// Each pointer has a counter. It is attached when that leaves 0, and detached when it returns.
  counted,
};

enum class Counting : std::uint8_t {
  /// Every item changes its own kind of count, dynamic or structured.
  by_kind,
  /// There is one count, and a construct changes it at most once.
  once_per_construct,
  /// There is one count, and `exit data` takes away only what `enter data` added.
  dynamic_share,
  /// The same, but the share leaves out the reference that created the entry. Once it is used up,
  /// `exit data` takes any reference.
  virtual_share,
};

/// What `delete` does beside other items on its entry, with `Counting::once_per_construct`.
enum class Deletion : std::uint8_t {
  /// Only the first item changes the count. If that leaves 0, every `from` item copies back.
  if_first,
  /// It always empties the count, and causes no copy.
  without_copy,
  /// It always empties the count, and its own item copies back.
  with_own_copy,
};

/// What happens to an attachment whose target is not present.
enum class AbsentTarget : std::uint8_t {
  abort,
  /// The pointer keeps the host's value on `enter data`, or after its own zero-length section.
  tolerate,
  skip,
};

/// What a runtime asks of members that the compiler could not put in order.
enum class Unordered : std::uint8_t { unknown, same_element, ascending };

/// When an entry with no references goes.
enum class Removal : std::uint8_t {
  by_last_user,
  after_items,
  at_once,
  /// When the list of the item that took the last reference ends. A mapper's is a list of its own.
  after_list,
};

/// What happens to an item that is only partly present.
enum class Partial : std::uint8_t { ignore, accept, abort };

/// How `enter data` divides its items into constructs, with `Blocks::per_construct`.
enum class Grouping : std::uint8_t {
  /// Every group is mapped. A group is a structure, a descriptor's pointers, or an attachment.
  map_each,
  /// Pointers join the item before them, and a group whose first item is present is only counted.
  by_first_item,
  /// The groups are the same, but every item takes its own reference.
  item_by_item,
};

enum class Association : std::uint8_t {
  /// Refused only if an entry begins at the same address.
  by_first_address,
  /// Refused if it overlaps other storage.
  refuse_overlap,
  /// An overlap on the host or on the device aborts.
  abort_on_overlap,
};

/// What one runtime may do differently for OpenMP and for OpenACC.
struct ModelRules {
  Counting counting{};
  Deletion deletion{};
  Removal removal{};
  Grouping grouping{};
  Association association{};
  Partial partial_exit{};
  Partial partial_update{};
  Partial partial_present_update{};
  AbsentTarget absent_target{};
  bool argument_table{};
  bool members_share_count{};
  bool descriptor_pointers_count{};
  bool copies_by_word{};
  bool absent_pointer_aborts{};
  bool allocates_empty_blocks{};
  bool null_is_present{};
  bool absent_exit_aborts{};
  bool members_copy_back{};
  bool attach_takes_reference{};
  bool attach_repoints{};
  bool needless_detach_aborts{};
  bool idle_exit_detaches{};
  bool skips_empty_copies{};
  bool flags_undefined{};
  bool partial_is_undefined{};

  bool operator==(const ModelRules&) const = default;
};

/// `rule_descriptions` says what each member means.
struct Rules {
  Blocks blocks{};
  Attachment attachment{};
  Unordered unordered_members{};
  bool splay_tree{};
  bool exits_in_reverse{};
  bool implicit_may_overlap{};
  bool empty_section_matches_base{};
  bool sole_reference_is_new{};
  bool mapper_head_is_counted{};
  bool delete_resets_uncounted{};
  bool upload_spares_attached{};
  bool update_resends_attached{};
  bool update_skips_empty{};
  bool attach_always{};
  bool null_attach_aborts{};
  bool absent_address_is_host{};
  bool members_leak_block{};
  bool link_has_placeholder{};
  bool unload_removes_variables{};
  bool copies_are_unchecked{};
  bool copies_stay_on_device{};
  bool missing_device_aborts{};
  bool requires_call_is_obeyed{};
  bool zero_copy{};
  bool order_transfers{};
  bool last_download_is_ordered{};
  bool offload_mandatory{};
  bool offload_disabled{};
  bool always_present_is_unknown{};
  bool upload_resends_attached{};
  bool pointer_and_object_always_attaches{};
  bool strides_are_exact{};
  bool absent_pointer_is_host{};
  bool present_is_merged{};
  bool present_defers_to_descriptor{};
  bool empty_member_looks_ahead{};
  bool members_may_repeat{};
  bool private_attaches{};
  bool repointing_joins_group{};
  bool declared_descriptor_is_set{};
  bool link_pointer_keeps_offset{};
  bool unmap_needs_own_mapping{};
  bool unmap_needs_no_region{};
  bool host_address_is_exact{};
  bool empty_range_is_absent{};
  bool rectangles_cross_devices{};
  bool fill_is_upload{};
  bool knows_zero{};
  bool knows_attach{};
  bool padding_widens_host{};
  bool empty_section_matches_earlier{};
  bool maps_copy_empty{};
  bool update_downloads_first{};
  bool shadows_follow_item{};
  bool shadows_outlive_entry{};
  bool last_decrement_waits{};
  bool packing_adds_remainder{};
  bool empty_private_is_allocated{};
  bool unified_update_is_present{};
  bool only_directives_load_images{};
  bool routines_refuse_missing_device{};
  bool last_image_resets{};
  bool ignores_indirect{};
  bool present_copies_back{};
  bool knows_iterators{};
  bool kernel_returns_settings{};
  bool null_needs_device{};
  bool invalid_device_aborts{};
  bool device_choice_aborts{};
  std::uint64_t struct_alignment{};
  std::uint64_t packed_firstprivate_bytes{};
  std::uint64_t pooled_bytes{};
  std::uint64_t device_environment_bytes{};
  std::uint64_t merged_upload_bytes{};
  std::uint64_t merged_gap_bytes{};
  std::uint64_t error_exit_status{};
  std::uint64_t refusal_errno{};
  ModelRules openmp{};
  ModelRules openacc{};

  bool operator==(const Rules&) const = default;
};

/// The strategy that a rule is a detail of.
enum class Scope : std::uint8_t {
  all,
  per_entry,
  per_construct,
  shadowed,
  counted,
  /// `Counting::once_per_construct`.
  counts_once,
  /// `Blocks::per_construct` with any other way of counting.
  counts_each,
  flags_undefined,
};

/// One member of Rules, whatever its type. A switch is 0 or 1, and a strategy its enum's value.
struct RuleDescription {
  std::string_view key;
  Scope scope;
  std::string_view meaning;
  /// The names of the values in order; none for a number.
  std::span<const std::string_view> words;
  std::uint64_t (*get)(const Rules&);
  void (*set)(Rules&, std::uint64_t);

  /// Whether the value can matter, given the strategies of `rules`.
  bool applies_to(const Rules& rules) const;
};

/// One row for every member of Rules. Those of ModelRules have `openmp.` or `openacc.` in front.
std::span<const RuleDescription> rule_descriptions();

/// The form in which a compiler passes list items.
enum class Lowering : std::uint8_t {
  /// Clang up to 21: a section behind a pointer is one `pointer_and_object` item.
  clang_14,
  /// Such a section is followed by an `attach` item.
  clang_22,
  /// Clang 22's form, with none of its defects.
  openmp,
  gcc_12,
  /// The parts of a structure are listed in another way.
  gcc_14,
  /// With mappers, and the allocatable components of a derived type.
  gcc_16,
  /// OpenACC's clauses as they are written, and OpenMP's in GCC 12's form.
  openacc,
};

/// Whether the calls are libgomp's.
constexpr bool is_gcc(Lowering lowering) { return lowering >= Lowering::gcc_12; }

/// How a rule's value is known.
enum class Basis : std::uint8_t {
  /// With any other value, the model disagrees with the real runtime in a test.
  observed,
  read_in_source,
  specification,
  /// The specification's section is named from memory.
  unchecked,
  /// Nothing settles it, so it is as in the parent set.
  assumed,
  /// It is a detail of a strategy that the set does not have.
  unused,
};

struct Evidence {
  Basis basis{};
  /// A function, a section, or why the value is assumed.
  std::string_view where{};
};

/// One cell of a rule set. A key of ModelRules alone stands for both models, and `openacc.*` for
/// all of that one's.
struct Setting {
  std::string_view key;
  /// Empty to leave the value as it is.
  std::string_view value;
  Evidence evidence;
};

/// The rules of one release of a runtime, or one version of a specification.
struct RuleSet {
  /// Such as `llvm-22` or `openmp-5.2`.
  std::string_view name;
  std::string_view family;
  /// A specification's, in tenths.
  int version = 0;
  /// The items that the rules are meant for.
  Lowering lowering{};
  std::string_view title;
  /// The set that this one differs from in its `settings`; without one, all other values are 0.
  const RuleSet* parent = nullptr;
  /// For the rules that `settings` leave out.
  Evidence usual;
  std::span<const Setting> settings;
  Rules rules{};

  bool is_specification() const { return family.starts_with("open"); }
  /// A set that is named by a year models a patch.
  bool is_release() const { return !is_specification() && version < 2000; }
  Evidence evidence(const RuleDescription& rule) const;
};

/// Oldest first within each family. The last is the default.
std::span<const RuleSet> rule_sets();

/// The set of `family` whose version is closest, or null for an unknown family. Version 0, for
/// unknown, gives the newest. A set named by a year is found only by that.
const RuleSet* nearest_rule_set(std::string_view family, int version);

}  // namespace tofrom
