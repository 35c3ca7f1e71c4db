#pragma once

#include <absl/container/flat_hash_map.h>

#include <algorithm>
#include <cstdint>
#include <deque>
#include <optional>
#include <span>
#include <vector>

#include "devices/simulated_memory.h"
#include "replay/diff/device_pointers.h"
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

/// Turns the effects of one visit to a line into an Outcome for each variable. It leaves out how a
/// runtime goes about its work: in what pieces it copies, and when it sends a pointer again.
class Visits {
 public:
  struct Slot;

  /// The quick way to a Call's cells.
  struct Point {
    Call* call = nullptr;
    const Place* place = nullptr;
    Step step;
    /// In this process.
    std::uint64_t visit = 0;
    std::uint64_t sampled = 0;
    /// Orders the latest visits of all points.
    std::uint64_t turn = 0;
    NameId recent_name{};
    Slot* recent = nullptr;
    /// The first few names. Any others are in `Visits::more_slots_`.
    std::vector<std::pair<NameId, Slot*>> slots{};
  };

  /// What is known of a variable as a process goes on.
  struct History {
    Variable* variable = nullptr;
    /// Of its key.
    std::uint64_t hash = 0;
    /// Its latest entry.
    Range entry;
    std::uint64_t launches_at_copy = 0;
  };

  /// The current visit's work for one Cell.
  struct Slot {
    Cell* cell = nullptr;
    History* history = nullptr;
    std::size_t recent_outcome = 0;
    bool is_touched = false;

    Fact facts{};
    Reasons reasons{};
    std::uint16_t status = 0;
    std::uint64_t count = 0;
    Extent extent{};
    /// A piece of what was copied in each direction. Any others are in `Visits::pieces_`.
    std::array<Range, 2> moved{};

    /// Of its items that set a pointer. The other members are the last one's.
    std::uint32_t pointers = 0;
    Address host_value{};
    /// The pointer, or the descriptor around it, which is no part of the data.
    Range holder{};
  };

  Visits(Profile& profile, const Symbols& symbols) : profile_(profile), symbols_(symbols) {}

  /// `salt` sets this process's calls apart from those of other ranks.
  void start_process(std::uint64_t salt);
  void start(Point& point, const Event& event, std::uint64_t number, bool is_visit);
  /// Stops at a kernel's launch, and returns the effects from there on.
  std::span<const Effect> add(std::span<const Effect> effects);
  void finish();
  /// Only notes the variables of a call that came to nothing.
  void list(Point& point, const Event& event);

  /// Where the runtime's own start-up is counted, whichever call sets it off.
  void set_start_up(Point& point) { start_up_ = &point; }
  std::uint64_t peak_bytes() const { return memory_.peak_bytes(); }

 private:
  struct Piece {
    Slot* slot;
    std::size_t direction;
    Range range;
  };

  /// Who uses a block.
  struct Users {
    std::uint32_t thread = 0;
    bool are_several = false;
  };

  Slot& slot_of(NameId name);
  [[gnu::noinline]] Slot& find_slot(Point& point, NameId name);
  Slot& new_slot(Point& point, NameId name);
  [[gnu::noinline]] void use_device(std::int32_t device);
  [[gnu::noinline]] void add_routine_items();
  [[gnu::noinline]] void add_target(Slot& slot);
  void add_items(std::span<const Item> items);
  [[gnu::noinline]] void add_other_item(std::span<const Item> items, std::size_t i);
  bool is_data(const Slot& slot, Range range) const;
  void add_work(const Effect& effect);
  void add_upload(const Effect& effect);
  void add_download(const Effect& effect);
  void add_piece(Slot& slot, std::size_t direction, const Effect& effect);
  void add_count(const Effect& effect);
  void add_skipped_copy(const Effect& effect, std::size_t direction);
  void add_attachment(const Effect& effect, bool is_made);
  [[gnu::noinline]] void add_other(const Effect& effect);
  [[gnu::noinline]] void add_user(const Effect& effect);
  [[gnu::noinline]] void join_pieces();
  void commit(Slot& slot);
  [[gnu::noinline]] Outcome& find_outcome(Slot& slot, std::uint16_t count);
  std::uint64_t owner() const {
    return event_->task != 0 ? std::uint64_t{event_->task} << 32 : event_->thread;
  }

  Profile& profile_;
  const Symbols& symbols_;
  Point* start_up_ = nullptr;
  std::deque<Slot> slots_;
  absl::flat_hash_map<const Cell*, Slot*> slots_by_cell_;
  absl::flat_hash_map<std::pair<const Point*, NameId>, Slot*> more_slots_;
  std::map<std::string, History> histories_;

  // The current process.
  DevicePointers pointers_;
  SimulatedMemory memory_;
  ByBlock<Users> users_;
  bool is_concurrent_ = false;
  std::uint64_t salt_ = 0;
  std::uint64_t launches_ = 0;
  absl::flat_hash_map<std::int32_t, std::size_t> device_ordinals_;
  /// The latest, and what a call to it adds to its line.
  std::optional<std::int32_t> device_;
  std::array<Devices, 2> device_marks_{};

  // The current visit.
  Point* point_ = nullptr;
  const Event* event_ = nullptr;
  std::uint64_t number_ = 0;
  bool is_routine_ = false;
  bool is_leaving_ = false;
  bool is_launched_ = false;
  /// That of the entry which it created last.
  BlockId new_block_{};
  std::vector<Slot*> touched_;
  std::vector<Piece> pieces_;
  /// Of the slots that have several, all but the last, by address.
  std::vector<Range> holders_;
};

[[gnu::always_inline]] inline Visits::Slot& Visits::slot_of(NameId name) {
  Point& point = *point_;
  Slot& slot =
      point.recent != nullptr && point.recent_name == name ? *point.recent : find_slot(point, name);
  if (!slot.is_touched) {
    slot.is_touched = true;
    touched_.push_back(&slot);
  }
  return slot;
}

}  // namespace tofrom::diff
