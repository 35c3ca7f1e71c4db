// The work of one event. Private to this folder; each group of methods has its own file.
#pragma once

#include <absl/functional/function_ref.h>

#include <algorithm>
#include <span>

#include "engine/state.h"

namespace tofrom {

/// A method that returns bool returns false after an abort, which ends the event.
/// `Engine::run` inlines everything that is not marked otherwise.
class Step {
 public:
  using Spill = absl::FunctionRef<void(std::span<const Effect>)>;

  Step(EngineState& state, const Event& event, Spill spill)
      : state_(state),
        rules_(state.rules),
        event_(event),
        spill_(spill),
        next_effect_(state.effects.data()) {}

  /// Returns the effects that were not spilled.
  std::span<const Effect> run();

 private:
  using Items = std::span<const Item>;

  /// The outcome of mapping a range. With no entry, it is unified memory or an empty section.
  struct Acquired {
    Entry* entry = nullptr;
    bool aborted = false;
    bool on_host = false;
    bool is_new = false;
  };

  // step.cpp
  void directive();
  [[gnu::noinline]] bool prepare_device(std::int32_t number);
  [[gnu::noinline]] void resume_split_call();
  [[gnu::noinline]] void suspend_split_call();

  // images.cpp
  [[gnu::noinline]] void register_image();
  [[gnu::noinline]] void unregister_image();
  [[gnu::noinline]] void require();
  void load_images();
  void upload_environment(const Image& image);
  void declare(const Item& variable);

  // enter.cpp
  bool enter();
  template <bool from_mapper>
  bool enter_list(Items items);
  [[gnu::noinline, gnu::flatten]] bool enter_components(const Item& item);
  bool enter_section(const Item& item, std::uint64_t padding, bool is_head);
  [[gnu::noinline]] bool enter_pointer_and_object(const Item& item, std::uint64_t padding,
                                                  bool is_head);
  Acquired acquire(const Item& item, Range range, Address base, std::uint64_t padding,
                   Reason uncounted);
  Acquired create(const Item& item, Range range, Address base, std::uint64_t padding, Match match);
  void upload_on_entry(const Item& item, const Acquired& acquired);
  [[gnu::noinline]] void return_address(const Item& item, Address base, Entry* entry, bool on_host);

  // attach.cpp
  void attach_deferred();
  [[gnu::noinline]] void attach(const Item& item, Entry& holder, DeviceAddress where,
                                const Shadow& shadow);

  // exit.cpp
  bool exit();
  template <bool from_mapper>
  bool exit_list(Items items);
  [[gnu::noinline, gnu::flatten]] bool exit_components(const Item& item);
  [[gnu::noinline]] void put_mappers_first();
  bool exit_item(const Item& item, bool from_mapper, bool is_head);
  void download_on_exit(const Item& item, Entry& entry, bool is_last);
  void settle();
  void remove(Entry& entry, NameId name);

  // update.cpp
  [[gnu::noinline]] bool update_list(Items items);
  bool update_strided(const Item& item);
  bool update_range(const Item& item, Range range);

  // kernel.cpp
  [[gnu::noinline]] bool pass_arguments();
  bool allocate_private(Range host, NameId name, std::size_t item, Reason reason, EffectFlag flags);
  void patch_capture(const Item& capture);

  // routines.cpp
  [[gnu::noinline]] void routine();
  void allocate_for_program(const Item& item);
  void free_for_program(const Item& item);
  void copy_for_program(const Item& destination, const Item& source);
  bool copy_once(Address destination, Address source, std::uint64_t bytes, EffectFlag flags);
  void associate(const Item& item);
  void disassociate(const Item& item);
  void query(const Item& item);
  void answer(Range host, Reason reason, bool yes);
  void reveal(Entry& entry, Address host, Address real);

