// The second pass over a construct's items: new entries, members and private copies.
#include "engine/construct.h"

namespace tofrom {

bool Step::Construct::fill(std::size_t& i) {
  const Item& item = items_[i];
  if (reference(i).entry) return !resets_pointers_ || reset_pointers(i);
  if (item.storage().begin == Address::null || item.base == Address::null) return true;
  if (has(item.type, special) || is_structure(i)) return fill_special(i);
  return is_zero_length(item) || create(i);
}

bool Step::Construct::fill_special(std::size_t& i) {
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

bool Step::Construct::are_in_order(std::size_t head) const {
  const Unordered rule = step_.rules_.unordered_members;
  const Items members = items_.subspan(head + 1, last_member(head) - head);
  return std::adjacent_find(members.begin(), members.end(), [&](const Item& a, const Item& b) {
           return rule == Unordered::ascending ? b.begin < a.begin : b.begin != a.begin;
         }) == members.end();
}

bool Step::Construct::fill_structure(std::size_t& i) {
  const Item& structure = items_[i];
  if (has(structure.type, MapType::unordered) && !are_in_order(i)) {
    return step_.abort(Reason::members_out_of_order, structure.range(), structure.name);
  }
  if (reference(i + 1).entry) return true;
  const bool looks_ahead =
      step_.rules_.empty_member_looks_ahead && items_[last_member(i)].bytes == 0;
  const Item whole{structure.base, structure.begin, structure.bytes + (looks_ahead ? 1 : 0)};
  if (Entry* found = step_.overlapping_structure(whole, true)) return use_members(i, *found);
  if (looks_ahead && structure.range().end() == structure.base) {
    return step_.abort(Reason::member_apart, structure.range(), structure.name);
  }
  members_ = {structure.begin, cursor_.place(structure, true), last_member(i), {}};
  return true;
}

bool Step::Construct::create(std::size_t& i) {
  const Item& item = items_[i];
  const Range range = item.storage();
  Match match = step_.lookup(item, range);
  if (Entry* entry = mapped(match)) {
    return members_.last != 0 && step_.rules_.members_may_repeat ? repeat_member(i, *entry)
                                                                 : use(i, *entry);
  }
  if (block_ == BlockId::absolute) [[unlikely]]
    return step_.crash(Reason::runtime_fault, range, item.name);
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

bool Step::Construct::may_be_new(std::size_t i) {
  if (has(items_[i].type, MapType::descriptor)) return !needs_present_descriptor_;
  needs_present_descriptor_ = true;
  return step_.rules_.present_defers_to_descriptor && i + 1 < group_.end &&
         has(items_[i + 1].type, MapType::descriptor);
}

// Nothing is uploaded, and any copy back starts at the entry's first byte. The runtime checks only
// that the entry is a member, and that the item is not its structure's first.
bool Step::Construct::repeat_member(std::size_t i, Entry& entry) {
  const Item& item = items_[i];
  if (step_.model_.members_share_count && (!entry.is_member || !members_.latest))
    return step_.crash(Reason::runtime_fault, item.range(), item.name);
  if (i == members_.last) members_ = {};
  hold(i, entry, {entry.host.begin, item.bytes});
  step_.retain(entry, item, item.range(), Reason::already_present);
  return true;
}

void Step::Construct::join_members(std::size_t i, Entry& entry) {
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

bool Step::Construct::initialise(std::size_t& i, Entry& entry) {
  const Item& item = items_[i];
  if (has(item.type, MapType::pointer))
    return translate(item, entry, has(item.type, MapType::if_present));
  if (!has(item.type, MapType::to | MapType::present)) {
    step_.explain(EffectKind::skip_to_device, Reason::not_asked_for, entry.host, item.name, entry);
    return true;
  }
  upload_whole(Reason::new_entry, item, reference(i).address, {});
  return !has(item.type, MapType::descriptor) || set_pointers(i, entry);
}

void Step::Construct::upload_whole(Reason reason, const Item& item, DeviceAddress where,
                                   EffectFlag flags) {
  Effect& upload = step_.upload(reason, item.range(), item.name, where);
  upload.flags =
      flags | flag_if(upload.kind == EffectKind::merge && serves_several_, EffectFlag::shared);
}

void Step::Construct::tell_share(const Item& item, DeviceAddress where) {
  if (!serves_several_) return;
  step_.emit(EffectKind::place, Reason::construct_block, item.storage(), item.name, where).flags =
      EffectFlag::shared;
}

// The runtime may have made its own copy of the value, to keep it while the task waited.
bool Step::Construct::copy_private(std::size_t& i) {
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

}  // namespace tofrom
