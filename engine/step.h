// The work of one event. Private to this folder; each group of methods has its own file.
#pragma once

#include <absl/functional/function_ref.h>

#include <algorithm>
#include <span>
#include <utility>

#include "engine/state.h"

namespace tofrom {

/// A method that returns bool returns false after an abort, which ends the event.
///
/// The commonest calls are compiled once more for each of a few rule sets, as one function in which
/// the Step's members are constants. The compiler sees that only while no call takes the Step's
/// address, so the methods that are not inlined are called on a copy: `apart()`.
class Step {
 public:
  using Items = std::span<const Item>;

  Step(EngineState& state, const Event& event)
      : Step(state, event, event.items, state.rules, has(event.traits, Trait::openacc),
             state.explains) {
    keeps_tree_ = state.keeps_tree;
  }

  /// For an engine that does not keep the tree.
  Step(EngineState& state, const Event& event, Items items, const Rules& rules, bool is_openacc,
       bool explains)
      : state_(state),
        rules_(rules),
        model_(is_openacc ? rules.openacc : rules.openmp),
        event_(event),
        items_(items),
        binds_thread_(is_openacc && rules.device_choice_aborts),
        explains_(explains) {}

  /// Whether the event is a whole `enter data` or `exit data`, or a routine that is like one.
  static bool moves_data(const Event& event) {
    return event.kind <= EventKind::exit && event.phases == Phase::all &&
           !has(event.traits, Trait::region);
  }

  void move_data();
  void other_call();

 private:
  /// The outcome of mapping a range. With no entry, it is unified memory or an empty section.
  struct Acquired {
    Entry* entry = nullptr;
    bool aborted = false;
    bool on_host = false;
    bool is_new = false;
  };

  struct Released {
    /// The item may copy back.
    bool is_last = false;
    /// This item took the last reference.
    bool removes = false;
  };

  /// Some of the event's items, which `Blocks::per_construct` maps as one construct.
  struct Group {
    std::size_t first;
    std::size_t end;

    std::size_t size() const { return end - first; }
  };

  class Construct;

  // step.cpp
  [[gnu::noinline, gnu::flatten]] void construct();
  bool start_construct();
  void end_construct();
  [[gnu::noinline]] bool resume_call();
  [[gnu::noinline]] void suspend_call();

  // devices.cpp
  [[gnu::noinline]] bool reach_other_device();
  [[gnu::noinline]] bool prepare_device(std::int32_t number);
  bool refuse_missing_device(std::int32_t number);
  bool bind_thread();
  void select_device();
  bool leave_regions();
  void shut_down();
  void empty_device();

  // queues.cpp
  [[gnu::noinline]] bool order_queues();
  bool check_waits();
  bool asks_for_queue_late() const;
  void wait_for(Queue queue);

  // images.cpp
  void register_image();
  void unregister_image();
  void require();
  bool load_images();
  void unload(const Image& image);
  bool image_has_lost_placeholder(const Entry& declared);
  void upload_environment(const Image& image);
  bool declare(const Item& variable);
  void upload_settings();
  void transfer_settings(EffectKind kind);

  // entries.cpp
  Entry& add_entry(Range range, Match match, DeviceAddress storage, Origin origin, NameId name);
  void remove(Entry& entry, NameId name, Queue queue);
  [[gnu::noinline]] void remove_rare(Entry& entry, NameId name, Queue queue);
  BlockId open_block(const SharedBlock& block);
  Entry& add_to_block(const Item& item, Match match, DeviceAddress storage);
  void drop_block(BlockId id, Queue queue, const Entry* departed);
  [[gnu::noinline]] void clear_new(const Item& item, Entry& entry);
  void hand_back(const Item& item, Address host, Entry& entry);
  void reveal(Entry& entry, Address host, Address real);
  void erase(Entry& entry);

  // lookups.cpp
  void need_tree() const;
  [[gnu::noinline]] Match search_tree(Range range);
  [[gnu::noinline]] Match lookup_wrapped(Range range);
  [[gnu::noinline]] void check_choice(Range range, const Entry& first, bool any_in_step_will_do);
  [[gnu::noinline]] Entry* overlapping_structure(const Item& structure, bool any_in_step_will_do);
  [[gnu::noinline]] Entry* overlapping_empty(Address address);
  [[gnu::noinline]] Entry* pointed_at(Address address);
  [[gnu::noinline]] Entry* entry_for_base(Address address);
  Entry* last_examined(Address address);
  static bool lies_in_step(const Entry& member, const Entry& other);

