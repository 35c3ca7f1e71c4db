// The past of what is mapped: who made each entry, who holds it, and which kernels could use it.
// It is told by Effects alone, and knows no rules.
#pragma once

#include <absl/container/btree_map.h>
#include <absl/container/inlined_vector.h>
#include <absl/functional/function_ref.h>

#include <algorithm>
#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <vector>

#include "engine/mapping_table.h"
#include "replay/check/call.h"
#include "traces/symbols.h"

namespace tofrom::check {

inline constexpr std::uint64_t largest_scalar = 16;

constexpr bool overlaps(Range a, Range b) {
  return a.bytes != 0 && b.bytes != 0 && (a.holds(b.begin) || b.holds(a.begin));
}
constexpr bool encloses(Range outer, Range inner) {
  return outer.holds(inner.begin) && inner.bytes <= outer.end() - inner.begin;
}

/// In whole words, as a store may leave some bytes of an element as they were.
constexpr Range hull_of(Range known, Range more) {
  const Address begin = more.begin - number(more.begin) % pointer_bytes;
  const Address end = more.end() + (0 - number(more.end())) % pointer_bytes;
  if (known.bytes == 0) return {begin, end - begin};
  return {std::min(begin, known.begin), std::max(end, known.end()) - std::min(begin, known.begin)};
}
constexpr bool is_small_part(Range part, Range whole) {
  return whole.bytes > largest_scalar && part.bytes <= whole.bytes / 2;
}

/// Whether a transfer moves the program's data, and not something of the runtime's own.
constexpr bool moves_data(const Effect& effect) {
  return !has(effect.flags, EffectFlag::staged | EffectFlag::pointer_write) &&
         effect.reason != Reason::private_copy && effect.host.bytes != 0;
}

/// Whether an effect says anything of the program's own entries.
constexpr bool is_news(const Effect& effect) {
  return effect.reason != Reason::not_asked_for && effect.reason != Reason::argument_table &&
         effect.kind != EffectKind::place;
}

struct Mapped;

/// Names an entry that may have gone by the time it is needed.
struct Link {
  Mapped* entry = nullptr;
  std::uint64_t life = 0;

  Mapped* get() const;
};

/// The references that one line holds.
struct Holder {
  Stamp at;
  NameId name{};
  std::uint32_t references = 0;
};

/// A pointer in an entry that the runtime has set.
struct Slot {
  /// What the host's pointer held then.
  Address value{};
  Link target;
  Stamp at;
  NameId name{};
  bool is_attached = false;
};

/// By the pointers' addresses. Small values make a shallow tree.
using Slots = absl::btree_map<Address, std::unique_ptr<Slot>>;

enum class Role : std::uint8_t {
  data,
  /// Or a pointer that the compiler maps for itself.
  descriptor,
  declared,
  /// Its device memory is the program's own.
  associated,
};

/// Whether the program knows an entry's device address, and may use it unseen.
enum class Exposure : std::uint8_t {
  none,
  /// A routine such as `acc_copyin` returned it, which few programs look at.
  returned,
  asked_for,
};

struct Mapped {
  Range host;
  /// Tells apart the entries that have used this object. 0 once it is removed.
  std::uint64_t life = 0;
  Counts counts;
  /// Small and dense, for PerEntry.
  std::uint32_t index = 0;
  NameId name{};
  std::int32_t device = 0;
  EntryId id{};
  Role role{};
  Exposure exposure{};
  bool is_member = false;
  bool is_from_mapper = false;
  bool is_leaving = false;
  /// Pointers in several entries lead to it, so that any kernel may.
  bool has_many_sources = false;
  /// Since all of it last crossed, another device's copy has come back to its host range. That
  /// looks like the host's own write.
  bool is_filled_by_other = false;
  /// An error has been reported that accounts for whatever else goes wrong with it.
  bool is_explained = false;
  /// The call that made it; once it is removed, the call that did that.
  Stamp created;
  /// The last transfers of any of its data.
  Stamp uploaded;
  Stamp downloaded;
  /// The last kernel that named it; Ledger::last_use follows pointers too.
  Stamp named;
  /// The latest last. Kernels are left out.
  absl::InlinedVector<Holder, 1> holders;
  /// The start of its array or structure.
  Address base{};
  DeviceAddress where;
  /// The entry that has a pointer attached to it, and since which event.
  Link source;
  std::uint64_t source_since = 0;
  std::unique_ptr<Slots> slots;

  Link link() { return {this, life}; }
};

inline Mapped* Link::get() const { return life != 0 && entry->life == life ? entry : nullptr; }

/// A value for each entry, which its owner resets when the entry is made.
template <class Value>
class PerEntry {
 public:
  Value& operator[](const Mapped& entry) {
    if (entry.index >= values_.size()) [[unlikely]]
      values_.resize(entry.index + 1);
    return values_[entry.index];
  }

