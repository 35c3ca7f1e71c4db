// Mapping items together, for `Blocks::per_construct`, as libgomp's gomp_map_vars_internal does.
#include <optional>

#include "engine/step.h"

namespace tofrom {

/// A first pass takes references to what is present, and lays the rest out in one block. A second
/// creates the rest, and sets pointers. It looks each item up again, as an earlier one may have
/// made it present; the items after it then move up, and leave the end of the block unused.
class Step::Construct {
 public:
  Construct(Step& step, Group group)
      : step_(step),
        items_(step.items_),
        group_(group),
        merged_(step.state_.merged),
        table_bytes_(step.event_.kind == EventKind::kernel && step.model_.argument_table
                         ? group.size() * pointer_bytes
                         : 0),
        cursor_(table_bytes_) {
    std::vector<Reference>& references = step.state_.unsettled.references;
    references.clear();
    references.resize(group.size());
    references_ = references.data();
  }

  /// If the construct `lasts` until an end of its own, it holds a reference to its block.
  bool map(bool lasts) {
    merged_.start((step_.event_.queue == Queue::none && group_.size() > 1) || table_bytes_ != 0);
    if (table_bytes_ != 0) {
      merged_.add_table(table_bytes_);
      alignment_bits_ = table_alignment_bits;
      serves_several_ = true;
    }
    for (std::size_t i = group_.first; i < group_.end; ++i) {
      if (!lay_out(i)) return false;
    }
    if ((absent_ != 0 || cursor_.bytes() != 0) && !allocate(lasts)) return false;
    cursor_ = BlockCursor(table_bytes_);
    for (std::size_t i = group_.first; i < group_.end && (absent_ != 0 || has_late_work_); ++i) {
      if (!fill(i) || merged_.has_overflowed) return false;
    }
    if (table_bytes_ != 0) upload_table();
    if (block_ != BlockId::absolute) finish_block();
    return true;
  }

 private:
  static constexpr std::uint8_t table_alignment_bits = 5;
  /// The items that are more than a range of data.
  static constexpr MapType special = MapType::literal | MapType::returns_address | MapType::attach |
                                     MapType::private_ | MapType::pointer | MapType::descriptor |
                                     MapType::if_present | MapType::unordered;

  Reference& reference(std::size_t i) { return references_[i - group_.first]; }
  bool is_structure(std::size_t i) const { return i + 1 < group_.end && has_members(items_, i); }
  static bool is_repointed(const Item& item) {
    return has_all(item.type, MapType::pointer | MapType::always);
  }
  static bool is_zero_length(const Item& item) {
    return item.bytes == 0 && !has(item.type, MapType::empty_object);
  }

  std::size_t last_member(std::size_t head) const {
    std::size_t last = head;
    while (last + 1 < group_.end && items_[last + 1].member_of == head + 1) ++last;
    return last;
  }

  /// The index of the last of the pointers that follow a descriptor, lie in `storage` and are
  /// `wanted`.
  template <class Wanted>
  std::size_t last_pointer(std::size_t descriptor, Range storage, Wanted wanted) const {
    std::size_t last = descriptor;
    for (; last + 1 < group_.end; ++last) {
      const Item& next = items_[last + 1];
      if (!has(next.type, MapType::pointer) || !storage.holds(next.base) ||
          next.base + pointer_bytes > storage.end() || !wanted(next)) {
        break;
      }
    }
    return last;
  }
  std::size_t last_pointer(std::size_t descriptor) const {
    return last_pointer(descriptor, items_[descriptor].range(), [](const Item&) { return true; });
  }

  // A present descriptor's pointer is set again if it always is, or if it was null at first.
  std::size_t last_changed_pointer(std::size_t descriptor, const Entry& entry,
                                   Range storage) const {
    const bool was_null = entry.had_null_pointer || entry.origin == Origin::declared ||
                          entry.origin == Origin::associated;
    return last_pointer(descriptor, storage, [&](const Item& pointer) {
      return is_repointed(pointer) || (was_null && pointer.pointer != Address::null);
    });
  }

  // Absent `no_create` data takes its pointer with it.
  void skip_own_pointer(std::size_t& i) const {
    if (i + 1 == group_.end) return;
    const MapType next = items_[i + 1].type;
    if (has(next, MapType::pointer) && !has(next, MapType::always | MapType::if_present)) ++i;
  }

  static bool is_no_create(const Item& item) {
    return has(item.type, MapType::if_present) && !has(item.type, MapType::pointer);
  }

