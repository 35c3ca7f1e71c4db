#include "replay/check/ledger.h"

#include <algorithm>

namespace tofrom::check {

Mapped* Ledger::search(std::int32_t device, Range range) {
  Device* there = device_numbered(device);
  if (there == nullptr || range.begin == Address::null) return nullptr;
  const Match match = there->table.find(range);
  return match.overlap != Overlap::none ? latest_ = there->of(match.entry) : nullptr;
}

// A pointer to the start of an array may stand for a section further on.
Mapped* Ledger::entry_past(const Effect& effect) {
  Device* device = device_numbered(effect.device);
  if (device == nullptr || effect.host.bytes != 0) return nullptr;
  Mapped* next = device->of(device->table.next_after(effect.host.begin));
  return next != nullptr && next->where.block == effect.device_address.block ? next : nullptr;
}

Mapped* Ledger::add(const Effect& effect) {
  const Range range = effect.host;
  if (range.bytes == 0 || range.end() < range.begin || effect.reason == Reason::allocation_failed)
    return nullptr;
  const auto number = static_cast<std::size_t>(effect.device);
  if (number >= devices_.size()) devices_.resize(number + 1);
  if (!devices_[number]) devices_[number] = std::make_unique<Device>();
  Device& device = *devices_[number];
  Match match = device.table.find(range);
  // Placeholders, and the variables of an unloaded image, go without an effect.
  for (; match.overlap != Overlap::none; match = device.table.find(range))
    evict(*device.of(match.entry));
  const EntryId id = device.table.id_of(device.table.insert(range, match));
  const auto place = static_cast<std::size_t>(id);
  if (place >= device.entries.size()) device.entries.resize(place + 1);
  if (!device.entries[place]) {
    device.entries[place] = std::make_unique<Mapped>();
    device.entries[place]->index = indexes_++;
  }

  Mapped& entry = *device.entries[place];
  entry.host = range;
  entry.life = ++lives_;
  entry.counts = effect.counts;
  entry.name = effect.name;
  entry.device = effect.device;
  entry.id = id;
  entry.role = effect.kind == EffectKind::declare ? Role::declared : Role::associated;
  entry.exposure = effect.kind == EffectKind::answer ? Exposure::asked_for : Exposure::none;
  entry.is_member = entry.is_from_mapper = entry.has_many_sources = entry.is_explained = false;
  entry.is_filled_by_other = false;
  entry.created = call_.at();
  entry.named = entry.uploaded = entry.downloaded = {};
  entry.base = range.begin;
  entry.where = effect.device_address;
  entry.source = {};
  if (effect.kind != EffectKind::create) return latest_ = &entry;

  entry.role = call_.is_descriptor(range) ? Role::descriptor : Role::data;
  if (const Call::Listed listed = call_.item_for(range); listed.item != nullptr) {
    const Item& item = *listed.item;
    entry.base = has(item.type, MapType::pointer_and_object) ? item.pointer : item.base;
    entry.is_member = item.member_of != 0 && !has(item.type, MapType::pointer_and_object);
    entry.is_from_mapper = listed.mapper != nullptr;
    // A mapper calls the whole variable by a name of its own.
    if (entry.is_from_mapper && listed.mapper->range().holds(range.begin))
      entry.name = listed.mapper->name;
  }
  if (call_.starts_kernel()) {
    named_.push_back(&entry);
  } else {
    hold(entry, entry.name);
  }
  return latest_ = &entry;
}

// A routine's host range is any buffer, unless it copies between the two sides of one entry.
Mapped* Ledger::entry_of_routine(const Effect& effect) {
  const EventKind kind = call_.at().kind;
  if (kind == EventKind::associate && effect.kind == EffectKind::answer &&
      effect.reason == Reason::requested && effect.device != host_device) {
    return add(effect);
  }
  Mapped* entry = find(effect.device, effect.host);
  if (entry == nullptr || kind != EventKind::copy) return entry;
  const bool is_counterpart =
      entry->role == Role::associated ||
      effect.device_address == entry->where + (effect.host.begin - entry->host.begin);
  return is_counterpart ? entry : nullptr;
}

void Ledger::apply_other(const Effect& effect, Mapped* entry) {
  switch (effect.kind) {
    case EffectKind::launch:
      launch(effect.device);
      break;
    case EffectKind::from_device:
      if (entry != nullptr && moves_data(effect)) entry->downloaded = call_.at();
      if (devices_.size() > 1) follow_shared_range(effect);
      break;
    case EffectKind::fill:
      if (entry != nullptr) entry->uploaded = call_.at();
      break;
    case EffectKind::to_device:
    case EffectKind::merge:
      if (effect.reason == Reason::lambda_capture) {
        const Item* capture = call_.item_setting(effect.host.begin);
        if (Mapped* captured = capture ? find(effect.device, capture->range()) : nullptr)
          named_.push_back(captured);
      } else if (entry != nullptr && has(effect.flags, EffectFlag::pointer_write)) {
        set_pointer(effect, *entry);
      } else if (entry != nullptr && moves_data(effect)) {
        entry->uploaded = call_.at();
        if (devices_.size() > 1) follow_shared_range(effect);
      }
      break;
    case EffectKind::skip_attach:
      if (entry != nullptr && effect.reason == Reason::already_attached)
        set_pointer(effect, *entry);
      break;
    case EffectKind::free:
      if (entry != nullptr && effect.reason == Reason::last_reference) {
        entry->counts = {};
        mark_leaving(*entry);
      } else if (effect.reason == Reason::block_unused) {
        mark_fellow_members();
      }
      break;
    case EffectKind::skip_delete:
      if (effect.reason == Reason::members_leak) {
        mark_fellow_members();
      } else if (entry != nullptr && effect.reason != Reason::block_in_use) {
        entry->is_leaving = false;
      }
      break;
    case EffectKind::answer:
      if (entry == nullptr || has(effect.flags, EffectFlag::refused)) break;
      if (has(effect.flags, EffectFlag::gives_address)) entry->exposure = Exposure::asked_for;
      if (call_.at().kind == EventKind::disassociate) {
        entry->counts = {};
        mark_leaving(*entry);
      }
      break;
    case EffectKind::reset:
      for_each([&](Mapped& each) { evict(each); });
      break;
    default:
      break;
  }
}

void Ledger::follow_shared_range(const Effect& copy) {
  for_each_in(copy.host, [&](Mapped& entry) {
    if (entry.device != copy.device) {
      entry.is_filled_by_other |= copy.kind == EffectKind::from_device;
    } else if (encloses(copy.host, entry.host)) {
      entry.is_filled_by_other = false;
    }
  });
}

void Ledger::launch(std::int32_t number) {
  has_launched_ = true;
  for (Mapped* each : named_) each->named = call_.at();
  Device* device = device_numbered(number);
  if (device == nullptr) return;
  device->last_kernel = call_.at();
  if (has_returned_address_ && call_.has_literal()) device->last_opaque_kernel = call_.at();
}

void Ledger::hold(Mapped& entry, NameId name) {
  const Stamp& at = call_.at();
  if (has(at.traits, Trait::routine)) {
    entry.exposure = std::max(entry.exposure, Exposure::returned);
    has_returned_address_ = true;
  }
  if (entry.counts.dynamic == Counts::infinite) return;
  for (Holder& holder : entry.holders) {
    if (holder.at.site != at.site) continue;
    ++holder.references;
    return;
  }
  entry.holders.push_back({at, name, 1});
}

// References have no owners, so this is a guess at what the programmer meant: a construct gives
// back its own, and a function what it took. Failing that, the latest goes.
void Ledger::let_go(Mapped& entry) {
  auto& holders = entry.holders;
  if (holders.empty() || entry.counts.total() == 0) {
    holders.resize(0);
    return;
  }
  const Stamp& at = call_.at();
  const auto fitness = [&](const Holder& holder) {
    if (has(holder.at.traits, Trait::region) != has(at.traits, Trait::region)) return 0;
    if (has(at.traits, Trait::region)) return 1;
    if (holder.at.site == at.site) return 3;
    return symbols_[holder.at.site].text == symbols_[at.site].text ? 2 : 1;
  };
  auto* best = &holders.back();
  if (holders.size() > 1 && best->at.site != at.site) {
    int most = -1;
    for (Holder& holder : holders) {
      if (const int fit = fitness(holder); fit >= most)
        std::tie(best, most) = std::pair(&holder, fit);
    }
  }
  if (--best->references == 0) holders.erase(best);
}

void Ledger::set_pointer(const Effect& write, Mapped& holder) {
  if (!holder.slots) holder.slots = std::make_unique<Slots>();
  std::unique_ptr<Slot>& kept = (*holder.slots)[write.host.begin];
  if (!kept) kept = std::make_unique<Slot>();
  Slot& slot = *kept;
  unlink(slot, holder);
  if (write.reason == Reason::detached) {
    slot.is_attached = false;
    slot.at = call_.at();
    return;
  }
  const Item* item = call_.item_setting(write.host.begin);
  if (item == nullptr) return;
  slot = {item->pointer, {}, call_.at(), write.name, write.value.block != BlockId::absolute};
  Mapped* target = find(write.device, {item->begin, 0});
  if (target == nullptr || target == &holder) return;
  slot.target = target->link();
  const Mapped* other = target->source.get();
  // A descriptor that comes and goes with a kernel must not hide the structure that stays.
  if (other != nullptr && other != &holder) {
    target->has_many_sources |= holder.role != Role::descriptor || !call_.starts_kernel();
    return;
  }
  target->source = holder.link();
  target->source_since = call_.at().event;
}

// The target keeps what it knew by way of the pointer.
void Ledger::unlink(Slot& slot, const Mapped& holder) {
  Mapped* target = slot.target.get();
  if (target == nullptr || target->source.get() != &holder) return;
  target->named = last_use(*target);
  // Another pointer of the same entry may still lead there.
  if (holder.slots->size() == 1 || holder.is_leaving) target->source = {};
}

Stamp Ledger::last_use(const Mapped& entry, int depth) const {
  constexpr int depth_limit = 16;
  Stamp indirect;
  if (entry.role == Role::declared || entry.exposure == Exposure::asked_for ||
      entry.has_many_sources || depth == depth_limit) {
    indirect = last_kernel(entry.device);
  } else if (const Mapped* source = entry.source.get()) {
    indirect = last_use(*source, depth + 1);
    if (indirect.event < entry.source_since) indirect = {};
  }
  if (entry.exposure == Exposure::returned) {
    const Stamp& opaque = device_numbered(entry.device)->last_opaque_kernel;
    if (opaque.event > indirect.event) indirect = opaque;
  }
  return indirect.event > entry.named.event && indirect.event >= entry.created.event ? indirect
                                                                                     : entry.named;
}

Stamp Ledger::last_kernel(std::int32_t device) const {
  const Device* there = device_numbered(device);
  return there != nullptr ? there->last_kernel : Stamp{};
}

// Members that share a count go together, with an effect for only those that the call names.
void Ledger::mark_fellow_members() {
  if (leaving_.empty() || !leaving_.back()->is_member) return;
  const Mapped& member = *leaving_.back();
  for (const auto step : {&Ledger::before, &Ledger::after}) {
    for (Mapped* next = (this->*step)(member);
         next != nullptr && next->is_member && next->base == member.base &&
         next->where.block == member.where.block;
         next = (this->*step)(*next)) {
      next->counts = {};
      mark_leaving(*next);
    }
  }
}

// Until a call settles, another thread may take a new reference.
void Ledger::remove_leaving() {
  const bool settles = has(call_.event().phases, Phase::settle);
  for (Mapped* entry : leaving_) {
    entry->is_leaving &= settles && entry->life != 0 &&
                         (entry->counts.total() == 0 || call_.at().kind == EventKind::shut_down);
    if (entry->is_leaving) on_removal_(*entry);
  }
  for (Mapped* entry : leaving_) {
    if (entry->is_leaving) remove(*entry);
  }
  leaving_.clear();
}

// No call of the program's ended it, so nothing can be concluded from its end.
void Ledger::evict(Mapped& entry) {
  entry.is_explained = true;
  on_removal_(entry);
  remove(entry);
}

void Ledger::remove(Mapped& entry) {
  if (entry.slots) {
    entry.is_leaving = true;
    for (auto& [address, slot] : *entry.slots) unlink(*slot, entry);
    entry.slots.reset();
  }
  MappingTable& table = device_numbered(entry.device)->table;
  table.erase(table[entry.id]);
  entry.life = 0;
  entry.created = call_.at();
  entry.is_leaving = false;
  entry.holders.resize(0);
  latest_ = nullptr;
}

void Ledger::for_each_in(Range range, Visit visit) {
  for (std::size_t device = 0; device < devices_.size(); ++device) {
    for (Mapped* entry = find(static_cast<std::int32_t>(device), range);
         entry != nullptr && overlaps(entry->host, range); entry = after(*entry)) {
      visit(*entry);
    }
  }
}

void Ledger::for_each(Visit visit) {
  for (const auto& device : devices_) {
    if (!device) continue;
    for (const auto& entry : device->entries) {
      if (entry && entry->life != 0) visit(*entry);
    }
  }
}

const Mapped* Ledger::last_removed(std::int32_t device, Range range) const {
  const Mapped* last = nullptr;
  if (const Device* there = device_numbered(device)) {
    for (const auto& entry : there->entries) {
      if (entry && entry->life == 0 && overlaps(entry->host, range) &&
          (last == nullptr || entry->created.event > last->created.event)) {
        last = entry.get();
      }
    }
  }
  return last;
}

Mapped* Ledger::before(const Mapped& entry) {
  Device& device = *device_numbered(entry.device);
  return device.of(device.table.last_up_to(entry.host.begin - 1));
}

Mapped* Ledger::after(const Mapped& entry) {
  Device& device = *device_numbered(entry.device);
  return device.of(device.table.next_after(entry.host.begin));
}

}  // namespace tofrom::check
