// `enter data` with `Blocks::per_construct`, which maps its items a few at a time.
#include "engine/step.h"

namespace tofrom {
namespace {

constexpr MapType pointer_kinds =
    MapType::pointer | MapType::attach | MapType::always | MapType::if_present;

bool is(const Item& item, MapType kind) {
  return (bits(item.type) & bits(pointer_kinds)) == bits(kind);
}

/// An item that is data and nothing else.
bool is_plain(const Item& item) {
  return !has(item.type, MapType::pointer | MapType::attach | MapType::descriptor |
                             MapType::literal | MapType::private_ | MapType::returns_address);
}

}  // namespace

void Step::enter_in_groups() {
  if (has(event_.traits, Trait::declaration)) [[unlikely]] {
    apart().enter_declared();
    return;
  }
  const std::size_t count = items_.size();
  for (Group group{0, 0}; group.end != count;) {
    group = {group.end, group.end + 1 == count ? count : apart().group_end(group.end)};
    if (!(model_.grouping == Grouping::map_each ? enter_group(group)
                                                : enter_by_first_item(group))) {
      return;
    }
  }
}

// A task that runs later keeps only structures together.
std::size_t Step::group_end(std::size_t first) const {
  const Items items = items_;
  const auto end_of_run = [&](auto belongs) {
    std::size_t end = first + 1;
    while (end < items.size() && belongs(items[end])) ++end;
    return end;
  };
  const auto end_of_iterator = [&](std::size_t i) {
    while (is_iterated(i + 1)) ++i;
    return i + 1;
  };
  const std::size_t second = end_of_iterator(first);
  if (second == items.size()) return second;
  const Item& head = items[first];
  const Item& next = items[second];
  if (has_members(items, first) && !is_unknown_structure(head)) {
    return end_of_run([&](const Item& item) { return item.member_of == first + 1; });
  }
  if (has(event_.traits, Trait::deferred)) return second;
  if (model_.grouping == Grouping::map_each) {
    constexpr MapType repointed = MapType::pointer | MapType::always;
    const bool joins = is(next, MapType::attach) || (rules_.repointing_joins_group &&
                                                     is(next, repointed) && !is(head, repointed));
    if (!has(head.type, MapType::descriptor)) return joins ? end_of_iterator(second) : second;
    return end_of_run([](const Item& item) { return has(item.type, MapType::pointer); });
  }
  if (is(head, MapType::attach)) return first + 1;
  if (is(next, MapType::attach) ||
      (is(next, MapType::pointer | MapType::always) && !has(head.type, MapType::descriptor))) {
    return first + 2;
  }
  return end_of_run([](const Item& item) { return is(item, MapType::pointer); });
}

// Most groups are one range of data and perhaps its attachment, which needs no layout.
bool Step::is_simple(Group group) const {
  constexpr MapType unusual =
      MapType::present | MapType::if_present | MapType::zero | MapType::unordered;
  const Item& item = items_[group.first];
  if (keeps_tree_ || !is_plain(item) || has(item.type, unusual) || item.bytes == 0 ||
      item.base == Address::null || item.begin == Address::null || is_impossible(item.range())) {
    return false;
  }
  if (group.size() == 1) return true;
  const Item& next = items_[group.first + 1];
  return group.size() == 2 && is(next, MapType::attach) && next.base != Address::null &&
         next.member_of == 0;
}

Entry& Step::create_alone(const Item& item, Match match) {
  const std::uint8_t alignment_bits =
      std::max(item.alignment_bits, SharedBlock::least_alignment_bits);
  const BlockId block = open_block({.bytes = SharedBlock::padded(item.bytes, alignment_bits),
                                    .name = item.name,
                                    .alignment_bits = alignment_bits});
  Entry& entry = add_to_block(item, match, {block, 0});
  counts_first_time(entry);
  own_count(entry, item.type) = 1;
  explain(EffectKind::create, Reason::not_present, entry.host, item.name, entry);
  if (has(item.type, MapType::to)) {
    upload(Reason::new_entry, item.range(), item.name, {block, 0});
  } else {
    explain(EffectKind::skip_to_device, Reason::not_asked_for, entry.host, item.name, entry);
  }
  return entry;
}

bool Step::attach_second(Group group) {
  if (group.size() == 1) return true;
  const Item& pointer = items_[group.first + 1];
  return count_attach(pointer, overlapping({pointer.base, pointer_bytes}));
}

bool Step::enter_group(Group group) {
  const Item& item = items_[group.first];
  if (!is_simple(group)) return apart().map_together(group, false);
  const Match match = lookup(item.range());
  if (match.overlap == Overlap::none) {
    create_alone(item, match);
    return attach_second(group);
  }
  if (match.entry->origin == Origin::link) return apart().map_together(group, false);
  return use_present(item, *match.entry, false) && attach_second(group);
}

bool Step::enter_by_first_item(Group group) {
  const Item& head = items_[group.first];
  const Range range = head.storage();
  const bool is_alone = group.size() == 1;
  if (model_.grouping == Grouping::item_by_item) return apart().count_each(group);
  if (is_alone && has(head.type, MapType::attach)) return count_attach(head, overlapping(range));
  if (has(head.type, MapType::pointer | MapType::descriptor) || range.bytes == 0) [[unlikely]] {
    if (has(head.type, MapType::pointer)) return abort(Reason::runtime_fault, range, head.name);
    if (is_alone && has(head.type, MapType::descriptor))
      return crash(Reason::runtime_fault, range, head.name);
    if (range.bytes == 0 && has(event_.traits, Trait::routine))
      return abort(Reason::bad_range, range, head.name);
  }
  const bool is_structure = !is_alone && has_members(items_, group.first);
  Match match;
  Entry* found = nullptr;
  if (is_structure) {
    found = apart().overlapping_structure(head, false);
  } else if (range.bytes == 0) {
    found = apart().overlapping_empty(range.begin);
  } else {
    match = lookup(range);
    found = entry_in(match);
  }
  if (found != nullptr) {
    if (!is_alone)
      return is_structure ? apart().count_present_members(group, *found)
                          : apart().count_present_group(group, *found);
    // Only the end is checked.
    if (range.end() > found->host.end()) return abort(Reason::extension, range, head.name);
    if (found->origin == Origin::link) return crash(Reason::runtime_fault, range, head.name);
    add_entered(*found, head, 1, Reason::already_present);
    explain(EffectKind::skip_to_device,
            has(head.type, MapType::to) ? Reason::already_present : Reason::not_asked_for, range,
            head.name, *found);
    reveal(*found, range.begin, head.device_address);
    return true;
  }
  if (event_.queue < Queue::none) [[unlikely]]
    return abort(Reason::bad_queue);
  if (range.begin == Address::null) [[unlikely]] {
    explain(EffectKind::skip, Reason::absent_argument, {}, head.name);
    return true;
  }
  if (is_simple(group)) {
    Entry& entry = create_alone(head, match);
    entry.entered = 1;
    reveal(entry, range.begin, head.device_address);
    return attach_second(group);
  }
  return apart().map_entered(group);
}

bool Step::map_entered(Group group) {
  const Item& head = items_[group.first];
  const Range range = head.storage();
  const std::uint32_t allocations_before = device().allocations;
  if (!apart().map_together(group, false)) return false;
  if (device().allocations == allocations_before)
    return crash(Reason::runtime_fault, range, head.name);
  count_entered(head, true);
  return true;
}

// A virtual count leaves out the references of a group that made a block, as that holds them.
bool Step::count_each(Group group) {
  const Item& head = items_[group.first];
  if (head.bytes == 0 && has(event_.traits, Trait::routine))
    return abort(Reason::bad_range, head.range(), head.name);
  const std::uint32_t allocations_before = device().allocations;
  if (!apart().map_together(group, false)) return false;
  const bool counts_data =
      model_.counting != Counting::virtual_share || device().allocations == allocations_before;
  count_entered(head, counts_data);
  return true;
}

void Step::count_entered(const Item& head, bool counts_data) {
  for (const Reference& held : state_.unsettled.references) {
    if (!held.entry) continue;
    Entry& entry = table()[held.entry.id];
    const bool is_data = !has(held.type, MapType::attach);
    if (is_data ? counts_data : attach_takes_reference()) ++entry.entered;
    if (is_data) reveal(entry, head.storage().begin, head.device_address);
  }
}

// The runtime counts the entries that stood in this group's places when the first one was created,
// whatever the items were then. So `copyin(s.p[0:n])` can raise the count of `s`.
bool Step::count_present_group(Group group, Entry& found) {
  const Items items = items_.subspan(group.first, group.size());
  const bool is_infinite = found.counts.dynamic == Counts::infinite;
  const auto fail = [&] { return crash(Reason::runtime_fault, items[0].range(), items[0].name); };
  if (is_infinite && (!rules_.declared_descriptor_is_set || found.origin == Origin::link))
    return fail();
  for (const Item& item : items.subspan(1)) {
    if (is(item, MapType::attach) && !count_attach(item, overlapping(item.storage()))) return false;
  }
  if (is_infinite) {
    const bool is_descriptor =
        has(items[0].type, MapType::descriptor) && is(items[1], MapType::pointer);
    if (!is_descriptor || found.origin == Origin::adopted) return fail();
    const std::uint32_t allocations_before = device().allocations;
    return apart().map_together(group, false) &&
           (device().allocations == allocations_before || fail());
  }
  if (found.origin != Origin::shared_block || !block_of(found.block).has_list) {
    add_entered(found, items[0], 1, Reason::already_present);
  } else {
    const std::vector<EntryHandle>& list = device().item_entries[found.block];
    auto place = std::find(list.begin(), list.end(), handle_of(table().counter_of(found)));
    for (std::size_t i = 0; i < items.size() && place != list.end(); ++i, ++place) {
      Entry* entry = entry_of(*place);
      if (entry == nullptr || !entry->live) continue;
      add_entered(*entry, {.begin = entry->host.begin, .bytes = entry->host.bytes}, 1,
                  i == 0 ? Reason::already_present : Reason::first_of_group);
    }
  }
  if (has(items[0].type, MapType::to)) {
    explain(EffectKind::skip_to_device, Reason::already_present, items[0].range(), items[0].name,
            found);
  }
  return true;
}

// All the references go to whichever entry in the structure was found.
bool Step::count_present_members(Group group, Entry& found) {
  for (const Item& member : items_.subspan(group.first + 1, group.size() - 1)) {
    Entry* entry =
        member.bytes != 0 ? overlapping(member.range()) : apart().overlapping_empty(member.begin);
    if (entry == nullptr || !lies_in_step(*entry, found)) {
      return abort(Reason::member_apart, member.range(), member.name);
    }
    if (has(member.type, MapType::to)) {
      explain(EffectKind::skip_to_device, Reason::already_present, member.range(), member.name,
              *entry);
    }
  }
  add_entered(found, {.begin = found.host.begin, .bytes = found.host.bytes},
              static_cast<std::uint32_t>(group.size() - 1), Reason::first_of_group);
  return true;
}

// `acc declare` in a procedure takes its items one by one, and maps no descriptor.
void Step::enter_declared() {
  for (std::size_t i = 0; i < items_.size(); ++i) {
    const Item& item = items_[i];
    if (!is_plain(item)) continue;
    if (!has(item.type, MapType::to | MapType::fresh)) {
      if (Entry* entry = item.bytes != 0 ? containing(item.range()) : nullptr) {
        explain(EffectKind::find, Reason::already_present, item.range(), item.name, *entry);
        continue;
      }
      if (has(item.type, MapType::present)) {
        abort(Reason::present_modifier, item.range(), item.name);
        return;
      }
    }
    if (!enter_by_first_item({i, i + 1})) return;
  }
}

}  // namespace tofrom
