// What the function that Clang 22 makes of a `declare mapper` pushes. It has no `attach` items.
#include <algorithm>

#include "traces/scenario/lowering.h"

namespace tofrom::scenario {
namespace {

class Expansion {
 public:
  Expansion(Machine& machine, std::vector<Item>& pushed, Position at)
      : machine_(machine), pushed_(pushed), at_(at) {}

  void run(const Mapper& mapper, Item whole) {
    const std::uint64_t element_bytes = mapper.variable->type->bytes;
    const std::uint64_t count = whole.bytes / element_bytes;
    const MapType unwanted = without(MapType::to | MapType::from, whole.type);
    const bool deletes = has(whole.type, MapType::delete_);
    // An array is allocated whole before its elements, and deleted whole after them.
    whole.type =
        without(whole.type, MapType::to | MapType::from | MapType::mapper) | MapType::implicit;
    const bool is_behind_pointer =
        has(whole.type, MapType::pointer_and_object) && whole.base != whole.begin;
    if (!deletes && (count > 1 || is_behind_pointer)) push(whole);
    for (std::uint64_t i = 0; i < count; ++i) {
      machine_.moved[mapper.variable] = whole.begin + i * element_bytes;
      add_element(mapper, unwanted);
    }
    if (deletes && count > 1) push(whole);
  }

 private:
  void push(const Item& item) {
    if (pushed_.size() == item_limit) fail(at_, "a mapper can push at most 262,144 items");
    pushed_.push_back(item);
  }

  void add_element(const Mapper& mapper, MapType unwanted) {
    if (++elements_ > item_limit) fail(at_, "a mapper can map at most 262,144 structures");
    std::vector<Located> maps;
    for (const ListItem& given : mapper.items) {
      maps.push_back({&given, machine_.locate(given.object)});
      maps.back().place.expect_contiguous(given.object);
    }
    const auto key = [](const Located& each) {
      return std::pair(!each.given->object.selectors.empty(), rank_in_clauses(*each.given));
    };
    std::stable_sort(maps.begin(), maps.end(),
                     [&](const Located& a, const Located& b) { return key(a) < key(b); });

    std::vector<Item> items;
    std::vector<const Mapper*> mappers;
    // The further steps of a way through several pointers are members of nothing.
    std::vector<std::size_t> apart;
    MemberSpan span;
    bool has_pointer = false;
    for (const auto& [given, place] : maps) {
      Item item = place.item(given->type, given->object.name);
      if (mapper.variable->is_fortran && place.hops.size() == 1) {
        add_described(place.hops[0], machine_.moved[mapper.variable], item, true, false, items);
        item = items.back();
        items.pop_back();
        mappers.resize(items.size());
      }
      for (const Hop& hop : place.hops) {
        item.base = hop.pointer.begin;
        item.pointer = hop.target;
        item.type |= MapType::pointer_and_object;
        if (&hop != place.hops.data()) apart.push_back(items.size());
        if (&hop == &place.hops.back()) break;
        const Range next = (&hop + 1)->pointer;
        items.push_back({item.base, next.begin, next.bytes, MapType::pointer_and_object, 0,
                         item.name, 0, hop.target});
        mappers.push_back(nullptr);
      }
      items.push_back(item);
      mappers.push_back(given->mapper);
      has_pointer |= !place.hops.empty();
      span.add(place.hops.empty() ? place.field : place.hops.front().field,
               place.hops.empty() ? place.range() : place.hops.front().pointer,
               is_open_section(given->object));
    }
    if (span.is_needed(items.size() + (has_pointer ? 1 : 0))) {
      span.insert(items, 0, {machine_.moved[mapper.variable], mapper.variable->type->bytes},
                  maps.front().given->owner);
      mappers.insert(mappers.begin(), nullptr);
      for (const std::size_t index : apart) items[index + 1].member_of = 0;
    }
    // The length of the list is added to every parent's number, even to none, and in 16 bits.
    const std::size_t before = pushed_.size();
    for (std::size_t i = 0; i < items.size(); ++i) {
      items[i].member_of = static_cast<std::uint16_t>(items[i].member_of + before);
      items[i].type = without(items[i].type, unwanted);
      mappers[i] != nullptr ? run(*mappers[i], items[i]) : push(items[i]);
    }
  }

  Machine& machine_;
  std::vector<Item>& pushed_;
  Position at_;
  std::size_t elements_ = 0;
};

}  // namespace

void run_mappers(Machine& machine, const MapperUses& uses, std::vector<Item>& items) {
  for (const auto& [index, given] : uses) {
    std::vector<Item> pushed;
    items[index].components.clear();
    Expansion(machine, pushed, given->object.at).run(*given->mapper, items[index]);
    items[index].components = std::move(pushed);
  }
}

}  // namespace tofrom::scenario