  // counts.cpp
  void retain(Entry& entry, const Item& item, Range range, Reason reason);
  void add_entered(Entry& entry, const Item& item, std::uint32_t references, Reason reason);
  bool counts_first_time(Entry& counter);
  void forget_counted();
  Released release_own_kind(Entry& entry, const Item& item, Reason uncounted);
  Released release_any_kind(Entry& counter, MapType type, Range range, NameId name);
  Released release_entered(Entry& counter, const Item& item);

  // enter.cpp
  bool enter_one_by_one();
  template <bool from_mapper>
  bool enter_list(Items items);
  [[gnu::noinline, gnu::flatten]] bool enter_components(const Item& item);
  bool enter_item(const Item& item, bool is_structure, bool is_head);
  [[gnu::noinline]] Item as_seen(Items items, std::size_t i) const;
  bool enter_section(const Item& item, std::uint64_t padding, bool is_head);
  [[gnu::noinline]] bool enter_pointer_and_object(const Item& item, std::uint64_t padding,
                                                  bool is_head);
  Acquired acquire(const Item& item, Range range, Address base, std::uint64_t padding,
                   Reason uncounted);
  Acquired create(const Item& item, Range range, Address base, std::uint64_t padding, Match match);
  void upload_on_entry(const Item& item, const Acquired& acquired);
  [[gnu::noinline]] void return_address(const Item& item, Address base, Entry* entry, bool on_host);

  // groups.cpp
  void enter_in_groups();
  [[gnu::noinline]] std::size_t group_end(std::size_t first) const;
  bool is_simple(Group group) const;
  Entry& create_alone(const Item& item, Match match);
  bool attach_second(Group group);
  bool enter_group(Group group);
  bool enter_by_first_item(Group group);
  [[gnu::noinline]] bool map_entered(Group group);
  [[gnu::noinline]] bool count_each(Group group);
  void count_entered(const Item& head, bool counts_data);
  [[gnu::noinline]] bool count_present_group(Group group, Entry& found);
  [[gnu::noinline]] bool count_present_members(Group group, Entry& found);
  [[gnu::noinline]] void enter_declared();

  // construct.cpp
  [[gnu::noinline, gnu::flatten]] bool map_together(Group group, bool lasts);

  // present.cpp
  bool use_present(const Item& item, Entry& entry, bool uploads);
  [[gnu::noinline]] void upload_again(const Item& item, Entry& entry);

  // attach.cpp
  void attach_deferred();
  [[gnu::noinline]] void resend_attached(Entry& entry, Range range, NameId name);
  [[gnu::noinline]] void forget_shadows(const Entry& entry, Range range);
  void explain_restore(Entry& entry, Range item, NameId name);
  [[gnu::noinline]] void restore_pointers(Entry& entry, Range item, NameId name);
  [[gnu::noinline]] void attach(const Item& item, Entry& holder, DeviceAddress where,
                                const Shadow& shadow);

  // attach_counts.cpp
  bool count_attach(const Item& item, Entry* holder);
  bool count_detach(Range pointer, Address value, MapType type, NameId name, Entry* holder);

  bool tolerates_absent_target(const Item& item) const;
  [[gnu::noinline]] bool drops_nothing(const Item& pointer, Items items);
  bool without_holder(EffectKind undone, Range pointer, NameId name);
  [[gnu::noinline]] void copy_by_word(MapType motion, NameId name, Entry& entry, Range range,
                                      Address first_counter);

  // exit.cpp
  bool exit(Items items);
  template <bool from_mapper>
  bool exit_list(Items items);
  [[gnu::noinline, gnu::flatten]] bool exit_components(const Item& item);
  [[gnu::noinline]] void put_mappers_first();
  bool exit_item(const Item& item, bool from_mapper, bool is_head);
  [[gnu::noinline]] bool strands_block(const Entry& entry);
  [[gnu::noinline]] bool leave_placeholder(const Item& item, Entry& placeholder);
  Reason why_no_download(MapType type, const Entry& counter, bool is_last) const;
  void download_on_exit(const Item& item, Entry& entry, bool is_last);
  bool drop_references();
  bool settle();
  void depart(Entry& entry, const Unsettled::Departure& departure);

  // list_removal.cpp
  [[gnu::noinline]] void leave_for_list(const Item& item, Entry& entry, bool is_last, bool is_head);
  [[gnu::noinline]] void leave_unified(const Item& item, Match match);
  [[gnu::noinline]] bool remove_listed();