  static Entry* mapped(Match match) {
    Entry* entry = entry_in(match);
    return entry != nullptr && entry->origin != Origin::link ? entry : nullptr;
  }

  void hold(std::size_t i, Entry& entry, Range host) {
    const Item& item = items_[i];
    const bool copies_back = step_.rules_.present_copies_back && has(item.type, MapType::present) &&
                             !has(item.type, MapType::always | MapType::to);
    reference(i) = {step_.handle_of(step_.table().counter_of(entry)),
                    item.type | flag_if(copies_back, MapType::from),
                    item.name != NameId::none ? item.name : entry.name, host,
                    entry.device_address(host.begin)};
  }

  // An implicit item that encloses its entry copies back the entry's length from its own start.
  bool use(std::size_t i, Entry& entry, bool uploads = false) {
    const Range range = items_[i].storage();
    hold(i, entry, {range.begin, std::min(range.bytes, entry.host.bytes)});
    return step_.use_present(items_[i], entry, uploads);
  }

  // The first pass. Each of these may move `i` on over the items that it has dealt with.

  bool lay_out(std::size_t& i) {
    const Item& item = items_[i];
    if (item.storage().begin == Address::null || item.base == Address::null) [[unlikely]] {
      if (!has(item.type, MapType::literal))
        step_.explain(EffectKind::skip, Reason::absent_argument, {}, item.name);
      return true;
    }
    if (has(item.type, special) || is_structure(i)) return lay_out_special(i);
    return lay_out_data(i, step_.lookup(item, item.range()));
  }

  void skip_absent(std::size_t i, Reason reason) {
    reference(i).address = step_.unmatched(items_[i].begin);
    step_.explain_unmatched(items_[i], reason);
  }

  bool lay_out_data(std::size_t i, Match match) {
    const Item& item = items_[i];
    if (Entry* entry = mapped(match)) return use(i, *entry);
    if (is_zero_length(item) && match.overlap == Overlap::none) {
      skip_absent(i, Reason::not_present);
      return true;
    }
    ++absent_;
    reserve(item, false);
    return true;
  }

  [[gnu::noinline]] bool lay_out_special(std::size_t& i) {
    const Item& item = items_[i];
    if (has(item.type, MapType::literal)) return true;
    if (has(item.type, MapType::returns_address)) {
      // An address can be looked up at once, unless it may lie in something that is yet to come.
      if (absent_ == 0) answered_end_ = i + 1;
      return absent_ != 0 || return_address(item);
    }
    if (step_.is_unknown_structure(item)) {
      const auto is_member = [&](const Item& other) { return other.member_of == i + 1; };
      const auto members = static_cast<std::uint64_t>(std::ranges::count_if(items_, is_member));
      ++absent_;
      reserve({.base = item.base,
               .begin = item.base,
               .bytes = members,
               .alignment_bits = item.alignment_bits},
              false);
      return true;
    }
    if (is_structure(i)) return lay_out_structure(i);
    if (has(item.type, MapType::attach | MapType::private_) || is_repointed(item)) {
      if (has(item.type, MapType::private_)) reserve(item, false);
      has_late_work_ = true;
      return true;
    }
    const Match match = step_.lookup(item, item.storage());
    Entry* entry = mapped(match);
    if (entry != nullptr && has(item.type, MapType::descriptor)) {
      const std::size_t descriptor =
          std::exchange(i, last_changed_pointer(i, *entry, item.range()));
      resets_pointers_ |= i != descriptor;
      has_late_work_ |= i != descriptor;
      return use(descriptor, *entry, i != descriptor);
    }
    if (entry == nullptr && is_no_create(item)) {
      skip_absent(i, Reason::no_create);
      skip_own_pointer(i);
      return true;
    }
    if (!lay_out_data(i, match)) return false;
    if (has(item.type, MapType::descriptor)) i = last_pointer(i);
    return true;
  }

  bool lay_out_structure(std::size_t& i) {
    const Item& structure = items_[i];
    if (Entry* found = step_.overlapping_structure(structure, true)) return use_members(i, *found);
    const std::uint64_t offset = reserve(structure, true);
    for (const std::size_t last = last_member(i); i < last;) {
      const Item& member = items_[++i];
      ++absent_;
      if (may_merge(member))
        merged_.add(step_.rules_, offset + (member.begin - structure.begin), member.bytes);
      if (&member == &structure + 1 && absent_ == 1) name_ = member.name;
      serves_several_ |= member.name != name_;
    }
    return true;
  }