  /// Calls `visit(index)` for each index of a grid, last dimension fastest, while it returns true.
  static bool for_each_index(std::span<const std::uint64_t> counts,
                             absl::FunctionRef<bool(std::span<const std::uint64_t>)> visit);

  bool use_device(std::int32_t number) {
    device_number_ = number;
    if (number != state_.ready_device) [[unlikely]]
      return prepare_device(number);
    device_ = &state_.devices[static_cast<std::size_t>(number)];
    return true;
  }

  MappingTable& table() { return device_->table; }

  Match lookup(Range range) {
    const Match match = table().find(range);
    if (match.overlap != Overlap::none || range.bytes != 0) return match;
    // A pointer may point at the unmapped start of an array that is mapped further on.
    Entry* next = rules_.empty_section_matches_base ? table().next_after(range.begin) : nullptr;
    if (next != nullptr && range.begin >= next->base) return {Overlap::contained, next};
    return {};
  }

  Entry* containing(Range range) {
    const Match match = lookup(range);
    return match.overlap == Overlap::contained ? match.entry : nullptr;
  }

  bool serves(const Item& item, Overlap overlap) const {
    return overlap == Overlap::contained ||
           (overlap != Overlap::none && has(item.type, MapType::implicit) &&
            rules_.implicit_may_overlap);
  }

  Reason why_missing(Overlap overlap) const {
    if (state_.unified_memory) return Reason::unified_memory;
    return overlap == Overlap::none ? Reason::not_present : Reason::partly_present;
  }

  static std::uint32_t& own_count(Entry& entry, const Item& item) {
    return has(item.type, MapType::hold) ? entry.counts.hold : entry.counts.dynamic;
  }

  /// The alignment that `address` shows, up to the most that the runtime keeps.
  std::uint64_t alignment_of(Address address) const {
    const std::uint64_t lowest_bit = number(address) & (0 - number(address));
    const std::uint64_t most = std::max<std::uint64_t>(rules_.struct_alignment, 1);
    return lowest_bit == 0 ? most : std::min(lowest_bit, most);
  }

  Effect& emit(EffectKind kind, Reason reason, Range host = {}, NameId name = {},
               DeviceAddress device_address = {}, Counts counts = {}) {
    if (next_effect_ == state_.effects.data() + state_.effects.size()) [[unlikely]] {
      spill_(state_.effects);
      next_effect_ = state_.effects.data();
    }
    *next_effect_ = {kind, reason, {}, device_number_, name, counts, host, device_address, {}};
    return *next_effect_++;
  }

  Effect& emit(EffectKind kind, Reason reason, Range host, NameId name, const Entry& entry) {
    if (name == NameId::none) name = entry.name;
    return emit(kind, reason, host, name, entry.device_address(host.begin), entry.counts);
  }

  bool abort(Reason reason, Range host = {}, NameId name = {}) {
    emit(EffectKind::abort, reason, host, name);
    return false;
  }

  /// Makes `transfer` the one that later users of `entry` wait for.
  void signal(Entry& entry, Effect& transfer) {
    if (!rules_.order_transfers) return;
    entry.signaller =
        has(event_.traits, Trait::nowait) ? Entry::any_thread_waits : event_.thread + 1;
    transfer.flags |= EffectFlag::signals;
  }

  /// A thread's own transfers have finished, unless their call had `nowait`.
  void wait_for_signal(const Entry& entry, NameId name) {
    if (entry.signaller != 0 && entry.signaller != event_.thread + 1) [[unlikely]] {
      emit(EffectKind::wait, Reason::other_thread_uploaded, entry.host, name, entry);
    }
  }

  EngineState& state_;
  const Rules& rules_;
  const Event& event_;
  Spill spill_;
  Effect* next_effect_;
  DeviceState* device_ = nullptr;
  std::int32_t device_number_ = event_.device;
  /// Tells the entries that this event created from older ones.
  std::uint32_t allocations_before_ = 0;
  bool in_mapper_ = false;
};

}  // namespace tofrom
