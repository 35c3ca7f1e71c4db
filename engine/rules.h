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
};

/// When an entry with no references goes.
enum class Removal : std::uint8_t { by_last_user, after_items, at_once };

/// What happens to an item that is only partly present.
enum class Partial : std::uint8_t { ignore, accept, abort };

/// How `enter data` divides its items into constructs, with `Blocks::per_construct`.
enum class Grouping : std::uint8_t {
  /// Every group is mapped. A group is a structure, a descriptor's pointers, or an attachment.
  map_each,
  /// Pointers join the item before them, and a group whose first item is present is only counted.
  by_first_item,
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
  Removal removal{};
  Grouping grouping{};
  Association association{};
  Partial partial_exit{};
  Partial partial_update{};
  Partial partial_present_update{};
  bool argument_table{};
  bool members_share_count{};
  bool descriptor_pointers_count{};
  bool copies_by_word{};
  bool absent_pointer_aborts{};
  bool allocates_empty_blocks{};
  bool null_is_present{};

  bool operator==(const ModelRules&) const = default;
};

/// `rule_descriptions` says what each member means.
struct Rules {
  Blocks blocks{};
  Attachment attachment{};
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
  bool offload_mandatory{};
  std::uint64_t struct_alignment{};
  std::uint64_t packed_firstprivate_bytes{};
  std::uint64_t pooled_bytes{};
  std::uint64_t device_environment_bytes{};
  std::uint64_t merged_upload_bytes{};
  std::uint64_t merged_gap_bytes{};
  ModelRules openmp{};
  ModelRules openacc{};

  bool operator==(const Rules&) const = default;
};

/// One member of Rules, whatever its type. A switch is 0 or 1, and a strategy its enum's value.
struct RuleDescription {
  std::string_view key;
  std::string_view meaning;
  /// The names of the values in order; none for a number of bytes.
  std::span<const std::string_view> words;
  std::uint64_t (*get)(const Rules&);
  void (*set)(Rules&, std::uint64_t);
};

/// One row for every member of Rules. Those of ModelRules have `openmp.` or `openacc.` in front.
std::span<const RuleDescription> rule_descriptions();

/// The form in which a compiler passes list items.
enum class Lowering : std::uint8_t {
  /// Clang up to 21: a section behind a pointer is one `pointer_and_object` item.
  clang_14,
  /// Such a section is followed by an `attach` item.
  clang_22,
  gcc,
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
  Rules rules;
};

/// Oldest first within each family. The last is the default.
std::span<const RuleSet> rule_sets();

/// The set of `family` whose version is closest, or null for an unknown family. Version 0, for
/// unknown, gives the newest.
const RuleSet* nearest_rule_set(std::string_view family, int version);

}  // namespace tofrom