  // Each member must be where it would be had it been mapped with the others.
  bool use_members(std::size_t& i, const Entry& found) {
    const Address base = items_[i].base;
    for (const std::size_t last = last_member(i); i < last;) {
      const Item& member = items_[++i];
      const auto in_step = [&](Entry* entry) {
        return entry != nullptr && lies_in_step(*entry, found) ? entry : nullptr;
      };
      Entry* entry = in_step(member.bytes != 0 || step_.rules_.empty_member_looks_ahead
                                 ? step_.overlapping(member.range())
                                 : step_.overlapping_empty(member.begin));
      if (entry == nullptr && member.bytes == 0 && member.begin > base) {
        entry = in_step(step_.overlapping({member.begin - 1, 1}));
      }
      if (entry == nullptr && member.bytes == 0)
        entry = in_step(step_.overlapping({member.begin, 1}));
      if (entry == nullptr) return step_.abort(Reason::member_apart, member.range(), member.name);
      if (!use(i, *entry)) return false;
    }
    return true;
  }

  // A queue's uploads must read the host when their turn comes, so they are never merged.
  bool may_merge(const Item& item) const {
    return step_.event_.queue == Queue::none &&
           has(item.type, MapType::to | MapType::pointer |
                              flag_if(step_.rules_.present_is_merged, MapType::present));
  }

  std::uint64_t reserve(const Item& item, bool is_structure) {
    const bool is_first = cursor_.bytes() == 0;
    const std::uint64_t offset = cursor_.place(item, is_structure);
    alignment_bits_ = std::max(alignment_bits_, item.alignment_bits);
    // Members that are out of order span a negative length, which only shortens the block.
    is_too_large_ |= is_impossible(has(item.type, MapType::unordered) ? Range{{}, cursor_.bytes()}
                                                                      : item.storage());
    if (is_structure) return offset;
    if (may_merge(item)) merged_.add(step_.rules_, offset, item.bytes);
    if (is_first) name_ = item.name;
    serves_several_ |= item.name != name_;
    return offset;
  }

  bool allocate(bool lasts) {
    const std::uint64_t bytes = SharedBlock::padded(cursor_.bytes(), alignment_bits_);
    const NameId name = serves_several_ ? NameId::none : name_;
    if (is_too_large_) [[unlikely]] {
      step_.emit(EffectKind::allocate, Reason::allocation_failed, {{}, bytes}, name);
      return step_.abort(Reason::allocation_failed, {{}, bytes}, name);
    }
    block_ = step_.open_block({.bytes = bytes,
                               .name = name,
                               .references = lasts ? 1U : 0U,
                               .alignment_bits = alignment_bits_,
                               .serves_several = serves_several_});
    if (lasts) step_.state_.unsettled.block = block_;
    merged_.finish();
    if (!merged_.chunks().empty()) step_.merging_ = block_;
    return true;
  }

  // The second pass.

  bool fill(std::size_t& i) {
    const Item& item = items_[i];
    if (reference(i).entry) return !resets_pointers_ || reset_pointers(i);
    if (item.storage().begin == Address::null || item.base == Address::null) return true;
    if (has(item.type, special) || is_structure(i)) return fill_special(i);
    return is_zero_length(item) || create(i);
  }

  [[gnu::noinline]] bool fill_special(std::size_t& i) {
    const Item& item = items_[i];
    if (has(item.type, MapType::literal)) return true;
    if (has(item.type, MapType::returns_address)) return i < answered_end_ || return_address(item);
    if (step_.is_unknown_structure(item))
      return step_.abort(Reason::unknown_clause, item.range(), item.name);
    if (is_structure(i)) return fill_structure(i);
    if (has(item.type, MapType::private_)) return copy_private(i);
    if (has(item.type, MapType::attach)) return attach(i);
    if (is_repointed(item)) return repoint(i);
    if (!is_no_create(item)) return create(i);
    skip_own_pointer(i);
    return true;
  }

  bool are_in_order(std::size_t head) const {
    const Unordered rule = step_.rules_.unordered_members;
    const Items members = items_.subspan(head + 1, last_member(head) - head);
    return std::adjacent_find(members.begin(), members.end(), [&](const Item& a, const Item& b) {
             return rule == Unordered::ascending ? b.begin < a.begin : b.begin != a.begin;
           }) == members.end();
  }

