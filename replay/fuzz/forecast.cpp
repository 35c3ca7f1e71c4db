#include "replay/fuzz/forecast.h"

#include <absl/algorithm/container.h>

#include <algorithm>

namespace tofrom::fuzz {
namespace {

bool overlap(Range a, Range b) { return a.begin < b.clipped_end() && b.begin < a.clipped_end(); }

/// An empty range can find an entry that ends or begins at its address, and any that is empty.
bool may_find(Range range, const Mapping& entry) {
  if (range.bytes == 0 && entry.host.bytes == 0) return true;
  if (range.bytes != 0 && entry.host.bytes != 0) return overlap(range, entry.host);
  return range.begin <= entry.host.end() && entry.host.begin <= range.clipped_end();
}

bool same_entry(const Mapping& a, const Mapping& b) {
  return a.device == b.device && a.host == b.host && a.device_address == b.device_address;
}

bool is_infinite(const Mapping& entry) { return entry.counts.dynamic == Counts::infinite; }

/// A structure looks for any entry from its own start to the end of its last member.
Range looked_up(std::span<const Item> items, std::size_t i) {
  const Item& item = items[i];
  const bool has_members = i + 1 < items.size() && items[i + 1].member_of == i + 1;
  return has_members ? Range{item.base, item.range().end() - item.base} : item.storage();
}

}  // namespace

Forecast::Outcome Forecast::apply(const Event& event) {
  const bool keeps_lists = rules_->blocks == Blocks::per_construct;
  Outcome outcome;
  const auto note = [&](Hazard hazard) {
    if (outcome.hazard == Hazard::none) outcome.hazard = hazard;
  };
  for (const Creation& made : creations_) note(check_list(event, made, 0));

  if (keeps_lists) note(check_links(event));

  effects_.clear();
  engine_.apply(event, [&](std::span<const Effect> effects) {
    effects_.insert(effects_.end(), effects.begin(), effects.end());
  });
  for (const Effect& effect : effects_) {
    if (effect.kind == EffectKind::abort) outcome.abort = effect.reason;
    note(follow(effect));
  }
  const std::vector<Mapping> before = std::exchange(table_, {});
  engine_.for_each_mapping(Order::by_address,
                           [&](const Mapping& entry) { table_.push_back(entry); });
  if (event.kind == EventKind::unregister_image || event.kind == EventKind::shut_down)
    std::erase_if(placeholders_, [&](const Mapping& each) { return !is_mapped(each); });
  if (keeps_lists) {
    note(note_creations(event, before));
    note(check_counters(event, before));
    note(check_empty_entries(event, before));
  }
  for (const Mapping& entry : table_) {
    if (block(entry.device, entry.device_address.block) == nullptr) note(Hazard::dangling_entry);
  }
  if (keeps_lists) note(check_constructs(event));
  return outcome;
}

const Forecast::Block* Forecast::block(std::int32_t device, BlockId id) const {
  const auto found = absl::c_find_if(
      blocks_, [&](const Block& each) { return each.device == device && each.id == id; });
  return found != blocks_.end() ? &*found : nullptr;
}

const Mapping* Forecast::entry_in(std::int32_t device, Range range) const {
  const auto found = absl::c_find_if(table_, [&](const Mapping& entry) {
    return entry.device == device && overlap(entry.host, range);
  });
  return found != table_.end() ? &*found : nullptr;
}

Hazard Forecast::follow(const Effect& effect) {
  const BlockId id = effect.device_address.block;
  switch (effect.kind) {
    case EffectKind::declare:
      if (absl::c_linear_search(link_variables_, effect.host))
        placeholders_.push_back({effect.device, effect.host, effect.device_address, {}});
      [[fallthrough]];
    case EffectKind::allocate:
      if (id != BlockId::absolute) {
        const std::uint64_t padding = (std::uint64_t{1} << effect.alignment_bits) - 1;
        blocks_.push_back({effect.device, id, effect.host.bytes - padding, ++blocks_so_far_});
      }
      return Hazard::none;
    case EffectKind::free: {
      const Block* freed = block(effect.device, id);
      if (freed == nullptr) return Hazard::bad_free;
      blocks_.erase(blocks_.begin() + (freed - blocks_.data()));
      return Hazard::none;
    }
    case EffectKind::create:
      // With its padding added, the null pointer passes for memory.
      return effect.reason == Reason::allocation_failed && (&effect - 1)->host != effect.host
                 ? Hazard::dangling_entry
                 : Hazard::none;
    case EffectKind::reset:
      blocks_.clear();
      return Hazard::none;
    case EffectKind::from_device:
    case EffectKind::skip_from_device:
      if (effect.reason == Reason::indirect_function) return Hazard::none;
      // The end of a construct has freed the block that holds the entry of a later item.
      return id != BlockId::absolute && block(effect.device, id) == nullptr ? Hazard::dangling_entry
                                                                            : Hazard::none;
    case EffectKind::skip:
      return effect.reason == Reason::unset_argument ? Hazard::unset_field : Hazard::none;
    default:
      return Hazard::none;
  }
}

bool Forecast::is_mapped(const Mapping& entry) const {
  return absl::c_any_of(table_, [&](const Mapping& each) { return same_entry(each, entry); });
}

std::vector<Mapping> Forecast::entries_of(std::int32_t device, std::span<const Item> items) const {
  std::vector<Mapping> entries;
  for (const Mapping& entry : table_) {
    const auto finds = [&](const Item& item) { return may_find(item.storage(), entry); };
    if (entry.device == device && absl::c_any_of(items, finds)) entries.push_back(entry);
  }
  return entries;
}

Hazard Forecast::note_creations(const Event& event, const std::vector<Mapping>& before) {
  std::erase_if(creations_, [&](const Creation& made) { return !is_mapped(made.entry); });
  for (Creation& made : creations_) {
    made.has_bad_neighbour |=
        !absl::c_all_of(made.neighbours, [&](const Mapping& each) { return is_mapped(each); });
  }
  const bool is_openacc = has(event.traits, Trait::openacc);
  const std::span<const Item> items = event.items;
  std::vector<std::size_t> creators;
  for (const Mapping& entry : table_) {
    const auto is_this = [&](const Mapping& old) { return same_entry(old, entry); };
    const auto item = absl::c_find_if(items, [&](const Item& each) {
      return each.storage() == entry.host &&
             !has(each.type, MapType::attach | MapType::private_ | MapType::if_present);
    });
    // Of the infinite entries, only those of `acc_map_data` come from a list.
    if (item == items.end() || absl::c_any_of(before, is_this) ||
        (is_infinite(entry) && !(is_openacc && event.kind == EventKind::associate))) {
      continue;
    }
    constexpr std::ptrdiff_t longest_group = 4;
    std::vector<Item> following(item + 1, item + std::min(longest_group, items.end() - item));
    std::erase_if(following, [](const Item& each) { return has(each.type, MapType::attach); });
    const bool is_member = absl::c_any_of(
        items, [&](const Item& each) { return each.member_of != 0 && each.range() == entry.host; });
    creations_.push_back({.entry = entry,
                          .by_descriptor = has(item->type, MapType::descriptor),
                          .shares_count = is_member && !is_openacc,
                          .neighbours = entries_of(event.device, following)});
    creators.push_back(static_cast<std::size_t>(item - items.begin()));
  }
  const auto has_no_plain_count = [&](const Mapping& entry) {
    return is_infinite(entry) || absl::c_any_of(creations_, [&](const Creation& made) {
             return made.shares_count && same_entry(made.entry, entry);
           });
  };
  for (std::size_t i = 0; i < creators.size(); ++i) {
    Creation& made = creations_[creations_.size() - creators.size() + i];
    made.has_bad_neighbour = absl::c_any_of(made.neighbours, has_no_plain_count);
    if (const Hazard hazard = check_list(event, made, creators[i] + 1); hazard != Hazard::none)
      return hazard;
  }
  return Hazard::none;
}

// libgomp goes back to the list that created an entry, for a descriptor and for a present group.
Hazard Forecast::check_list(const Event& event, const Creation& made, std::size_t first_item) {
  if (made.entry.device != event.device || event.kind > EventKind::kernel) return Hazard::none;
  const bool counts_dynamically = event.kind <= EventKind::exit &&
                                  has(event.traits, Trait::openacc) &&
                                  !has(event.traits, Trait::region);
  const bool maps = event.kind == EventKind::enter || event.kind == EventKind::kernel;
  for (std::size_t i = first_item; i < event.items.size(); ++i) {
    const MapType type = event.items[i].type;
    if (has(type, MapType::attach) || !may_find(looked_up(event.items, i), made.entry)) continue;
    if (counts_dynamically && made.shares_count) return Hazard::corrupt_count;
    if (!maps || i + 1 == event.items.size()) continue;
    const MapType next = event.items[i + 1].type;
    if (has(type, MapType::descriptor) && has(next, MapType::pointer) && !made.by_descriptor)
      return Hazard::unset_field;
    if (counts_dynamically && made.has_bad_neighbour && !is_infinite(made.entry) &&
        has(next, MapType::pointer | MapType::attach)) {
      return Hazard::corrupt_count;
    }
  }
  return Hazard::none;
}

Hazard Forecast::check_counters(const Event& event, const std::vector<Mapping>& before) const {
  for (const Item& item : event.items) {
    if (!has(item.type, MapType::attach)) continue;
    const auto begins_inside = [&](Range entry) {
      return entry.begin != item.base && item.storage().holds(entry.begin);
    };
    if (absl::c_any_of(before, [&](const Mapping& old) { return begins_inside(old.host); }) ||
        absl::c_any_of(effects_, [&](const Effect& effect) {
          return effect.kind == EffectKind::create && begins_inside(effect.host);
        })) {
      return Hazard::stray_counter;
    }
  }
  return Hazard::none;
}

// Any two compare equal in the search tree, so that removing one may unlink the other.
Hazard Forecast::check_empty_entries(const Event& event, const std::vector<Mapping>& before) const {
  const auto is_empty = [&](const Mapping& entry) {
    return entry.device == event.device && entry.host.bytes == 0;
  };
  const auto creates_empty = [](const Effect& effect) {
    return effect.kind == EffectKind::create && effect.host.bytes == 0;
  };
  // A new member of no size is taken for a repeat of that entry, whose count it then marks.
  const auto is_empty_member = [](const Item& item) {
    return item.member_of != 0 && item.bytes == 0;
  };
  if (rules_->members_may_repeat && absl::c_any_of(before, is_empty) &&
      absl::c_any_of(event.items, is_empty_member) &&
      absl::c_any_of(effects_,
                     [](const Effect& effect) { return effect.kind == EffectKind::create; })) {
    return Hazard::corrupt_count;
  }
  // A structure's last member gets the mark that ends their removal, unless it finds an entry.
  // Release 12 then takes the items after it for members too.
  const std::span<const Item> items = event.items;
  const auto creates = [&](const Item& item) {
    return absl::c_any_of(effects_, [&](const Effect& effect) {
      return effect.kind == EffectKind::create && effect.host == item.storage();
    });
  };
  const auto creates_first = [&](const Item& item) { return item.bytes == 0 && creates(item); };
  const auto creates_data = [&](const Item& item) { return item.bytes != 0 && creates(item); };
  for (std::size_t i = 1; i < items.size() && !has(event.traits, Trait::openacc); ++i) {
    const std::uint32_t head = items[i].member_of;
    const bool is_last = i + 1 == items.size() || items[i + 1].member_of != head;
    if (is_empty_member(items[i]) && is_last && absl::c_any_of(items.subspan(head), creates_data) &&
        (absl::c_any_of(before, is_empty) ||
         absl::c_any_of(items.first(head - 1), creates_first))) {
      return Hazard::unset_field;
    }
  }
  return absl::c_count_if(before, is_empty) + absl::c_count_if(effects_, creates_empty) > 1 ||
                 absl::c_count_if(table_, is_empty) > 1
             ? Hazard::dangling_entry
             : Hazard::none;
}

// Unloading an image takes whatever stands for its `link` variables to be their placeholders.
Hazard Forecast::check_links(const Event& event) {
  for (const Item& variable : event.items) {
    if (has(variable.type, MapType::link)) link_variables_.push_back(variable.range());
  }
  if (event.kind != EventKind::unregister_image && event.kind != EventKind::shut_down)
    return Hazard::none;
  const auto is_there = [&](const Mapping& placeholder) { return is_mapped(placeholder); };
  return absl::c_all_of(placeholders_, is_there) ? Hazard::none : Hazard::dangling_entry;
}

// A construct keeps pointers to its entries, and each entry lives as long as its block.
Hazard Forecast::check_constructs(const Event& event) {
  if (has(event.traits, Trait::region)) {
    if (event.kind == EventKind::enter) {
      constructs_.push_back(entries_of(event.device, event.items));
    } else if (!constructs_.empty()) {
      constructs_.pop_back();
    }
  }
  for (const std::vector<Mapping>& entries : constructs_) {
    for (const Mapping& entry : entries) {
      if (is_infinite(entry) || event.kind == EventKind::shut_down
              ? !is_mapped(entry)
              : block(entry.device, entry.device_address.block) == nullptr) {
        return Hazard::dangling_construct;
      }
    }
  }
  return Hazard::none;
}

}  // namespace tofrom::fuzz
