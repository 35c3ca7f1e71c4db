#include "traces/gomp_decoder.h"

#include <algorithm>
#include <optional>

#include "traces/gomp_abi.h"

namespace tofrom::gomp {
namespace {

MapType motion_of(Kind kind) {
  const auto word = static_cast<unsigned>(kind);
  return flag_if((word & 1) != 0, MapType::to) | flag_if((word & 2) != 0, MapType::from);
}

/// What the forced kinds mean depends on the directive.
MapType force_in(EventKind call) {
  if (call == EventKind::exit) return MapType::delete_;
  return call == EventKind::update ? MapType::present : MapType::fresh;
}

std::optional<MapType> type_of(Kind kind, EventKind call) {
  using enum MapType;
  switch (kind) {
    case Kind::alloc:
    case Kind::to:
    case Kind::from:
    case Kind::tofrom:
      return motion_of(kind);
    case Kind::always_to:
    case Kind::always_from:
    case Kind::always_tofrom:
      return motion_of(kind) | always;
    case Kind::always_present_to:
    case Kind::always_present_from:
    case Kind::always_present_tofrom:
      return motion_of(kind) | always | present;
    case Kind::implicit_alloc:
    case Kind::implicit_to:
    case Kind::implicit_from:
    case Kind::implicit_tofrom:
      return motion_of(kind) | implicit;
    case Kind::force_alloc:
    case Kind::force_to:
    case Kind::force_from:
    case Kind::force_tofrom:
      return motion_of(kind) | force_in(call);
    case Kind::release:
    case Kind::zero_length:
    case Kind::structure:
      return none;
    case Kind::unordered_structure:
      return unordered;
    case Kind::delete_:
    case Kind::delete_zero_length:
      return delete_;
    case Kind::present:
      return present;
    case Kind::no_create:
      return if_present;
    case Kind::descriptor:
      return to | descriptor;
    case Kind::pointer:
      return pointer;
    case Kind::always_pointer:
      return pointer | always;
    case Kind::pointer_to_zero_length:
      return pointer | if_present;
    case Kind::attach:
    case Kind::detach:
      return attach;
    case Kind::attach_zero_length:
      return attach | if_present;
    case Kind::force_detach:
      return attach | delete_;
    case Kind::firstprivate:
      return private_ | to | kernel_argument;
    case Kind::by_value:
      return literal;
    case Kind::use_device:
      return returns_address;
    case Kind::use_device_if_present:
      return returns_address | if_present;
    default:
      return std::nullopt;
  }
}

bool is_structure(Kind kind) {
  return kind == Kind::structure || kind == Kind::unordered_structure;
}

void decode_item(const raw::Item& given, const Event& event, Item& item) {
  constexpr std::uint64_t largest_alignment_bits = 63;
  const Kind kind = kind_of(given.type);
  const std::optional<MapType> type = type_of(kind, event.kind);
  item.type = type.value_or(flag_if(kind == Kind::deviceptr, MapType::to));
  item.native_bits = type ? 0 : static_cast<std::uint64_t>(kind);
  item.alignment_bits =
      static_cast<std::uint8_t>(std::min(given.type >> 8 & 0xff, largest_alignment_bits));
  item.base = item.begin = Address{given.begin};
  item.bytes = given.bytes;
  if (is_about_pointer(kind)) {
    item.pointer = Address{given.value};
    item.begin = item.pointer + given.bytes;
    item.bytes = pointer_bytes;
  } else if (has(item.type, MapType::returns_address | MapType::literal)) {
    item.bytes = 0;
  } else if (given.bytes == 0 && kind != Kind::zero_length && kind != Kind::delete_zero_length) {
    item.type |= MapType::empty_object;
  }
  item.type |= flag_if((given.type & iterated_bit) != 0, MapType::iterated);
  const bool is_structured = event.kind == EventKind::kernel || has(event.traits, Trait::region);
  item.type |= flag_if(is_structured && has(event.traits, Trait::openacc), MapType::hold);
}

// A structure spans its members, as in the other compilers' calls.
void join_members(std::span<const raw::Item> given, std::size_t head, std::span<Item> items) {
  const std::uint64_t members = std::min<std::uint64_t>(given[head].bytes, given.size() - head - 1);
  Item& structure = items[head];
  structure.bytes = 0;
  if (members == 0) return;
  const raw::Item& last = given[head + members];
  structure.begin = Address{given[head + 1].begin};
  structure.bytes = Address{last.begin + last.bytes} - structure.begin;
  for (Item& member : items.subspan(head + 1, members)) {
    member.member_of = static_cast<std::uint32_t>(head + 1);
  }
}

// gfortran passes `deviceptr(a)` as the array and then a pointer to it. libgomp drops the array,
// and takes the pointer for the device pointer.
void drop_device_array(std::span<const raw::Item> given, std::size_t array, std::span<Item> items) {
  items[array].type = MapType::literal;
  if (array + 1 == given.size()) return;
  const raw::Item& next = given[array + 1];
  if (kind_of(next.type) != Kind::pointer || next.bytes != 0 || next.value != given[array].begin) {
    return;
  }
  Item& pointer = items[array + 1];
  pointer.type = MapType::to | MapType::hold;
  pointer.begin = pointer.base;
  pointer.alignment_bits = items[array].alignment_bits;
  pointer.native_bits = static_cast<std::uint64_t>(Kind::pointer);
}

}  // namespace

void decode(std::span<const raw::Item> given, Event& event) {
  const std::span items = std::span(event.items).first(given.size());
  if (event.kind == EventKind::register_image) {
    for (std::size_t i = 0; i < given.size(); ++i) {
      items[i].type = flag_if((given[i].bytes & link_bit) != 0, MapType::link) |
                      flag_if(given[i].type == kernel_type, MapType::code);
      items[i].bytes &= ~link_bit;
    }
    return;
  }
  for (std::size_t i = 0; i < given.size(); ++i) decode_item(given[i], event, items[i]);
  for (std::size_t i = 0; i < given.size(); ++i) {
    const Kind kind = kind_of(given[i].type);
    if (is_structure(kind)) join_members(given, i, items);
    if (kind != Kind::deviceptr) continue;
    if (has(event.traits, Trait::declaration)) items[i].type = MapType::literal;
    if (event.kind == EventKind::kernel && given[i].bytes != pointer_bytes) {
      drop_device_array(given, i, items);
    }
  }
}

}  // namespace tofrom::gomp
