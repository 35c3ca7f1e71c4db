// The watcher's own record of where the runtime has put the program's data.
#pragma once

#include <atomic>

#include "traces/recorder/contents/ordered.h"
#include "traces/recorder/contents/poison.h"
#include "traces/recorder/guest.h"

namespace tofrom::recorder::contents {

struct Block {
  Extent there;
  Link link;
  /// 0 if it was left as it came.
  uint32_t poison = 0;
  bool has_guards = false;
  /// The last call that checked them.
  uint64_t checked_in = 0;
};

/// A pointer in an entry that the runtime has been asked to set.
struct Pointer {
  Extent place;
  Link link;
  /// From where it points to the section that was mapped with it.
  uint64_t bias = 0;
};

/// Tells whether a stack frame is still the same one.
struct Frame {
  uint64_t slot = 0;
  uint64_t return_address = 0;
  /// A return address in the frame's own function.
  uint64_t code = 0;
  /// The end of the stack that holds it.
  uint64_t top = 0;
};

struct Entry {
  int device = 0;
  Extent host;
  Extent there;
  Link by_host;
  Link by_device;
  /// Null for a declared variable.
  Block* block = nullptr;
  /// What it was filled with, or 0.
  uint32_t poison = 0;
  /// Both sides as of their last transfer, and their pieces' hashes. Null until it is watched.
  std::byte* copies = nullptr;

  /// The call that made it has yet to finish its uploads.
  bool is_new = true;
  bool is_chosen = false;
  bool has_pointers = false;
  /// Under libgomp: the item that made it is uploaded, and not copied back.
  bool is_input = false;
  /// Its host memory has been freed, or its frame has ended.
  std::atomic<bool> is_lost{false};
  /// The last calls that took in all of it, followed its pointers, noted their values, found all of
  /// it as they leave it, and said that it is not watched.
  uint64_t reached_in = 0;
  uint64_t followed_in = 0;
  uint64_t noted_in = 0;
  uint64_t settled_in = 0;
  uint64_t excused_in = 0;

  /// The last that was found at the start of what a kernel wrote.
  uint64_t device_address = 0;

  Frame frame;
  Link on_stack;

  Filled filled() const { return {there, poison}; }
  Extent there_of(Extent part) const {
    return Extent::of(there.begin + (part.begin - host.begin), part.bytes());
  }
  Extent host_of(Extent part) const {
    return Extent::of(host.begin + (part.begin - there.begin), part.bytes());
  }
};

struct Table {
  Ordered<Block, &Block::there, &Block::link> blocks;
  Ordered<Entry, &Entry::host, &Entry::by_host> entries;
  Ordered<Entry, &Entry::there, &Entry::by_device> entries_there;
  Ordered<Entry, &Entry::host, &Entry::on_stack> stack_entries;
  Ordered<Pointer, &Pointer::place, &Pointer::link> pointers;
  /// How many of the declared variables have been looked for: since they were last forgotten, and
  /// ever.
  size_t declared_known = 0;
  size_t declared_met = 0;
};

inline constexpr Extent everywhere{0, UINT64_MAX};
inline constexpr int watched_devices = 64;

/// All that changes a table needs the watcher's lock. This one is also held to change `entries`, so
/// that the hook for `free` can read those with no risk of waiting for the runtime.
inline constinit SpinLock entries_lock;
inline constinit Table* tables[watched_devices]{};

/// Null for a device that cannot be watched.
Table* table_of(int device);

/// Drops whatever it overlaps. Null if it is neither declared nor in a block.
Entry* add_entry(int device, Extent host, uint64_t there, bool is_declared = false);
void drop_entry(Entry& entry);
void add_pointer(Entry& entry, uint64_t place, uint64_t bias);

/// Counts the watcher's interests in each stretch of host memory, for a quick no from `free`.
class Interest {
 public:
  void add(Extent host) { change(host, 1); }
  void remove(Extent host) { change(host, UINT32_MAX); }

  bool is_none() const { return total_.load(std::memory_order_relaxed) == 0; }
  bool may_lie_in(Extent host) {
    bool found = false;
    for_each_count(host, [&](auto& count) { found |= count.load(std::memory_order_relaxed) != 0; });
    return found;
  }

 private:
  static constexpr int stretch_bits = 12;
  static constexpr uint64_t stretches = 1U << 16;

  template <class Visit>
  void for_each_count(Extent host, Visit visit) {
    const uint64_t first = host.begin >> stretch_bits;
    const uint64_t count = std::min((host.end >> stretch_bits) - first + 1, stretches);
    for (uint64_t i = 0; i < count; ++i) visit(counts_[(first + i) % stretches]);
  }

  void change(Extent host, uint32_t step) {
    total_ += step;
    for_each_count(host, [&](auto& count) { count.fetch_add(step, std::memory_order_relaxed); });
  }

  std::atomic<uint32_t> total_{0};
  std::atomic<uint32_t> counts_[stretches]{};
};
inline constinit Interest interest;

}  // namespace tofrom::recorder::contents