  bool fill_structure(std::size_t& i) {
    const Item& structure = items_[i];
    if (has(structure.type, MapType::unordered) && !are_in_order(i)) {
      return step_.abort(Reason::members_out_of_order, structure.range(), structure.name);
    }
    if (reference(i + 1).entry) {
      reference(i).address = reference(i + 1).address - (structure.begin - structure.base);
      return true;
    }
    const bool looks_ahead =
        step_.rules_.empty_member_looks_ahead && items_[last_member(i)].bytes == 0;
    const Item whole{structure.base, structure.begin, structure.bytes + (looks_ahead ? 1 : 0)};
    if (Entry* found = step_.overlapping_structure(whole, true)) return use_members(i, *found);
    if (looks_ahead && structure.range().end() == structure.base) {
      return step_.abort(Reason::member_apart, structure.range(), structure.name);
    }
    members_ = {structure.begin, cursor_.place(structure, true), last_member(i), {}};
    reference(i).address =
        DeviceAddress{block_, members_.offset} - (structure.begin - structure.base);
    return true;
  }

  bool create(std::size_t& i) {
    const Item& item = items_[i];
    const Range range = item.storage();
    Match match = step_.lookup(item, range);
    if (Entry* entry = mapped(match)) {
      return members_.last != 0 && step_.rules_.members_may_repeat ? repeat_member(i, *entry)
                                                                   : use(i, *entry);
    }
    if (block_ == BlockId::absolute) [[unlikely]]
      return step_.abort(Reason::runtime_fault, range, item.name);
    std::optional<Entry> link;
    if (match.overlap != Overlap::none) [[unlikely]] {
      link = *match.entry;
      step_.erase(*match.entry);
      match = step_.table().find(range);
      if (match.overlap != Overlap::none) return step_.abort(Reason::extension, range, item.name);
    }
    const bool is_member = members_.last != 0;
    const std::uint64_t offset =
        is_member ? members_.offset + (range.begin - members_.begin) : cursor_.place(item, false);
    Entry& entry = step_.add_to_block(item, match, {block_, offset});
    if (is_member) join_members(i, entry);
    Entry& counter = step_.table().counter_of(entry);
    if (step_.counts_first_time(counter)) own_count(counter, item.type) = 1;
    hold(i, entry, range);
    tell_share(item, reference(i).address);
    if (has(item.type, MapType::present | MapType::descriptor) && !may_be_new(i))
      return step_.abort(Reason::present_modifier, range, item.name);
    step_.explain(EffectKind::create, Reason::not_present, range, item.name, entry);
    if (has(item.type, MapType::zero)) step_.apart().clear_new(item, entry);
    if (!initialise(i, entry)) return false;
    if (link) displace(*link, entry);
    return true;
  }

  [[gnu::noinline]] bool may_be_new(std::size_t i) {
    if (has(items_[i].type, MapType::descriptor)) return !needs_present_descriptor_;
    needs_present_descriptor_ = true;
    return step_.rules_.present_defers_to_descriptor && i + 1 < group_.end &&
           has(items_[i + 1].type, MapType::descriptor);
  }

  // Nothing is checked or uploaded, and any copy back starts at the entry's first byte.
  [[gnu::noinline]] bool repeat_member(std::size_t i, Entry& entry) {
    const Item& item = items_[i];
    if (step_.model_.members_share_count && !entry.is_member)
      return step_.abort(Reason::runtime_fault, item.range(), item.name);
    if (i == members_.last) members_ = {};
    hold(i, entry, {entry.host.begin, item.bytes});
    step_.retain(entry, item, item.range(), Reason::already_present);
    return true;
  }

  [[gnu::noinline]] void join_members(std::size_t i, Entry& entry) {
    MappingTable& table = step_.table();
    const EntryId id = table.id_of(entry);
    entry.is_member = true;
    table.kin(entry) = {id, id};

    if (members_.latest && step_.model_.members_share_count) {
      Kin& previous = table.kin(table[*members_.latest]);
      previous.next = id;
      table.kin(entry).counter = previous.counter;
    }
    members_.latest = id;
    if (i == members_.last) members_ = {};
  }

  bool initialise(std::size_t& i, Entry& entry) {
    const Item& item = items_[i];
    if (has(item.type, MapType::pointer))
      return translate(item, entry, has(item.type, MapType::if_present));
    if (!has(item.type, MapType::to | MapType::present)) {
      step_.explain(EffectKind::skip_to_device, Reason::not_asked_for, entry.host, item.name,
                    entry);
      return true;
    }
    upload_whole(Reason::new_entry, item, reference(i).address, {});
    return !has(item.type, MapType::descriptor) || set_pointers(i, entry);
  }

