// The pointers among a construct's items: which belong together, and what each is set to.
#include "engine/construct.h"

namespace tofrom {

// A present descriptor's pointer is set again if it always is, or if it was null at first.
std::size_t Step::Construct::last_changed_pointer(std::size_t descriptor, const Entry& entry,
                                                  Range storage) const {
  const bool was_null = entry.had_null_pointer || entry.origin == Origin::declared ||
                        entry.origin == Origin::associated;
  return last_pointer(descriptor, storage, [&](const Item& pointer) {
    return is_repointed(pointer) || (was_null && pointer.pointer != Address::null);
  });
}

bool Step::Construct::belongs_to_descriptor(std::size_t pointer) const {
  std::size_t head = pointer;
  while (head != group_.first && has(items_[head].type, MapType::pointer)) --head;
  return has(items_[head].type, MapType::descriptor) && last_pointer(head) >= pointer;
}

// Absent `no_create` data takes its pointer with it.
void Step::Construct::skip_own_pointer(std::size_t& i) const {
  if (i + 1 == group_.end) return;
  const MapType next = items_[i + 1].type;
  if (has(next, MapType::pointer) && !has(next, MapType::always | MapType::if_present)) ++i;
}

// The item points at the call's own list, where the runtime has put the descriptor's new address;
// unless it works on a copy of the list, as it does for a task or an iterator.
void Step::Construct::attach_private(std::size_t i, DeviceAddress value) {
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

bool Step::Construct::translate(const Item& pointer, const Entry& holder, bool may_be_absent) {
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

bool Step::Construct::set_pointers(std::size_t& i, Entry& descriptor) {
  for (const std::size_t last = last_pointer(i); i < last;) {
    const Item& pointer = items_[++i];
    descriptor.had_null_pointer |= pointer.pointer == Address::null;
    if (!set_pointer(i, descriptor, step_.model_.descriptor_pointers_count)) return false;
  }
  return true;
}

bool Step::Construct::reset_pointers(std::size_t& i) {
  if (!has(items_[i].type, MapType::descriptor)) return true;
  Entry* descriptor = entry_in(step_.table().find(items_[i].range()));
  if (descriptor == nullptr) return true;
  for (const std::size_t last = last_changed_pointer(i, *descriptor, descriptor->host); i < last;) {
    if (!set_pointer(++i, *descriptor, true)) return false;
  }
  return true;
}

bool Step::Construct::set_pointer(std::size_t i, Entry& descriptor, bool counts) {
  const Item& pointer = items_[i];
  hold(i, descriptor, pointer.storage());
  reference(i).address = {};
  if (counts) step_.retain(descriptor, pointer, pointer.storage(), Reason::descriptor_pointer);
  return translate(pointer, descriptor, false);
}

bool Step::Construct::repoint(std::size_t i) {
  const Item& pointer = items_[i];
  const Entry* holder = step_.containing(pointer.storage());
  if (holder == nullptr)
    return step_.abort(Reason::pointer_absent, pointer.storage(), pointer.name);
  DeviceAddress value = i != group_.first ? reference(i - 1).address : DeviceAddress{};
  if (value != DeviceAddress{}) value = value - (pointer.begin - pointer.pointer);
  reference(i).address = holder->device_address(pointer.base);
  step_.write_pointer(i != group_.first ? Reason::pointer_translated : Reason::unset_pointer,
                      pointer.storage(), pointer.name, reference(i).address, value);
  return true;
}

// The reference keeps the value that a detach will put back.
bool Step::Construct::attach(std::size_t i) {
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

bool Step::Construct::return_address(const Item& item) {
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

void Step::Construct::displace(const Entry& link, Entry& entry) {
  entry.displaces_link = true;
  step_.device().displaced_links[step_.table().id_of(entry)] = link;
  step_.write_pointer(
      Reason::link_pointer, {{}, pointer_bytes}, entry.name, {link.block, 0},
      entry.device_address(step_.rules_.link_pointer_keeps_offset ? link.host.begin
                                                                  : entry.host.begin));
}

}  // namespace tofrom
