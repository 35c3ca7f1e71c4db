#pragma once

#include <absl/container/flat_hash_map.h>

#include <algorithm>
#include <cstdint>
#include <map>
#include <span>
#include <vector>

#include "devices/simulated_memory.h"
#include "replay/diff/device_pointers.h"
#include "replay/diff/known_blocks.h"
#include "replay/diff/profile.h"

namespace tofrom::diff {

/// Leaves 0 as it is. Sums of these tell sets of numbers apart.
inline std::uint64_t scatter(std::uint64_t value) {
  value *= 0x9e3779b97f4a7c15;
  return value ^ (value >> 29);
}

/// False if there is a gap between them.
inline bool join(Range& range, Range other) {
  if (other.begin > range.clipped_end() || range.begin > other.clipped_end()) return false;
  const Address end = std::max(range.clipped_end(), other.clipped_end());
  range.begin = std::min(range.begin, other.begin);
  range.bytes = end - range.begin;
  return true;
}

inline bool lies_in(Range range, Range holder) {
  return holder.holds(range.begin) && range.end() <= holder.end();
}

/// Turns the effects of one visit to a line into an Outcome for each variable. It leaves out how a
/// runtime goes about its work: in what pieces it copies, and when it sends a pointer again.
///
/// All that is not marked `noinline` becomes part of the Profiler's loop.
class Visits {
 public:
  static constexpr NameId no_name{UINT32_MAX};

  struct Slot;

  /// The quick way to a Call's cells.
  struct Point {
    static constexpr std::int64_t no_device = INT64_MAX;

    Call* call = nullptr;
    const Place* place = nullptr;
    Step step;
    /// In this process.
    std::uint64_t visit = 0;
    /// The visits since `counted_visits` went to this one, and are not in `call` yet.
    std::int64_t device = no_device;
    std::uint64_t counted_visits = 0;
    std::uint64_t latest_event = 0;
    /// The Sample has this many of its calls, and wants more up to that event.
    std::uint64_t sampled = 0;
    std::uint64_t samples_until = UINT64_MAX;
    /// The slots that were last asked for, by the low bits of their names.
    struct {
      NameId name = no_name;
      Slot* slot = nullptr;
    } recent[8]{};
  };

  /// What is known of a variable as a process goes on.
  struct History {
    Variable* variable = nullptr;
    /// Its latest entry, or its own part of a structure's.
    Range entry;
    std::uint32_t entries = 0;
  };

  /// What the current visit has shown of one Cell so far.
  struct Seen {
    Reply reply{};
    std::uint64_t count = 0;
    std::uint64_t sections = 0;
    Reasons reasons{};
    bool is_touched = false;
    /// Of its items that set a pointer, up to 2.
    std::uint8_t pointers = 0;
  };

  struct Slot {
    History* history = nullptr;
    /// A hash of its key, or 0 if it has no name.
    std::uint32_t name_hash = 0;
    Outcome* recent_outcome = nullptr;
    Slot* next_touched = nullptr;

    Seen seen{};
    /// The last item that sets a pointer; and that pointer or the descriptor around it, which is no
    /// part of the data.
    const Item* pointer_item = nullptr;
    Range holder{};
    Extent extent{};
    /// A piece of what was copied in each direction. Any others are in `Visits::pieces_`.
    std::array<Range, 2> moved{};

    /// Kept here until the trace ends, since to reach it by a pointer is slow.
    Cell cell;
  };

  Visits(Profile& profile, const Symbols& symbols) : profile_(profile), symbols_(symbols) {}

  /// `salt` sets this process's calls apart from those of other ranks.
  void start_process(std::uint64_t salt);
  /// Returns the points that it visited.
  std::vector<Point*>& end_process();
  /// Puts the cells in the profile.
  void end_trace();

  void start(Point& point, const Event& event, std::uint64_t number, bool is_visit);
  /// Stops after a kernel's launch, and returns whether it did. Leaves the other effects.
  bool add(std::span<const Effect>& effects);
  void finish();
  /// Only notes the variables of a call that came to nothing.
  void list(Point& point, const Event& event);

