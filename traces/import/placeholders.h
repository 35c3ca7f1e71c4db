#pragma once

#include <absl/container/btree_set.h>
#include <absl/container/flat_hash_map.h>

#include <cstdint>
#include <optional>
#include <tuple>
#include <vector>

#include "traces/import/fact.h"
#include "traces/import/vocabulary.h"

namespace tofrom::logs {

/// Makes up host addresses for a log that has none. It tells blocks apart by name and size, so a
/// copy may land in the wrong one of two that are alike, which changes no total.
class Placeholders {
 public:
  explicit Placeholders(const Vocabulary& words) : words_(words) {}

  void place(Fact& fact);

 private:
  using Slot = std::uint32_t;
  struct Block {
    std::int32_t device = 0;
    NameId stem{};
    std::uint64_t bytes = 0;
    Address device_address{};
  };
  struct Variable {
    /// A name comes back to the addresses that it had.
    std::vector<Slot> vacant;
    /// For data whose allocation the log does not show.
    std::optional<Slot> unseen;
  };

  Slot create(const Fact& fact, NameId stem);
  std::optional<Slot> holder_of(const Fact& fact, NameId stem) const;
  std::optional<Slot> removed_by(const Fact& fact, NameId stem) const;
  void erase(Slot slot);
  Slot new_slot();

  const Vocabulary& words_;
  std::vector<Block> blocks_;
  absl::flat_hash_map<NameId, Variable> variables_;
  /// The live blocks, by device, size, name and slot.
  absl::btree_set<std::tuple<std::int32_t, std::uint64_t, NameId, Slot>> by_size_;
  absl::btree_set<std::tuple<std::int32_t, NameId, std::uint64_t, Slot>> by_name_;
  absl::flat_hash_map<Address, Slot> by_device_address_;
};

}  // namespace tofrom::logs
