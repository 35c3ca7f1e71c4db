// A runtime as data. The engine asks these values, never which runtime it models.
#pragma once

#include <cstdint>
#include <span>
#include <string_view>
#include <variant>

namespace tofrom {

/// `rule_descriptions` says what each member means.
struct Rules {
  bool implicit_may_overlap{};
  bool empty_section_matches_base{};
  bool sole_reference_is_new{};
  bool mapper_head_is_counted{};
  bool delete_resets_uncounted{};
  bool upload_spares_attached{};
  bool update_resends_attached{};
  bool attach_always{};
  bool absent_address_is_host{};
  bool requires_call_is_obeyed{};
  bool zero_copy{};
  bool order_transfers{};
  bool offload_mandatory{};
  std::uint64_t struct_alignment{};
  std::uint64_t packed_firstprivate_bytes{};
  std::uint64_t pooled_bytes{};
  std::uint64_t device_environment_bytes{};

  bool operator==(const Rules&) const = default;
};

struct RuleDescription {
  std::string_view key;
  std::variant<bool Rules::*, std::uint64_t Rules::*> member;
  std::string_view meaning;
};

/// One row for every member of Rules.
std::span<const RuleDescription> rule_descriptions();

/// The rules of one release of a runtime, such as `llvm-22`.
struct RuleSet {
  std::string_view family;
  int version = 0;
  Rules rules;
};

/// Oldest first within each family.
std::span<const RuleSet> rule_sets();

/// The set of `family` whose version is closest, or null for an unknown family. Version 0, for
/// unknown, gives the newest.
const RuleSet* nearest_rule_set(std::string_view family, int version);

}  // namespace tofrom
