#include "replay/changes/hoist.h"

#include "replay/check/ledger.h"

namespace tofrom {

using devices::Span;

Hoist::Memory& Hoist::memory_of(std::int32_t device) {
  const auto index = static_cast<std::size_t>(device);
  if (index >= devices_.size()) devices_.resize(index + 1);
  return devices_[index];
}

void Hoist::edit(EditedCall& call) {
  const std::uint64_t now = call.at().event;
  for (; !coming_.empty() && coming_.front().first_event <= now; coming_ = coming_.subspan(1))
    admit(coming_.front());
  rewritten_.clear();
  lay_out(call);
  follow_writes(call);
  for (Effect& effect : call.effects) {
    if (effect.device >= 0 && effect.device < device_limit) rewrite(call, effect);
    if (effect.kind != EffectKind::skip) rewritten_.push_back(effect);
  }
  for (; !leaving_.empty() && std::get<0>(leaving_.top()) <= now; leaving_.pop()) {
    const auto [event, device, begin] = leaving_.top();
    Memory& memory = memory_of(device);
    if (const auto found = memory.residents.find(begin);
        found != memory.residents.end() && found->second.stay->last_event == event)
      dismiss(memory, found->second);
  }
  call.effects.swap(rewritten_);
}

// It gets its block when its entry is first made, which another change may prevent.
void Hoist::admit(const Stay& stay) {
  Memory& memory = memory_of(stay.device);
  const auto [resident, is_new] = memory.residents.try_emplace(stay.host.begin, Resident{&stay});
  if (!is_new) return;
  memory.ranges.set(Span::of(stay.host), &resident->second);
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
    const auto found = memory.residents.find(effect.host.begin);
    if (found == memory.residents.end() || found->second.stay->host != effect.host ||
        effect.device_address.block == BlockId::absolute) {
      memory.pointers.erase(Span::of(effect.host));
      continue;
    }
    begin_life(call, found->second, effect);
    memory.relocation.move(effect.device_address, effect.host.bytes, found->second.block);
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
                    .host = create.host};
  if (std::ranges::find(resident.writers, resident.created_at) != resident.writers.end())
    resident.written_life = resident.life;
  if (resident.life++ == 0) {
    resident.block = allocation.device_address.block = memory.relocation.open_own();
    resident.name = create.name;
    const auto index = static_cast<std::size_t>(resident.block);
    memory.owners.resize(std::max(memory.owners.size(), index + 1));
    memory.owners[index] = &resident;
    memory.pointers.erase(Span::of(create.host));
    rewritten_.push_back(allocation);
  } else {
    call.notebook.edit(change_, call.at().site, allocation);
  }
  resident.created_event = call.at().event;
  resident.created_at = call.at().site;
}

void Hoist::follow_writes(EditedCall& call) {
  for (const Observation& seen : call.evidence) {
    const bool is_hosts = seen.kind == EvidenceKind::host_wrote;
    if ((!is_hosts && seen.kind != EvidenceKind::device_wrote) || seen.device < 0 ||
        seen.device >= device_limit)
      continue;
    Memory& memory = memory_of(seen.device);
    memory.ranges.for_each(Span::of(seen.host), [&](Span /*part*/, Resident* written) {
      Resident& resident = *written;
      if (is_hosts) return pay(resident, seen.host);
      // On a long run only some of a line's calls are watched.
      if (std::ranges::find(resident.writers, resident.created_at) == resident.writers.end())
        resident.writers.push_back(resident.created_at);
    });
  }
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
  if (effect.kind == EffectKind::create && resident != nullptr && resident->life > 1)
    effect.kind = EffectKind::retain;
  if (!is_copy(effect)) return;
  const bool goes_up = effect.kind != EffectKind::from_device;
  bool is_kept = true;
  if (has(effect.flags, EffectFlag::pointer_write)) {
    is_kept = keeps_pointer_write(call, effect);
  } else if (resident != nullptr && call.at().kind <= EventKind::kernel &&
             check::moves_data(effect)) {
    is_kept =
        goes_up ? keeps_upload(call, *resident, effect) : keeps_download(call, *resident, effect);
  } else if (resident != nullptr && goes_up) {
    resident->copied.clear();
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

bool Hoist::keeps_upload(EditedCall& call, Resident& resident, const Effect& upload) {
  const Span span = Span::of(upload.host);
  const Observation* seen = call.evidence_of(upload);
  Copied* known = resident.copied.find(span);
  const bool is_current = known != nullptr && known->host == upload.host &&
                          known->life + (known->is_last ? 1 : 0) > resident.written_life;
  const bool is_seen = is_current && seen != nullptr && known->hash;
  const bool is_needless = is_current && resident.created_event == call.at().event &&
                           (!is_seen || known->hash == seen->value);
  if (is_needless) {
    const SiteId from = std::exchange(known->site, call.at().site);
    if (!is_seen) call.notebook.assume(from, call.at().site, upload.name, Access::write);
    return false;
  }
  pay(resident, upload.host);
  resident.copied.set(span,
                      {upload.host, seen != nullptr ? std::optional(seen->value) : std::nullopt,
                       resident.life, false, call.at().site});
  return true;
}

bool Hoist::keeps_download(EditedCall& call, Resident& resident, const Effect& download) {
  const Span span = Span::of(download.host);
  const Observation* seen = call.evidence_of(download);
  const SiteId site = call.at().site;
  const bool ends_life =
      call.at().kind != EventKind::update && download.reason != Reason::always_modifier;
  resident.copied.set(span,
                      {download.host, seen != nullptr ? std::optional(seen->value) : std::nullopt,
                       resident.life, ends_life, site});
  resident.owed.for_each(span, [&](Span part, Owed replaced) {
    replaced.copy.host.bytes = part.bytes();
    call.notebook.edit(change_, replaced.site, replaced.copy);
    if (!resident.stay->is_descriptor)
      call.notebook.assume(replaced.site, site, replaced.copy.name, Access::read);
  });
  // The host most likely reads a scalar that comes back.
  const bool may_wait =
      resident.stay->is_descriptor || resident.stay->host.bytes > check::largest_scalar;
  if (ends_life && may_wait && resident.stay->last_event != call.at().event) {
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

void Hoist::dismiss(Memory& memory, Resident& resident) {
  const Stay& stay = *resident.stay;
  if (resident.life != 0) {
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
