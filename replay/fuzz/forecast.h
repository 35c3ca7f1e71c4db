#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "engine/engine.h"

namespace tofrom::fuzz {

/// The ways in which a call leaves the runtime's behaviour undefined, so that it can judge nothing.
/// docs/fuzz.md lists them.
enum class Hazard : std::uint8_t {
  none,
  bad_free,
  /// Memory is freed under an entry.
  dangling_entry,
  /// An entry goes under an open construct. The call itself is sound.
  dangling_construct,
  /// The runtime would read a field that it never set.
  unset_field,
  /// OpenACC would count an entry that is gone, or whose count is a marker.
  corrupt_count,
  /// A pointer begins before its entry, so its attachment counter lies outside the array.
  stray_counter,
};

/// Runs the model ahead of the runtime, to tell what a call would lead to. Try a call on a copy.
class Forecast {
 public:
  struct Outcome {
    Hazard hazard = Hazard::none;
    std::optional<Reason> abort;
  };

  struct Block {
    std::int32_t device = 0;
    BlockId id{};
    std::uint64_t bytes = 0;
    /// Counts the blocks so far, since ids are reused.
    std::uint32_t serial = 0;
  };

  /// `rules` must outlive it.
  explicit Forecast(const Rules& rules) : engine_(rules), rules_(&rules) {}

  Outcome apply(const Event& event);

  /// By device and address.
  const std::vector<Mapping>& table() const { return table_; }
  const std::vector<Block>& blocks() const { return blocks_; }
  const Block* block(std::int32_t device, BlockId id) const;
  /// The first entry that overlaps, or null.
  const Mapping* entry_in(std::int32_t device, Range range) const;
  /// Of the last event.
  std::span<const Effect> effects() const { return effects_; }

 private:
  /// What libgomp remembers of the list of items that created an entry.
  struct Creation {
    Mapping entry;
    bool by_descriptor = false;
    bool shares_count = false;
    std::vector<Mapping> neighbours;
    bool has_bad_neighbour = false;
  };

  Hazard follow(const Effect& effect);
  bool is_mapped(const Mapping& entry) const;
  std::vector<Mapping> entries_of(std::int32_t device, std::span<const Item> items) const;
  Hazard note_creations(const Event& event, const std::vector<Mapping>& before);
  static Hazard check_list(const Event& event, const Creation& made, std::size_t first_item);
  Hazard check_counters(const Event& event, const std::vector<Mapping>& before) const;
  Hazard check_constructs(const Event& event);
  Hazard check_empty_entries(const Event& event, const std::vector<Mapping>& before) const;
  Hazard check_links(const Event& event);

  Engine engine_;
  const Rules* rules_;
  std::vector<Mapping> table_;
  std::vector<Effect> effects_;
  std::vector<Block> blocks_;
  std::uint32_t blocks_so_far_ = 0;
  std::vector<Creation> creations_;
  std::vector<Range> link_variables_;
  /// What stood for those on each device when it loaded them.
  std::vector<Mapping> placeholders_;
  /// The entries that each open construct refers to, innermost last.
  std::vector<std::vector<Mapping>> constructs_;
};

}  // namespace tofrom::fuzz