  // update.cpp
  bool update_list(Items items);
  bool update_pointer(const Item& item);
  bool update_strided(const Item& item);
  bool update_elements(const Item& item);
  bool update_range(const Item& item, Range range);
  void update_host(const Item& item, Range range, Entry& entry);

  // restrictions.cpp
  [[gnu::noinline]] void check_section(const Item& item, bool is_structure);
  void check_new(const Item& item, bool is_structure);
  void check_implicit(const Item& item, const Entry& first);
  [[gnu::noinline]] void check_attachment(const Item& item);
  bool is_promised_error(Reason reason) const;

  // kernel.cpp
  [[gnu::noinline]] bool pass_arguments();
  bool allocate_private(Range host, NameId name, std::size_t item, Reason reason, EffectFlag flags);
  void patch_capture(const Item& capture);

  // routines.cpp
  void routine();
  void allocate_for_program(const Item& item);
  void free_for_program(const Item& item);
  Effect& free_block_at(Address real, NameId name);
  void copy_for_program(const Item& destination, const Item& source);
  bool copy_once(Address destination, Address source, std::uint64_t bytes, EffectFlag flags);
  std::int32_t side_of(std::int32_t number, Address address);
  void query(const Item& item);
  void answer(Range host, Reason reason, bool yes);

  // associations.cpp
  void associate(const Item& item);
  void disassociate(const Item& item);
  void refuse(Range host, Reason reason);
  Entry* entry_using(Range real);
  Entry* entry_at(DeviceAddress address);
  void find_host_address(const Item& item);

  /// Calls `visit(index)` for each index of a grid, last dimension fastest, while it returns true.
  static bool for_each_index(std::span<const std::uint64_t> counts,
                             absl::FunctionRef<bool(std::span<const std::uint64_t>)> visit);

  static bool has_members(Items items, std::size_t i) {
    return i + 1 < items.size() && items[i + 1].member_of == i + 1 && items[i].member_of == 0;
  }

  /// Beyond any address space, as a negative length is.
  static bool is_impossible(Range range) {
    return range.bytes >= std::uint64_t{1} << 57 || range.end() < range.begin;
  }

  /// To a runtime that does not know the kind, it is a range as long as its count of members.
  bool is_unknown_structure(const Item& item) const {
    return has(item.type, MapType::unordered) && rules_.unordered_members == Unordered::unknown;
  }
  bool is_unknown_presence(const Item& item) const {
    return rules_.always_present_is_unknown && shares_blocks() &&
           has_all(item.type, MapType::always | MapType::present);
  }

  bool is_iterated(std::size_t i) const {
    return rules_.knows_iterators && i < items_.size() && has(items_[i].type, MapType::iterated);
  }

  /// Whether the runtime takes an item for another than the one that the compiler meant.
  bool is_misread(Items items, std::size_t i) const {
    return !shares_blocks() && ((!rules_.knows_attach && has(items[i].type, MapType::attach)) ||
                                (rules_.padding_widens_host && has_members(items, i)));
  }

  /// The part of `entry` whose attached pointers an item with this range touches.
  Range shadow_range(const Entry& entry, Range item) const {
    if (!rules_.shadows_follow_item) return entry.host;
    return {item.begin, item.bytes < pointer_bytes || is_impossible(item) ? 0 : item.bytes};
  }

  Step apart() const { return *this; }

  bool is_ready(std::int32_t number) const {
    return number == state_.ready_device[binds_thread_ ? 1 : 0];
  }

  bool use_device(std::int32_t number) {
    state_.device_number = number;
    return is_ready(number) || prepare_device(number);
  }

  /// Whether a directive has a device to work on. Deals with its queues.
  bool reach_device() {
    if (!is_ready(event_.device) || rules_.offload_disabled) [[unlikely]]
      return apart().reach_other_device() && apart().order_queues();

    return (event_.queue == Queue::none && event_.waits.empty()) || apart().order_queues();
  }

  void turn_to(DeviceState& other) {
    state_.device = &other;
    state_.device_number = static_cast<std::int32_t>(&other - state_.devices.data());
  }

  /// Whose split calls and regions this event's are.
  std::uint64_t owner() const {
    return event_.task != 0 ? std::uint64_t{event_.task} << 32 : event_.thread;
  }

  DeviceState& device() { return *state_.device; }
  MappingTable& table() { return device().table; }
  SharedBlock& block_of(BlockId id) { return device().blocks[static_cast<std::size_t>(id)]; }
  bool shares_blocks() const { return rules_.blocks == Blocks::per_construct; }

