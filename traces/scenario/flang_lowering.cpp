// The items of Fortran's variables, as observed of Flang 22.1.8.
#include <algorithm>

#include "traces/scenario/lowering.h"

namespace tofrom::scenario {
namespace {

/// The element behind `hop` that `part` lies in.
Range element_holding(const Hop& hop, Address part) {
  const std::uint64_t bytes = hop.type->element->innermost().bytes;
  return {part - (part - hop.target) % bytes, bytes};
}

/// Adds the items of one variable, under one parent.
void add_family(const Directive& directive, std::span<const Located> maps,
                std::vector<Item>& items) {
  const std::size_t first = items.size();
  const Variable& variable = *maps.front().given->object.variable;
  const bool enters = directive.kind() == EventKind::enter || directive.kind() == EventKind::kernel;
  const bool is_update = directive.kind() == EventKind::update;
  std::vector<const Located*> undivided;
  for (const Located& each : maps) {
    if (is_update || !each.place.hops.empty() || !add_gaps(each, maps, items))
      undivided.push_back(&each);
  }
  std::vector<Address> described;
  for (const Located* each : undivided) {
    Item item = item_of(directive, *each);
    // A type's own mapper gives way to the components that are named, and is not used to update.
    if ((maps.size() > 1 || is_update) && each->given->mapper != nullptr &&
        each->given->mapper->is_implicit) {
      item.type = without(item.type, MapType::mapper);
      item.native_bits = 0;
    }
    const auto& hops = each->place.hops;
    for (std::size_t i = 0; i < hops.size(); ++i) {
      const bool is_last = i + 1 == hops.size();
      if (std::find(described.begin(), described.end(), hops[i].pointer.begin) != described.end())
        continue;
      described.push_back(hops[i].pointer.begin);
      Item data = item;
      if (!is_last || each->place.field != nullptr) {
        const Range element =
            element_holding(hops[i], is_last ? item.begin : hops[i + 1].pointer.begin);
        data = {.begin = element.begin,
                .bytes = element.bytes,
                .type = each->given->type,
                .name = each->given->owner};
      }
      add_described(hops[i], variable.address, std::move(data), enters,
                    hops[i].depth == 0 && !is_update, items);
    }
    if (!hops.empty() && each->place.field == nullptr) continue;
    if (!hops.empty()) item.base = variable.address;
    items.push_back(std::move(item));
  }
  if (items.size() == first + 1) return;
  Address begin = own_storage(maps.front()).begin;
  Address end = begin;
  for (const Located& each : maps) {
    begin = std::min(begin, own_storage(each).begin);
    end = std::max(end, own_storage(each).end());
  }
  const ListItem& given = *maps.front().given;
  add_parent(items, first, variable.address, {begin, end - begin},
             names_member(given.object) ? given.owner : given.object.name);
}

}  // namespace

// A descriptor is sent anew wherever data may go in, since its bounds may have changed.
void add_described(const Hop& descriptor, Address base, Item data, bool enters, bool splits,
                   std::vector<Item>& items) {
  const MapType type = without(data.type, MapType::mapper);
  const MapType own_type =
      enters ? without(type, MapType::from) | MapType::to | MapType::always : type;
  const auto add = [&](std::uint64_t offset, std::uint64_t bytes, MapType part_type) {
    items.push_back({.base = base,
                     .begin = descriptor.pointer.begin + offset,
                     .bytes = bytes,
                     .type = part_type,
                     .name = data.name,
                     .alignment_bits = 3});
  };
  add(0, splits ? 0 : descriptor.pointer.bytes, own_type);
  if (splits) add(pointer_bytes, descriptor.pointer.bytes - pointer_bytes, own_type);
  add(0, pointer_bytes, type);
  data.type |= MapType::pointer_and_object;
  data.base = descriptor.pointer.begin;
  data.pointer = descriptor.target;
  items.push_back(std::move(data));
}

void lower_fortran(const Directive& directive, std::span<const Located> maps,
                   std::vector<Item>& items) {
  if (std::any_of(maps.begin(), maps.end(),
                  [](const Located& each) { return names_member(each.given->object); })) {
    return add_family(directive, maps, items);
  }
  for (const Located& each : maps) add_family(directive, {&each, 1}, items);
}

}  // namespace tofrom::scenario