  void upload_whole(Reason reason, const Item& item, DeviceAddress where, EffectFlag flags) {
    Effect& upload = step_.upload(reason, item.range(), item.name, where);
    upload.flags =
        flags | flag_if(upload.kind == EffectKind::merge && serves_several_, EffectFlag::shared);
  }

  void tell_share(const Item& item, DeviceAddress where) {
    if (!serves_several_) return;
    step_.emit(EffectKind::place, Reason::construct_block, item.storage(), item.name, where).flags =
        EffectFlag::shared;
  }

  // The runtime may have made its own copy of the value, to keep it while the task waited.
  bool copy_private(std::size_t& i) {
    const DeviceAddress where{block_, cursor_.place(items_[i], false)};
    reference(i).address = where;
    tell_share(items_[i], where);
    if (!has(items_[i].type, MapType::to)) return true;
    upload_whole(Reason::private_copy, items_[i], where, EffectFlag::staged);
    if (step_.rules_.private_attaches && i + 1 < group_.end &&
        has(items_[i + 1].type, MapType::attach) && !has(items_[i + 1].type, MapType::if_present)) {
      attach_private(++i, where);
    }
    return true;
  }

  // The item points at the call's own list, where the runtime has put the descriptor's new address;
  // unless it works on a copy of the list, as it does for a task or an iterator.
  void attach_private(std::size_t i, DeviceAddress value) {
    const Item& item = items_[i];
    DeviceAddress where = DeviceAddress::absolute(item.begin);
    const bool is_copy =
        step_.event_.task != 0 || has(step_.event_.traits, Trait::deferred) ||
        (has(step_.event_.traits, Trait::nowait) && step_.event_.phases != Phase::all) ||
        (step_.rules_.knows_iterators && std::ranges::any_of(items_, [](const Item& any) {
           return has(any.type, MapType::iterated);
         }));
    for (std::size_t earlier = group_.first; earlier + 1 < i && !is_copy; ++earlier) {
      if (has(items_[earlier].type, MapType::private_) && items_[earlier].begin == item.pointer) {
        where = reference(earlier).address + (item.begin - item.pointer);
      }
    }
    step_.write_pointer(Reason::attached, {item.begin, pointer_bytes}, item.name, where, value);
  }

  [[gnu::noinline]] bool translate(const Item& pointer, const Entry& holder, bool may_be_absent) {
    DeviceAddress value;
    if (pointer.pointer != Address::null) {
      const Entry* target = step_.pointed_at(pointer.begin);
      if (target == nullptr && !may_be_absent) {
        return step_.abort(Reason::pointee_absent, pointer.storage(), pointer.name);
      }
      value = target != nullptr ? target->device_address(pointer.pointer)
                                : step_.unmatched(pointer.begin);
    }
    step_.write_pointer(Reason::pointer_translated, pointer.storage(), pointer.name,
                        holder.device_address(pointer.base), value);
    return true;
  }

  [[gnu::noinline]] bool set_pointers(std::size_t& i, Entry& descriptor) {
    for (const std::size_t last = last_pointer(i); i < last;) {
      const Item& pointer = items_[++i];
      descriptor.had_null_pointer |= pointer.pointer == Address::null;
      if (!set_pointer(i, descriptor, step_.model_.descriptor_pointers_count)) return false;
    }
    return true;
  }

  [[gnu::noinline]] bool reset_pointers(std::size_t& i) {
    if (!has(items_[i].type, MapType::descriptor)) return true;
    Entry* descriptor = entry_in(step_.table().find(items_[i].range()));
    if (descriptor == nullptr) return true;
    for (const std::size_t last = last_changed_pointer(i, *descriptor, descriptor->host);
         i < last;) {
      if (!set_pointer(++i, *descriptor, true)) return false;
    }
    return true;
  }

  bool set_pointer(std::size_t i, Entry& descriptor, bool counts) {
    const Item& pointer = items_[i];
    hold(i, descriptor, pointer.storage());
    if (counts) step_.retain(descriptor, pointer, pointer.storage(), Reason::descriptor_pointer);
    return translate(pointer, descriptor, false);
  }