  // With one item there is nothing to count twice, and no other item to wait for.
  bool counts_once() const {
    return model_.counting == Counting::once_per_construct && !has_one_item();
  }
  bool has_one_item() const {
    return items_.size() == 1 && (shares_blocks() || !has(items_[0].type, MapType::mapper));
  }
  bool attach_takes_reference() const {
    return model_.attach_takes_reference && !has(event_.traits, Trait::routine);
  }
  bool removes_at_once() const {
    return model_.removal == Removal::at_once ||
           (model_.removal == Removal::after_items && has_one_item());
  }

  EntryHandle handle_of(const Entry& entry) { return {table().id_of(entry), entry.allocation}; }
  /// The entry, which may have been removed; or null if another has taken its place.
  Entry* entry_of(EntryHandle handle) {
    return handle && table()[handle.id].allocation == handle.allocation ? &table()[handle.id]
                                                                        : nullptr;
  }

  /// An empty range stands for a zero-length section.
  Match lookup(Range range) {
    if (keeps_tree_) [[unlikely]]
      return apart().search_tree({range.begin, std::max<std::uint64_t>(range.bytes, 1)});
    const Match match = table().find(range);
    if (match.overlap == Overlap::contained) [[likely]]
      return match;
    if (range.end() < range.begin) [[unlikely]]
      return apart().lookup_wrapped(range);
    if (match.overlap != Overlap::none) apart().check_choice(range, *match.entry, false);
    if (match.overlap != Overlap::none || range.bytes != 0) return match;
    const bool may_match =
        rules_.empty_section_matches_base || rules_.empty_section_matches_earlier;
    Entry* entry = may_match ? apart().entry_for_base(range.begin) : nullptr;
    return {entry != nullptr ? Overlap::contained : Overlap::none, entry};
  }

  /// For `range`, which is the item's own or a piece of it.
  Match lookup(const Item& item, Range range) {
    if (!has(item.type, MapType::empty_object) || range.bytes != 0 || !shares_blocks()) [[likely]]
      return lookup(range);
    Entry* entry = apart().overlapping_empty(range.begin);
    if (entry == nullptr) return {};
    // Any two empty ranges match, wherever they are.
    const bool is_elsewhere = entry->host.bytes == 0 && entry->host.begin != range.begin;
    return {is_elsewhere ? Overlap::extends_before : Overlap::contained, entry};
  }

  Entry* containing(Range range) {
    const Match match = lookup(range);
    return match.overlap == Overlap::contained ? match.entry : nullptr;
  }

  static Entry* entry_in(Match match) {
    return match.overlap != Overlap::none ? match.entry : nullptr;
  }
  Entry* overlapping(Range range) { return entry_in(lookup(range)); }

  bool serves(const Item& item, Overlap overlap) const {
    return overlap == Overlap::contained ||
           (overlap != Overlap::none && has(item.type, MapType::implicit) &&
            rules_.implicit_may_overlap);
  }

  Reason why_missing(Overlap overlap) const {
    if (state_.unified_memory) return Reason::unified_memory;
    return overlap == Overlap::none ? Reason::not_present : Reason::partly_present;
  }

  static std::uint32_t& own_count(Entry& entry, MapType type) {
    return has(type, MapType::hold) ? entry.counts.hold : entry.counts.dynamic;
  }

  /// The alignment that `address` shows, up to the most that the runtime keeps.
  std::uint64_t alignment_of(Address address) const {
    const std::uint64_t lowest_bit = number(address) & (0 - number(address));
    const std::uint64_t most = std::max<std::uint64_t>(rules_.struct_alignment, 1);
    return lowest_bit == 0 ? most : std::min(lowest_bit, most);
  }

  [[gnu::noinline, gnu::cold]] static void spill(EngineState& state) {
    (*state.spill)(state.effects);
    state.next_effect = state.effects.data();
  }

  Effect& emit(EffectKind kind, Reason reason, Range host = {}, NameId name = {},
               DeviceAddress device_address = {}, Counts counts = {}) {
    if (state_.next_effect == state_.effects.data() + state_.effects.size()) [[unlikely]]
      spill(state_);
    const bool is_queued = kind >= EffectKind::to_device && kind <= EffectKind::within_device;
    *state_.next_effect = {kind,
                           reason,
                           {},
                           0,
                           state_.device_number,
                           is_queued ? event_.queue : Queue::none,
                           name,
                           counts,
                           host,
                           device_address,
                           {}};
    return *state_.next_effect++;
  }