 private:
  std::vector<Value> values_;
};

/// For one process. For each effect, call `entry_of` and then `apply`.
class Ledger {
 public:
  using Visit = absl::FunctionRef<void(Mapped&)>;

  /// `on_removal` is shown each entry just before it goes.
  Ledger(const Symbols& symbols, Call& call, std::function<void(Mapped&)> on_removal)
      : symbols_(symbols), call_(call), on_removal_(std::move(on_removal)) {}

  /// The entry that the effect is about, which it may add; or null.
  Mapped* entry_of(const Effect& effect) {
    if (effect.kind == EffectKind::create || effect.kind == EffectKind::declare) return add(effect);
    if (effect.kind == EffectKind::allocate ||
        (effect.kind == EffectKind::skip_attach && effect.reason == Reason::pointer_absent))
      return nullptr;
    if (call_.at().kind > EventKind::kernel) [[unlikely]]
      return entry_of_routine(effect);
    Mapped* entry = find(effect.device, effect.host);
    return entry != nullptr || effect.counts.total() == 0 ? entry : entry_past(effect);
  }

  void apply(const Effect& effect, Mapped* entry) {
    if (entry == nullptr || effect.kind < EffectKind::retain || effect.kind > EffectKind::find) {
      apply_other(effect, entry);
      return;
    }
    entry->counts = effect.counts;
    if (call_.at().kind != EventKind::kernel) {
      if (effect.kind == EffectKind::retain) hold(*entry, effect.name);
      if (effect.kind == EffectKind::release) let_go(*entry);
    } else if (!has_launched_ && call_.starts_kernel()) {
      named_.push_back(entry);
    }
    if (effect.counts.total() == 0 || effect.reason == Reason::shut_down) mark_leaving(*entry);
  }

  /// Removes the entries that the call ended.
  void end_call() {
    named_.clear();
    has_launched_ = false;
    if (!leaving_.empty()) remove_leaving();
  }

  /// The first entry that overlaps `range`, or holds the address of an empty one.
  Mapped* find(std::int32_t device, Range range) {
    if (latest_ != nullptr && latest_->host.holds(range.begin) && latest_->device == device)
      return latest_;
    return search(device, range);
  }
  /// On all devices.
  void for_each_in(Range range, Visit visit);
  void for_each(Visit visit);
  /// The entry over `range` that went last, if it is still known. This is slow.
  const Mapped* last_removed(std::int32_t device, Range range) const;
  Mapped* before(const Mapped& entry);
  Mapped* after(const Mapped& entry);

  /// What the current kernel's items found, with repeats.
  std::span<Mapped* const> named() const { return named_; }
  /// The last kernel that could reach the entry by name or by attached pointers.
  Stamp last_use(const Mapped& entry) const { return last_use(entry, 0); }
  Stamp last_kernel(std::int32_t device) const;

 private:
  struct Device {
    MappingTable table;
    /// By the table's ids.
    std::vector<std::unique_ptr<Mapped>> entries;
    Stamp last_kernel;
    /// With an argument that is passed by value, and so may be a device address.
    Stamp last_opaque_kernel;

    Mapped* of(const Entry* entry) const {
      return entry != nullptr ? entries[static_cast<std::size_t>(table.id_of(*entry))].get()
                              : nullptr;
    }
  };

  Device* device_numbered(std::int32_t number) const {
    const auto index = static_cast<std::size_t>(number);
    return index < devices_.size() ? devices_[index].get() : nullptr;
  }

  Mapped* search(std::int32_t device, Range range);
  Mapped* entry_past(const Effect& effect);
  Mapped* add(const Effect& effect);
  Mapped* entry_of_routine(const Effect& effect);
  void apply_other(const Effect& effect, Mapped* entry);
  void follow_shared_range(const Effect& copy);
  void launch(std::int32_t number);
  void hold(Mapped& entry, NameId name);
  void let_go(Mapped& entry);
  void set_pointer(const Effect& write, Mapped& holder);
  void unlink(Slot& slot, const Mapped& holder);
  Stamp last_use(const Mapped& entry, int depth) const;
  void mark_leaving(Mapped& entry) {
    if (!std::exchange(entry.is_leaving, true)) leaving_.push_back(&entry);
  }
  void mark_fellow_members();
  void remove_leaving();
  void evict(Mapped& entry);
  void remove(Mapped& entry);

  const Symbols& symbols_;
  Call& call_;
  std::function<void(Mapped&)> on_removal_;
  std::vector<std::unique_ptr<Device>> devices_;
  std::uint64_t lives_ = 0;
  std::uint32_t indexes_ = 0;
  Mapped* latest_ = nullptr;
  bool has_returned_address_ = false;

  // The current call.
  std::vector<Mapped*> named_;
  std::vector<Mapped*> leaving_;
  bool has_launched_ = false;
};

}  // namespace tofrom::check