  bool repoint(std::size_t i) {
    const Item& pointer = items_[i];
    const Entry* holder = step_.containing(pointer.storage());
    if (holder == nullptr)
      return step_.abort(Reason::pointer_absent, pointer.storage(), pointer.name);
    DeviceAddress value = i != group_.first ? reference(i - 1).address : DeviceAddress{};
    if (value != DeviceAddress{}) value = value - (pointer.begin - pointer.pointer);
    reference(i).address = holder->device_address(pointer.base);
    step_.write_pointer(Reason::pointer_translated, pointer.storage(), pointer.name,
                        reference(i).address, value);
    return true;
  }

  // The reference keeps the value that a detach will put back.
  bool attach(std::size_t i) {
    const Item& item = items_[i];
    const Range pointer{item.base, pointer_bytes};
    Entry* holder = step_.overlapping(pointer);
    if (holder != nullptr) {
      reference(i) = {step_.handle_of(*holder), item.type, item.name, pointer,
                      DeviceAddress::absolute(item.pointer)};
      if (step_.attach_takes_reference())
        step_.retain(*holder, item, pointer, Reason::attachment_reference);
    }
    return step_.count_attach(item, holder);
  }

  bool return_address(const Item& item) {
    if (Entry* entry = step_.pointed_at(item.begin)) {
      step_.hand_back(item, item.begin, *entry);
    } else if (has(item.type, MapType::if_present) || step_.rules_.absent_address_is_host) {
      step_
          .emit(EffectKind::answer, Reason::not_present, item.range(), item.name,
                DeviceAddress::absolute(item.begin))
          .flags = EffectFlag::gives_address;
    } else {
      return step_.abort(Reason::present_modifier, item.range(), item.name);
    }
    return true;
  }

  [[gnu::noinline]] void displace(const Entry& link, Entry& entry) {
    entry.displaces_link = true;
    step_.device().displaced_links[step_.table().id_of(entry)] = link;
    step_.write_pointer(
        Reason::link_pointer, {{}, pointer_bytes}, entry.name, {link.block, 0},
        entry.device_address(step_.rules_.link_pointer_keeps_offset ? link.host.begin
                                                                    : entry.host.begin));
  }

  // The addresses go in the merged upload, unless there is only one or merging is off.
  [[gnu::noinline]] void upload_table() {
    const bool is_merged = step_.merging_ != BlockId::absolute && merged_.holding(0) != nullptr;
    std::uint64_t slots = 0;
    for (std::size_t i = 0; i < group_.size() && (!is_merged || step_.explains_); ++i) {
      if (step_.is_iterated(i)) continue;
      Effect& write = step_.upload(Reason::argument_table, {{}, pointer_bytes}, {},
                                   {block_, slots++ * pointer_bytes});
      write.flags = EffectFlag::staged | flag_if(!is_merged, EffectFlag::shared);
      write.value = references_[i].address;
    }
  }

  void finish_block() {
    step_.merging_ = {};
    for (const MergedUploads::Chunk& chunk : merged_.chunks()) {
      step_
          .emit(EffectKind::to_device, Reason::merged, {{}, chunk.end - chunk.begin},
                step_.block_of(block_).name, {block_, chunk.begin})
          .flags = EffectFlag::staged | flag_if(serves_several_, EffectFlag::shared);
    }
    if (group_.size() > 1 && absent_ != 0) remember_entries();
  }

  [[gnu::noinline]] void remember_entries() {
    step_.block_of(block_).has_list = true;
    std::vector<EntryHandle>& list = step_.device().item_entries[block_];
    list.clear();
    for (const Reference& held : std::span(references_, group_.size())) {
      list.push_back(has(held.type, MapType::attach) ? EntryHandle{} : held.entry);
    }
  }

  /// The structure whose members are being created.
  struct Members {
    Address begin{};
    std::uint64_t offset = 0;
    /// The index of the last, or 0 if there is no such structure.
    std::size_t last = 0;
    std::optional<EntryId> latest;
  };

  Step& step_;
  Items items_;
  Group group_;
  MergedUploads& merged_;
  Reference* references_;
  std::uint64_t table_bytes_;
  BlockCursor cursor_;
  std::size_t absent_ = 0;
  /// The items before this one have been told their addresses.
  std::size_t answered_end_ = 0;
  Members members_;
  BlockId block_{};
  NameId name_{};
  std::uint8_t alignment_bits_ = SharedBlock::least_alignment_bits;
  bool serves_several_ = false;
  bool is_too_large_ = false;
  bool has_late_work_ = false;
  bool resets_pointers_ = false;
  bool needs_present_descriptor_ = false;
};

bool Step::map_together(Group group, bool lasts) { return Construct(*this, group).map(lasts); }

}  // namespace tofrom