  Effect& emit(EffectKind kind, Reason reason, Range host, NameId name, Entry& entry) {
    if (name == NameId::none) name = entry.name;
    return emit(kind, reason, host, name, entry.device_address(host.begin),
                table().counter_of(entry).counts);
  }

  Effect& upload(Reason reason, Range host, NameId name, DeviceAddress where) {
    const MergedUploads::Chunk* chunk = merging_ != BlockId::absolute && where.block == merging_
                                            ? state_.merged.holding(where.offset)
                                            : nullptr;
    // Items may have moved up since the layout, and a pointer may run off the end of its entry.
    if (chunk != nullptr && host.bytes > chunk->end - where.offset) [[unlikely]] {
      if (!std::exchange(state_.merged.has_overflowed, true))
        abort(Reason::runtime_fault, host, name);
    }
    return emit(chunk != nullptr ? EffectKind::merge : EffectKind::to_device, reason, host, name,
                where);
  }

  void write_pointer(Reason reason, Range host, NameId name, DeviceAddress where,
                     DeviceAddress value) {
    Effect& write = upload(reason, host, name, where);
    write.flags = EffectFlag::staged | EffectFlag::pointer_write;
    write.value = value;
  }

  /// For the effects that `Detail::work` leaves out.
  void explain(EffectKind kind, Reason reason, Range host = {}, NameId name = {}) {
    if (explains_) emit(kind, reason, host, name);
  }
  void explain(EffectKind kind, Reason reason, Range host, NameId name, Entry& entry) {
    if (explains_) emit(kind, reason, host, name, entry);
  }

  /// The value that a pointer gets on the device if its target is absent.
  DeviceAddress unmatched(Address pointer) const {
    return rules_.absent_pointer_is_host ? DeviceAddress::absolute(pointer) : DeviceAddress{};
  }

  /// Says what a kernel is given for a pointer to absent data.
  void explain_unmatched(const Item& item, Reason reason) {
    if (!explains_) [[likely]]
      return;
    Effect& effect = emit(EffectKind::skip, reason, item.range(), item.name);
    if (event_.kind != EventKind::kernel) return;
    effect.flags = EffectFlag::gives_address;
    effect.value = unmatched(item.base);
  }

  bool abort(Reason reason, Range host = {}, NameId name = {}) {
    apart().emit_abort(reason, host, name, rules_.error_exit_status);
    return false;
  }
  /// An abort by a signal: the runtime fails an assertion, or follows a null pointer.
  bool crash(Reason reason, Range host = {}, NameId name = {}) {
    apart().emit_abort(reason, host, name, 0);
    return false;
  }
  [[gnu::noinline, gnu::cold]] void emit_abort(Reason reason, Range host, NameId name,
                                               std::uint64_t exit_status) {
    const bool is_undefined = model_.flags_undefined && !is_promised_error(reason);
    emit(is_undefined ? EffectKind::undefined : EffectKind::abort, reason, host, name)
        .value.offset = exit_status;
  }

  std::uint16_t own_signal() const {
    return static_cast<std::uint16_t>((event_.thread & 0x7fff) + 1);
  }

  /// Makes `transfer` the one that later users of `entry` wait for.
  void signal(Entry& entry, Effect& transfer) {
    if (!rules_.order_transfers) return;
    entry.signaller = has(event_.traits, Trait::nowait) ? Entry::any_thread_waits : own_signal();
    transfer.flags |= EffectFlag::signals;
  }

  /// A thread's own transfers have finished, unless their call had `nowait`.
  void wait_for_signal(Entry& entry, NameId name) {
    if (explains_ && entry.signaller != 0 && entry.signaller != own_signal()) [[unlikely]] {
      explain(EffectKind::wait, Reason::other_thread_uploaded, entry.host, name, entry);
    }
  }

  EngineState& state_;
  const Rules& rules_;
  const ModelRules& model_;
  const Event& event_;
  Items items_;
  /// An OpenACC call, to a runtime that minds how its thread came by a device.
  bool binds_thread_;
  bool explains_;
  bool keeps_tree_ = false;
  /// Tells the entries that this event created from older ones.
  std::uint32_t allocations_before_ = 0;
  /// The block whose uploads are being merged, if any.
  BlockId merging_{};
  bool in_mapper_ = false;
  /// The call has one item and is whole, so nothing comes between its exit and its departure.
  bool departs_at_once_ = false;
  /// Where the removals of the list that is leaving begin.
  std::size_t list_start_ = 0;
  /// The last data item of an update was uploaded.
  bool uploaded_ = false;
};

}  // namespace tofrom
