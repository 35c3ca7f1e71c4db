#include "replay/changes/hoist.h"

#include "replay/check/ledger.h"

namespace tofrom {

using devices::Span;

Hoist::Memory& Hoist::memory_of(std::int32_t device) {
  const auto index = static_cast<std::size_t>(device);
  if (index >= devices_.size()) devices_.resize(index + 1);
  return devices_[index];
}

template <class Visit>
void Hoist::for_each_resident(Range host, Visit visit) {
  for (const Memory& memory : devices_)
    memory.ranges.for_each(Span::of(host), [&](Span /*part*/, Resident* each) { visit(*each); });
}

void Hoist::edit(EditedCall& call) {
  const std::uint64_t now = call.at().event;
  for (; !coming_.empty() && coming_.front().first_event <= now; coming_ = coming_.subspan(1))
    admit(coming_.front());
  rewritten_.clear();
  lay_out(call);
  follow_host_writes(call);
  named_.clear();
  if (!call.items.starts_kernel()) follow_device_writes(call);
  for (Effect& effect : call.effects) {
    if (effect.kind == EffectKind::launch) follow_device_writes(call);
    if (effect.device >= 0 && effect.device < device_limit) rewrite(call, effect);
    if (effect.kind != EffectKind::skip) rewritten_.push_back(effect);
  }
  for (; !leaving_.empty() && std::get<0>(leaving_.top()) <= now; leaving_.pop()) {
    const auto [event, device, begin] = leaving_.top();
    Memory& memory = memory_of(device);
    if (const auto found = memory.residents.find(begin);
        found != memory.residents.end() && found->second.stay->last_event == event)
      dismiss(call, memory, found->second);
  }
  call.effects.swap(rewritten_);
}

// It gets its block when its entry is first made, which another change may prevent.
void Hoist::admit(const Stay& stay) {
  Memory& memory = memory_of(stay.device);
  if (memory.ranges.meets(Span::of(stay.host))) return;
  memory.ranges.set(Span::of(stay.host), &(memory.residents[stay.host.begin] = {&stay}));
  leaving_.emplace(stay.last_event, stay.device, stay.host.begin);
}

// A block's entries are made after it, and what is left of it must be known before.
void Hoist::lay_out(EditedCall& call) {
  bool has_moved = false;
  for (const Effect& effect : call.effects) {
    if (effect.kind != EffectKind::allocate && effect.kind != EffectKind::declare &&
        effect.kind != EffectKind::create)
      continue;
    Memory& memory = memory_of(effect.device);
    if (effect.kind != EffectKind::create) {
      memory.relocation.open(effect.device_address.block);
      continue;
    }
    Resident* resident = nullptr;
    memory.ranges.for_each(Span::of(effect.host), [&](Span part, Resident* each) {
      if (part.bytes() == effect.host.bytes) resident = each;
    });
    if (resident == nullptr || effect.device_address.block == BlockId::absolute) {
      memory.pointers.erase(Span::of(effect.host));
      continue;
    }
    begin_life(call, *resident, effect);
    memory.relocation.move(effect.device_address, effect.host.bytes,
                           {resident->block, effect.host.begin - resident->stay->host.begin});
    has_moved = true;
  }
  if (!has_moved) return;
  for (const Effect& effect : call.effects) {
    const bool takes_room = effect.kind == EffectKind::create || effect.kind == EffectKind::place ||
                            (is_copy(effect) && effect.reason != Reason::merged);
    if (takes_room) memory_of(effect.device).relocation.keep(effect.device_address);
  }
}

void Hoist::begin_life(EditedCall& call, Resident& resident, const Effect& create) {
  Memory& memory = memory_of(create.device);
  Effect allocation{.kind = EffectKind::allocate,
                    .reason = Reason::not_present,
                    .device = create.device,
                    .name = create.name,
                    .host = resident.stay->host};
  if (resident.lives++ == 0) {
    resident.block = allocation.device_address.block = memory.relocation.open_own();
    resident.name = create.name;
    resident.first_entry = create.host;
    const auto index = static_cast<std::size_t>(resident.block);
    memory.owners.resize(std::max(memory.owners.size(), index + 1));
    memory.owners[index] = &resident;
    memory.pointers.erase(Span::of(create.host));
    rewritten_.push_back(allocation);
  } else {
    call.notebook.edit(change_, call.at().site, allocation);
  }
  resident.created_event = call.at().event;
}

void Hoist::follow_host_writes(const EditedCall& call) {
  for (const Observation& seen : call.evidence) {
    if (seen.kind != EvidenceKind::host_wrote) continue;
    for_each_resident(seen.host, [&](Resident& resident) {
      pay(resident, seen.host);
      resident.copied.erase(Span::of(seen.host));
    });
  }
}

// On a long run only some calls are watched, and the others are taken to write what those do.
void Hoist::follow_device_writes(const EditedCall& call) {
  for (const Observation& seen : call.evidence) {
    if (seen.kind == EvidenceKind::device_wrote) {
      for_each_resident(seen.host, [&](Resident& resident) {
        if (resident.stay->device != seen.device) return;
        resident.was_written = true;
        resident.copied.erase(Span::of(seen.host));
      });
    } else if (seen.kind == EvidenceKind::unwatched) {
      for (Resident* resident : named_) {
        if (resident->was_written) resident->copied.clear();
      }
    }
  }
}

// Another device, a routine or a private copy needs the host's bytes as they should be by now.
void Hoist::settle_others(const Effect& copy, const Resident* own) {
  if (own != nullptr && devices_.size() == 1) return;
  for_each_resident(copy.host, [&](Resident& other) {
    if (&other == own) return;
    pay(other, copy.host);
    if (copy.kind == EffectKind::from_device) other.copied.erase(Span::of(copy.host));
  });
}

void Hoist::rewrite(EditedCall& call, Effect& effect) {
  Memory& memory = memory_of(effect.device);
  Relocation& relocation = memory.relocation;
  const DeviceAddress place = effect.device_address;
  if (effect.kind == EffectKind::allocate || effect.kind == EffectKind::free) {
    if (relocation.is_emptied(place.block)) return call.drop(effect);
    effect.host.bytes -= std::min(effect.host.bytes, relocation.moved_bytes(place.block));
    effect.device_address = relocation.compact(place);
    return;
  }
  if (effect.reason == Reason::merged) {
    effect.device_address = relocation.compact(place);
    effect.host.bytes =
        relocation.compact(place + effect.host.bytes).offset - effect.device_address.offset;
    return;
  }
  effect.device_address = relocation(place);
  effect.value = relocation(effect.value);
  Resident* resident = resident_in(memory, effect.device_address.block);
  if (effect.kind == EffectKind::restore && resident != nullptr && !resident->owed.empty())
    return call.drop(effect);
  if (effect.kind == EffectKind::create && resident != nullptr && resident->lives > 1)
    effect.kind = EffectKind::retain;
  if (effect.kind == EffectKind::retain && resident != nullptr) named_.push_back(resident);
  if (!is_copy(effect)) return;
  const bool goes_up = effect.kind != EffectKind::from_device;
  bool is_kept = true;
  if (has(effect.flags, EffectFlag::pointer_write)) {
    is_kept = keeps_pointer_write(call, effect);
  } else if (resident != nullptr && call.at().kind <= EventKind::kernel &&
             check::moves_data(effect) && check::encloses(resident->stay->host, effect.host)) {
    settle_others(effect, resident);
    is_kept =
        goes_up ? keeps_upload(call, *resident, effect) : keeps_download(call, *resident, effect);
  } else {
    settle_others(effect, nullptr);
    if (resident != nullptr && goes_up) resident->copied.clear();
  }
  if (!is_kept) return goes_up ? call.drop(change_, effect) : call.drop(effect);
  if (!goes_up) return;
  if (resident != nullptr) call.set_apart(effect);
  if (!has(effect.flags, EffectFlag::pointer_write)) memory.pointers.erase(Span::of(effect.host));
}

// A pointer stays attached for as long as either of its ends stays.
bool Hoist::keeps_pointer_write(EditedCall& call, const Effect& write) {
  Memory& memory = memory_of(write.device);
  const auto stays = [&](BlockId block) {
    const Resident* resident = resident_in(memory, block);
    return resident != nullptr && resident->stay->last_event > call.at().event;
  };
  const Span slot = Span::of(write.host);
  const Pointer* known = memory.pointers.find(slot);
  if (write.reason == Reason::detached) {
    if (known != nullptr && (stays(write.device_address.block) || stays(known->value.block)))
      return false;
    memory.pointers.erase(slot);
    return true;
  }
  if (!Relocation::is_own(write.device_address.block) && !Relocation::is_own(write.value.block)) {
    memory.pointers.erase(slot);
    return true;
  }
  const Pointer now{write.value, memory.relocation.generation(write.value.block)};
  if (known != nullptr && known->value == now.value && known->generation == now.generation)
    return false;
  memory.pointers.set(slot, now);
  return true;
}

// Hashes compare only if their ranges are the same.
bool Hoist::keeps_upload(EditedCall& call, Resident& resident, Effect& upload) {
  const Span span = Span::of(upload.host);
  const Observation* seen = call.evidence_of(upload);
  const SiteId site = call.at().site;
  std::uint64_t known_bytes = 0;
  Copied largest{};
  resident.copied.for_each(span, [&](Span part, const Copied& known) {
    if (2 * part.bytes() > known_bytes) largest = known;
    known_bytes += part.bytes();
  });
  const bool is_seen = seen != nullptr && largest.hash && largest.host == upload.host &&
                       resident.copied.find(span) != nullptr;
  const bool is_needless =
      known_bytes == upload.host.bytes &&
      (is_seen ? largest.hash == seen->value : resident.created_event == call.at().event);
  if (is_needless) {
    if (!is_seen) call.notebook.assume(largest.site, site, upload.name, Access::write);
    resident.paid_in_a_row = 0;
  } else {
    resident.paid_in_a_row += resident.owed.meets(span) ? 1 : 0;
    pay(resident, upload.host);
  }
  const Copied copied{upload.host, seen != nullptr ? std::optional(seen->value) : std::nullopt,
                      site};
  // A section that a later one encloses goes up whole the first time.
  if (resident.stay->goes_up_whole && resident.lives == 1 && upload.host == resident.first_entry &&
      resident.copied.empty()) {
    upload.host = resident.stay->host;
    upload.device_address.offset = 0;
    resident.copied.set(Span::of(upload.host), {upload.host, std::nullopt, site});
  }
  resident.copied.set(span, copied);
  return !is_needless;
}

bool Hoist::keeps_download(EditedCall& call, Resident& resident, const Effect& download) {
  const Span span = Span::of(download.host);
  const Observation* seen = call.evidence_of(download);
  const SiteId site = call.at().site;
  resident.copied.set(
      span, {download.host, seen != nullptr ? std::optional(seen->value) : std::nullopt, site});
  resident.owed.for_each(span, [&](Span part, Owed replaced) {
    replaced.copy.host.bytes = part.bytes();
    call.notebook.edit(change_, replaced.site, replaced.copy);
    if (!resident.stay->is_descriptor)
      call.notebook.assume(replaced.site, site, replaced.copy.name, Access::read);
  });
  // The host most likely reads what it asks for by name, and a scalar.
  const bool may_wait =
      call.at().kind != EventKind::update && download.reason != Reason::always_modifier &&
      (resident.stay->is_descriptor || resident.stay->host.bytes > check::largest_scalar);
  if (may_wait && resident.paid_in_a_row < 2 && resident.stay->last_event != call.at().event) {
    resident.owed.set(span, {download, site});
    return false;
  }
  resident.owed.erase(span);
  return true;
}

void Hoist::pay(Resident& resident, Range range) {
  resident.owed.for_each(Span::of(range), [&](Span part, const Owed& owed) {
    Effect& copy = rewritten_.emplace_back(owed.copy);
    copy.host = {Address{part.begin}, part.bytes()};
    copy.device_address = {resident.block, copy.host.begin - resident.stay->host.begin};
    copy.queue = Queue::none;
  });
  resident.owed.erase(Span::of(range));
}

void Hoist::dismiss(EditedCall& call, Memory& memory, Resident& resident) {
  const Stay& stay = *resident.stay;
  if (resident.lives != 0) {
    resident.owed.for_each([&](Span /*part*/, const Owed& owed) {
      if (!stay.is_descriptor)
        call.notebook.assume(owed.site, call.at().site, owed.copy.name, Access::read);
    });
    pay(resident, stay.host);
    rewritten_.push_back({.kind = EffectKind::free,
                          .reason = Reason::last_reference,
                          .device = stay.device,
                          .name = resident.name,
                          .host = stay.host,
                          .device_address = {resident.block, 0}});
    memory.relocation.close_own(resident.block);
    memory.owners[static_cast<std::size_t>(resident.block)] = nullptr;
  }
  memory.ranges.erase(Span::of(stay.host));
  memory.residents.erase(stay.host.begin);
}

}  // namespace tofrom