  /// Where the runtime's own start-up is counted, whichever call sets it off.
  void set_start_up(Point& point) { start_up_ = &point; }

 private:
  struct Piece {
    Slot* slot;
    std::size_t direction;
    Range range;
  };

  // visit.cpp
  Slot& slot_of(NameId name) { return name == name_ ? *slot_ : switch_to(name); }
  [[gnu::noinline, gnu::flatten]] Slot& switch_to(NameId name);
  Slot& touch(NameId name);
  [[gnu::noinline]] Slot& find_slot(Point& point, NameId name);
  static std::uint32_t hash_of(std::string_view key);
  [[gnu::noinline]] void use_device(Point& point);
  void count_visits(Point& point);
  [[gnu::noinline]] void add_concurrency(bool is_visit);
  [[gnu::noinline]] void add_routine_items();
  void add_items(const std::vector<Item>& items);
  [[gnu::noinline]] void add_components(const Item& item);
  void add_pointer_item(Slot& slot, const Item* first, const Item& item);
  [[gnu::noinline]] void add_holder(Range holder);
  [[gnu::noinline]] void sort_holders();

  // visit_effects.cpp
  bool is_data(const Slot& slot, Range range) const;
  [[gnu::noinline]] bool lies_in_holder(Range range) const;
  void add_work(const Effect& effect);
  void add_copy(const Effect& effect);
  void add_piece(Slot& slot, std::size_t direction, const Effect& effect);
  [[gnu::noinline]] void add_later_piece(Slot& slot, std::size_t direction, Range range);
  void add_skipped_copy(const Effect& effect, std::size_t direction);
  void add_count(const Effect& effect);
  void add_attachment(const Effect& effect, bool is_made);
  [[gnu::noinline]] void add_other(const Effect& effect);

  // visit_entries.cpp
  /// Null unless it has an entry.
  KnownBlock* block_at(std::int32_t device, BlockId id);
  void add_entry(const Effect& effect, std::uint32_t creator, std::uint32_t ordinal);
  void add_reach(Slot& slot, const KnownEntry& entry, Address address);
  void add_use(Slot& slot, const Effect& effect);
  void add_target(Slot& slot, const Effect& write);
  void add_moment(Slot& slot, std::size_t direction, const Effect& copy);
  [[gnu::noinline]] void add_users(std::span<const Effect> effects);
  void add_user(const Effect& effect);

  // visit_outcomes.cpp
  [[gnu::noinline]] void join_pieces();
  void commit(Slot& slot);
  [[gnu::noinline]] void find_outcome(Slot& slot);

  std::uint64_t owner() const {
    return event_->task != 0 ? std::uint64_t{event_->task} << 32 : event_->thread;
  }

  Profile& profile_;
  const Symbols& symbols_;
  Point* start_up_ = nullptr;
  std::map<Cell*, Slot> slots_;
  absl::flat_hash_map<std::pair<const Point*, NameId>, Slot*> slots_by_name_;
  std::map<std::string, History> histories_;

  // The current process.
  SimulatedMemory memory_;
  KnownBlocks blocks_;
  DevicePointers pointers_{blocks_};
  bool is_concurrent_ = false;
  std::uint64_t salt_ = 0;
  std::uint32_t launches_ = 0;
  /// In the order of their first use.
  std::vector<std::int64_t> devices_;
  std::vector<Point*> visited_;

  // The current visit.
  Point* point_ = nullptr;
  const Event* event_ = nullptr;
  std::uint64_t number_ = 0;
  /// The slot that was used last, and the last of all that were.
  NameId name_ = no_name;
  Slot* slot_ = nullptr;
  Slot* touched_ = nullptr;
  /// That of the entry which it created last.
  BlockId new_block_{};
  std::vector<Piece> pieces_;
  /// Of the slots that have several, all but the last, by address.
  std::vector<Range> holders_;
};

}  // namespace tofrom::diff
