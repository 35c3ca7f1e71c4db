#include "traces/scenario/lowering.h"

namespace tofrom::scenario {

// Clang 22's mappers keep the older form.
Mappers::Mappers(Machine& machine, const Symbols& symbols) : machine_(machine), body_(symbols) {
  body_.from = Lowering::clang_22;
  body_.to = Lowering::clang_14;
  body_.is_scenario = true;
}

void Mappers::run(const MapperUses& uses, std::vector<Item>& items) {
  for (const auto& [index, given] : uses) {
    Item whole = items[index];
    whole.components.clear();
    whole.words.clear();
    whole.native_bits = 0;
    whole.type = without(whole.type, MapType::kernel_argument | MapType::pointer_and_object);
    at_ = given->object.at;
    elements_ = 0;
    push_all(*given->mapper, whole);
    items[index].components = std::exchange(pushed_, {});
  }
}

void Mappers::push(const Item& item) {
  if (pushed_.size() == item_limit) fail(at_, "a mapper can push at most 262,144 items");
  pushed_.push_back(item);
}

// An array is allocated whole before its elements, and deleted whole after them.
void Mappers::push_all(const Mapper& mapper, const Item& whole) {
  const std::uint64_t element_bytes = mapper.variable->type->bytes;
  const std::uint64_t count = whole.bytes / element_bytes;
  const bool deletes = has(whole.type, MapType::delete_);
  Item storage = whole;
  storage.type = without(whole.type, lowering::motion | MapType::mapper) | MapType::implicit;
  if (!deletes && (count > 1 || has(whole.type, MapType::pointer_and_object))) push(storage);
  for (std::uint64_t i = 0; i < count; ++i) {
    machine_.moved[mapper.variable] = whole.begin + i * element_bytes;
    push_element(mapper, whole);
  }
  if (deletes && count > 1) push(storage);
}

void Mappers::push_element(const Mapper& mapper, const Item& whole) {
  if (++elements_ > item_limit) fail(at_, "a mapper can map at most 262,144 structures");
  Event written{.kind = EventKind::enter};
  for (const ListItem& given : mapper.items) {
    const Located each{&given, machine_.locate(given.object)};
    each.place.expect_contiguous(given.object);
    // This field is free to say which clause an item is of.
    add_mapped(machine_, each, written.items).device_address =
        Address{static_cast<std::uint64_t>(&given - mapper.items.data()) + 1};
  }
  std::vector<Item> items;
  lowering::ItemWriter out(items);
  lowering::lower(body_, written, false, out);
  // The length of the list is added to every parent's number, even to none, and in 16 bits.
  const std::size_t before = pushed_.size();
  for (Item& item : items) {
    const std::uint64_t clause = number(std::exchange(item.device_address, {}));
    const ListItem* given = clause != 0 ? &mapper.items[clause - 1] : nullptr;
    const bool is_pointer_component = given != nullptr && mapper.is_implicit &&
                                      given->object.type->kind == Type::Kind::descriptor &&
                                      !given->object.type->holds_allocatable;
    item.native_bits =
        whole.native_bits | bits(flag_if(is_pointer_component, Fact::fortran_pointer));
    if (mapper.is_implicit) item.name = whole.name;
    item.member_of = static_cast<std::uint16_t>(item.member_of + before);
    item.type = without(item.type, without(lowering::motion, whole.type));
    given != nullptr && given->mapper != nullptr ? push_all(*given->mapper, item) : push(item);
  }
}

}  // namespace tofrom::scenario
