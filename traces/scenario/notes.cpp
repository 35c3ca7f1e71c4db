// See traces/lowering/notes.h.
#include "traces/scenario/lowering.h"

namespace tofrom::scenario {
namespace {

Item note(Range range, NameId name, Fact facts) {
  return {.base = range.begin,
          .begin = range.begin,
          .bytes = range.bytes,
          .type = MapType::literal,
          .name = name,
          .native_bits = bits(facts)};
}

}  // namespace

void add_notes(const Machine& machine, const Located& each, std::vector<Item>& items, Fact facts) {
  const auto& [given, place] = each;
  const Variable& variable = *given->object.variable;
  facts |=
      flag_if(variable.is_fortran, Fact::fortran) | flag_if(place.field != nullptr, Fact::member);
  const bool starts_at_pointer = !place.hops.empty() && place.hops.front().depth == 0;
  if (!starts_at_pointer && (facts != Fact::none || !place.hops.empty())) {
    items.push_back(note({machine.address_of(variable), variable.type->bytes}, given->owner,
                         std::exchange(facts, {}) | Fact::variable));
  }
  for (std::size_t i = 0; i < place.hops.size(); ++i) {
    const Hop& hop = place.hops[i];
    const bool is_descriptor = hop.type->kind == Type::Kind::descriptor;
    Item& pointer = items.emplace_back(
        note(hop.pointer, given->owner,
             std::exchange(facts, {}) | Fact::followed |
                 flag_if(hop.field != nullptr, Fact::in_structure) |
                 flag_if(hop.depth == 0 && variable.is_global, Fact::global) |
                 flag_if(is_descriptor && !hop.type->holds_allocatable, Fact::fortran_pointer)));
    pointer.base = hop.base;
    pointer.pointer = hop.target;
    const bool is_last = i + 1 == place.hops.size();
    if (!is_descriptor || (is_last && place.field == nullptr)) continue;
    const Address part = is_last ? place.begin : place.hops[i + 1].pointer.begin;
    const std::uint64_t bytes = hop.type->element->innermost().bytes;
    pointer.words = {number(part - (part - hop.target) % bytes), bytes};
  }
}

void add_mistaken_range(Range range, NameId name, std::vector<Item>& items, Fact facts) {
  items.push_back(note(range, name, facts | Fact::mistaken));
}

Item& add_mapped(Machine& machine, const Located& each, std::vector<Item>& items) {
  const auto& [given, place] = each;
  add_notes(machine, each, items);
  Item item = place.item(given->type | flag_if(given->mapper != nullptr, MapType::mapper),
                         given->object.name);
  item.native_bits =
      bits(flag_if(given->mapper != nullptr && given->mapper->is_implicit, Fact::implicit_mapper));
  // Clang's device code reaches such a variable through a pointer.
  if (const Address reference = given->object.variable->reference;
      reference != Address::null && place.hops.empty()) {
    item.type |= MapType::pointer_and_object;
    item.pointer = std::exchange(item.base, reference);
  }
  return items.emplace_back(std::move(item));
}

}  // namespace tofrom::scenario
