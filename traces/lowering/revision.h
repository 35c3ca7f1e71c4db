#pragma once

#include "traces/lowering/clauses.h"

namespace tofrom::lowering {

/// Turns one GCC's items into another's, or Clang 22's into the specification's.
class Revision {
 public:
  explicit Revision(Directive& directive) : directive_(directive) {}

  void revise(const Event& event, bool is_region, ItemWriter& out);

 private:
  bool differs(std::span<const Item> items, std::size_t i);

  Directive& directive_;
  std::vector<bool> is_revised_;
  absl::flat_hash_set<std::uint32_t> roots_;
  /// The call, with only the items that are revised.
  Event part_;
  ItemWriter part_items_{part_.items};
};

}  // namespace tofrom::lowering
