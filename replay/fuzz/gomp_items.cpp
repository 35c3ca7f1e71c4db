#include "replay/fuzz/gomp_items.h"

#include "traces/gomp_decoder.h"

namespace tofrom::fuzz {

GompItems::GompItems(Draft& draft, Event& event)
    : draft_(draft),
      random_(draft.random),
      event_(event),
      is_openacc_(has(event.traits, Trait::openacc)),
      is_recent_(draft.library.release >= 14) {}

void GompItems::add(Range range, Kind kind) {
  const std::uint64_t alignment_bits =
      has(event_.traits, Trait::routine) ? 0 : random_.pick({0U, 2U, 3U, 3U, 3U, 3U, 4U, 6U, 12U});
  items_.push_back({number(range.begin), number(range.begin), range.bytes,
                    static_cast<std::uint64_t>(kind) | alignment_bits << 8, 0, 0});
}

void GompItems::add_pointer(Address pointer, Address value, std::uint64_t bias, Kind kind) {
  add({pointer, bias}, kind);
  items_.back().value = number(draft_.point(pointer, random_.one_in(20) ? Address::null : value));
}

void GompItems::add_pointer_to(Address pointer, Range section, Kind kind) {
  const Address start = draft_.variables.base_of(section.begin);
  add_pointer(pointer, start, section.begin - start, kind);
}

void GompItems::finish() {
  for (const raw::Item& item : items_)
    event_.items.push_back({.name = draft_.variables.name_at(Address{item.begin})});
  gomp::decode(items_, event_);
}

bool GompItems::is_structured() const {
  return event_.kind == EventKind::kernel || has(event_.traits, Trait::region);
}

void GompItems::add_clause() {
  constexpr int first_with_iterators = 16;
  if (!is_openacc_ && draft_.library.release >= first_with_iterators &&
      !has(event_.traits, Trait::region) && random_.one_in(10)) {
    return add_iterator();
  }
  if (event_.kind == EventKind::exit) return add_exit_clause();
  event_.kind == EventKind::update ? add_update_clause() : add_map_clause();
}

void GompItems::add_iterator() {
  const Range first = draft_.any_section();
  Kind kind = random_.pick({Kind::to, Kind::from});
  if (event_.kind != EventKind::update)
    kind = event_.kind == EventKind::exit ? exit_kind() : map_kind(first);
  add(first, kind);
  for (int left = random_.pick({1, 2}); left != 0; --left) {
    const std::uint64_t type = items_.back().type;
    add(draft_.any_section(), kind);
    items_.back().type = type | gomp::iterated_bit;
  }
}

gomp::Kind GompItems::map_kind(Range range) {
  using enum Kind;
  const bool is_there = draft_.forecast().entry_in(event_.device, range) != nullptr;
  if ((is_openacc_ ? is_structured() : is_recent_) && random_.one_in(is_there ? 4 : 40)) {
    if (is_openacc_ || random_.one_in(2)) return present;
    return is_structured()
               ? random_.pick({always_present_to, always_present_from, always_present_tofrom})
               : always_present_to;
  }
  if (is_openacc_ && random_.one_in(is_there ? 40 : 8)) {
    return is_structured() ? random_.pick({force_alloc, force_to, force_from, force_tofrom})
                           : random_.pick({force_alloc, force_to});
  }
  if (!is_openacc_ && random_.one_in(5))
    return is_structured() ? random_.pick({always_to, always_from, always_tofrom}) : always_to;
  if (!is_structured()) return random_.pick({alloc, to, to});
  if (!is_openacc_ && random_.one_in(5))
    return random_.pick({implicit_alloc, implicit_to, implicit_from, implicit_tofrom});
  return random_.pick({alloc, to, from, tofrom, tofrom});
}

Range GompItems::add_section(const Array& array) {
  const Range range = draft_.section_of(array.data);
  add(range, map_kind(range));
  return range;
}

// An array that is not allocated has no address, and its size is whatever was in the list.
void GompItems::add_descriptor(const Array& array) {
  const bool is_allocated = !random_.one_in(5);
  const Range data = is_allocated ? add_section(array) : Range{};
  if (is_allocated && (is_openacc_ ? is_structured() : is_recent_) && random_.one_in(6))
    items_.back().type = (items_.back().type & ~0xffU) | static_cast<std::uint64_t>(Kind::present);
  if (!is_allocated && !(is_openacc_ && !is_structured())) add({}, Kind::to);
  add(array.descriptor, Kind::descriptor);
  if (random_.one_in(30)) return;
  Kind kind = Kind::pointer;
  if (random_.one_in(3)) kind = is_openacc_ ? Kind::attach : Kind::always_pointer;
  add_pointer_to(array.descriptor.begin, data, kind);
  // A dummy argument is a pointer to the descriptor.
  if (random_.one_in(5)) add_pointer_to(array.pointer.begin, array.descriptor, Kind::pointer);
}

void GompItems::add_members(const Structure& structure) {
  const std::size_t head = items_.size();
  const bool is_unordered = is_recent_ && !is_openacc_ && random_.one_in(4);
  add({structure.whole.begin, 0}, is_unordered ? Kind::unordered_structure : Kind::structure);
  const bool is_there = draft_.forecast().entry_in(event_.device, structure.whole) != nullptr;
  for (Range member : structure.members) {
    const bool is_apart = is_there && draft_.forecast().entry_in(event_.device, member) == nullptr;
    if (random_.one_in(2) || (is_apart && !random_.one_in(20))) continue;
    if (member.bytes > pointer_bytes && random_.one_in(4)) member = draft_.part_of(member);
    if (random_.one_in(10)) member.bytes = 0;
    for (int left = is_unordered && random_.one_in(4) ? 2 : 1; left != 0; --left)
      add(member, event_.kind == EventKind::exit ? exit_kind() : map_kind(member));
  }
  if (is_unordered && items_.size() - head > 2 && random_.one_in(4))
    std::swap(items_[head + 1], items_[head + 2]);
  items_[head].bytes = items_.size() - head - 1;
  if (items_[head].bytes == 0) items_.pop_back();
}

void GompItems::add_member_target(const Array& array) {
  const Address pointer = draft_.pointer_to(array.data);
  if (draft_.forecast().entry_in(event_.device, {pointer, 1}) == nullptr && !random_.one_in(4)) {
    const Range holder = draft_.variables.variable_at(pointer);
    add(holder, map_kind(holder));
  }
  if (random_.one_in(5)) {
    const Range section = draft_.section_of(array.data);
    const bool may_be_absent = !is_openacc_ && random_.one_in(2);
    if (may_be_absent) add({section.begin, 0}, Kind::zero_length);
    return add_pointer_to(pointer, section,
                          may_be_absent ? Kind::attach_zero_length : Kind::attach);
  }
  const Range section = add_section(array);
  add_pointer_to(pointer, section, random_.one_in(5) ? Kind::always_pointer : Kind::attach);
}

void GompItems::add_map_clause() {
  const Array& array = draft_.any_array();
  const std::uint64_t choice = random_.below(is_structured() ? 20 : 15);
  if (choice < 3) {
    add_section(array);
  } else if (choice < 5) {
    Range range = draft_.any_section();
    if (random_.one_in(300)) range.bytes = 0 - (std::uint64_t{1} << 40);
    add(range, map_kind(range));
  } else if (choice < 6) {
    add_pointer_to(array.pointer.begin, add_section(array), Kind::pointer);
  } else if (choice < 8) {
    add_descriptor(array);
  } else if (choice < 9) {
    const Range section = draft_.section_of(array.data);
    add({section.begin + random_.sometimes(section.bytes, 5), 0}, Kind::zero_length);
    if (!is_openacc_ && random_.one_in(2))
      add_pointer_to(array.pointer.begin, section, Kind::pointer_to_zero_length);
  } else if (choice < 11) {
    add_members(draft_.any_structure());
  } else if (choice < 14) {
    add_member_target(array);
  } else if (choice < 15) {
    // An object of no size, or an optional argument that is absent.
    const Address place = random_.pick({array.pointer.end(), array.data.begin, Address::null});
    add({place, 0}, random_.pick({Kind::alloc, Kind::to}));
  } else {
    add_construct_clause(array);
  }
}

void GompItems::add_construct_clause(const Array& array) {
  const Range section = draft_.section_of(array.data);
  if (is_openacc_ && random_.one_in(3)) {
    // gfortran passes the array, and then a pointer to it.
    const bool is_array = event_.kind == EventKind::kernel && array.data.bytes != pointer_bytes &&
                          random_.one_in(2) &&
                          draft_.point(array.pointer.begin, array.data.begin) == array.data.begin;
    add(is_array ? array.data : array.pointer, Kind::deviceptr);
    if (!is_array) return;
    add({array.pointer.begin, 0}, Kind::pointer);
    items_.back().value = number(array.data.begin);
  } else if (is_openacc_) {
    add(section, Kind::no_create);
    if (random_.one_in(2)) add_pointer_to(array.pointer.begin, section, Kind::pointer);
  } else if (event_.kind != EventKind::kernel) {
    add({section.begin + random_.sometimes(section.bytes, 4), 0}, Kind::use_device);
  } else if (random_.one_in(3)) {
    add({}, Kind::by_value);
  } else if (is_recent_ && random_.one_in(2)) {
    // A firstprivate allocatable: its descriptor, its data, and where the first points at the
    // second.
    add(array.descriptor, Kind::firstprivate);
    add(array.data, Kind::firstprivate);
    add_pointer(draft_.variables.scratch.begin, array.descriptor.begin, 0, Kind::attach);
    add_section(draft_.any_array());  // Unless an entry follows, the runtime can crash.
  } else {
    add({draft_.variables.scratch.begin, random_.pick({1U, 12U, 100U, 4096U, 32768U, 32769U})},
        Kind::firstprivate);
  }
}

void GompItems::add_host_data_clause() {
  const Range section = draft_.any_section();
  add({section.begin + random_.sometimes(section.bytes, 4), 0},
      random_.pick({Kind::use_device, Kind::use_device_if_present}));
}

gomp::Kind GompItems::exit_kind() {
  using enum Kind;
  return random_.pick(
      {from, from, release, release, delete_, is_openacc_ ? force_from : always_from});
}

void GompItems::add_exit_clause() {
  const Array& array = draft_.any_array();
  const std::uint64_t choice = random_.below(14);
  if (choice < 8) {
    Range range = choice < 4 ? draft_.any_entry() : draft_.any_section();
    // The size of a null item is never recorded, since compilers leave it unset.
    if (random_.one_in(12) && range.begin != Address::null) range.bytes += pointer_bytes;
    add(range, exit_kind());
  } else if (choice < 11) {
    const Address pointer = choice == 8 ? array.descriptor.begin : draft_.pointer_to(array.data);
    add_pointer_to(pointer, array.data,
                   is_openacc_ && random_.one_in(3) ? Kind::force_detach : Kind::detach);
    if (random_.one_in(2)) add(draft_.section_of(array.data), exit_kind());
  } else if (!is_openacc_) {
    const Kind zero_length = random_.pick({Kind::zero_length, Kind::delete_zero_length});
    add({draft_.any_section().begin, 0}, choice == 11 ? exit_kind() : zero_length);
  } else if (choice == 11) {
    add_members(draft_.any_structure());
  } else {
    add(draft_.section_of(array.data), exit_kind());
    if (choice == 12) add(array.descriptor, Kind::descriptor);
    add_pointer_to((choice == 12 ? array.descriptor : array.pointer).begin, array.data,
                   Kind::pointer);
  }
}

void GompItems::add_update_clause() {
  using enum Kind;
  Range range = random_.one_in(30) ? Range{} : draft_.any_section();
  if (random_.one_in(20)) range.bytes = 0;
  const bool is_there = draft_.forecast().entry_in(event_.device, range) != nullptr;
  Kind kind = random_.pick({to, from});
  if ((is_openacc_ || is_recent_) && random_.one_in(is_there ? 2 : 20)) {
    kind = is_openacc_ ? random_.pick({force_to, force_from})
                       : random_.pick({always_present_to, always_present_from});
  }
  add(range, kind);
  if (!is_openacc_ || !random_.one_in(3)) return;
  if (random_.one_in(4)) add(draft_.any_array().descriptor, descriptor);
  add_pointer_to(draft_.pointer_to(range), range,
                 random_.pick({always_pointer, always_pointer, pointer}));
}

void GompItems::add_old_clause() {
  const Array& array = draft_.any_array();
  const Range section = draft_.section_of(array.data);
  const bool is_update = event_.kind == EventKind::update;
  add(section, is_update ? random_.pick({Kind::to, Kind::from})
                         : random_.pick({Kind::alloc, Kind::to, Kind::from, Kind::tofrom}));
  if (!is_update && random_.one_in(3)) add_pointer_to(array.pointer.begin, section, Kind::pointer);
}

void GompItems::add_declared_clause() {
  using enum Kind;
  const Array& array = draft_.any_array();
  const Range section = draft_.section_of(array.data);
  add(section, event_.kind == EventKind::exit ? exit_kind()
                                              : random_.pick({alloc, alloc, to, to, force_alloc,
                                                              force_to, present, deviceptr}));
  if (!random_.one_in(4)) return;
  add(array.descriptor, descriptor);
  add_pointer_to(array.descriptor.begin, section, pointer);
}

}  // namespace tofrom::fuzz
