// Which entries a variable reaches, and what has happened to them when it is copied.
#include "replay/diff/visit.h"

namespace tofrom::diff {

KnownBlock* Visits::block_at(std::int32_t device, BlockId id) {
  KnownBlock* block = blocks_.find(device, id);
  return block != nullptr && !block->entries.empty() ? block : nullptr;
}

void Visits::add_entry(const Effect& effect, std::uint32_t creator, std::uint32_t ordinal) {
  if (effect.device_address.block == BlockId::absolute) return;
  blocks_.at(effect.device, effect.device_address.block)
      .add({effect.host, creator, ordinal, launches_, launches_});
}

void Visits::add_reach(Slot& slot, const KnownEntry& entry, Address address) {
  Reach& reach = slot.cell.reach;
  if (address != entry.host.begin) reach.places += scatter(address - entry.host.begin);
  if (entry.creator != slot.name_hash) {
    reach.creators += scatter(entry.creator + 1);
    reach.places += scatter(~(point_->visit + salt_));
  }
  // A name's latest entry needs no telling apart, so the order of unrelated calls does not show.
  const bool is_latest = entry.creator == slot.name_hash && entry.ordinal == slot.history->entries;
  if (!is_latest || slot.name_hash == 0) reach.ordinals += scatter(entry.ordinal);
}

// A kernel counts at its end, which lies between its own uploads and its copies back.
void Visits::add_use(Slot& slot, const Effect& effect) {
  KnownBlock* block = block_at(effect.device, effect.device_address.block);
  if (block == nullptr) return;
  KnownEntry& entry = block->entry_near(effect.host.begin);
  add_reach(slot, entry, effect.host.begin);
  if (!point_->step.is_end || std::exchange(entry.launches_at_use, launches_) == launches_) return;
  if (entry.kernels != UINT16_MAX) ++entry.kernels;
  entry.was_downloaded = false;
}

void Visits::add_target(Slot& slot, const Effect& write) {
  KnownBlock* block = block_at(write.device, write.value.block);
  if (block == nullptr) return;
  block->exposure = std::max(block->exposure, Exposure::any_kernel);
  if (slot.seen.pointers == 1) {
    const Address target = slot.pointer_item->begin;
    add_reach(slot, block->entry_near(target), target);
  } else if (block->entries.size() == 1) {
    add_reach(slot, block->entries.front(), block->entries.front().host.begin);
  }
}

void Visits::add_moment(Slot& slot, std::size_t direction, const Effect& copy) {
  std::uint32_t& launches = slot.cell.launches[direction];
  launches = direction == up ? std::min(launches, launches_) : std::max(launches, launches_);
  KnownBlock* block = block_at(copy.device, copy.device_address.block);
  if (block == nullptr) [[unlikely]] {
    // Nothing is known of the program's own memory.
    slot.seen.reply.facts |= Fact::after_kernel;
    slot.cell.reach.is_unsure = true;
    return;
  }
  KnownEntry& entry = block->entry_near(copy.host.begin);
  add_reach(slot, entry, copy.host.begin);
  if (!slot.history->entry.holds(copy.host.begin) && slot.moved[direction].bytes == 0)
    slot.extent.other_layout += scatter(copy.host.begin - entry.host.begin);
  const std::uint64_t kernels =
      block->exposure == Exposure::none ? entry.kernels : launches_ - entry.launches_at_copy;
  slot.seen.reply.facts |=
      flag_if(kernels != 0 || block->exposure == Exposure::anyone, Fact::after_kernel);
  slot.cell.reach.moments +=
      scatter((2 * kernels) + (direction == up && entry.was_downloaded ? 1 : 0));
  entry.was_downloaded |= direction == down;
  if (!lies_in(entry.host, copy.host)) return;
  slot.seen.reply.facts |= Fact::is_whole;
  entry.kernels = 0;
  entry.launches_at_copy = launches_;
}

void Visits::add_users(std::span<const Effect> effects) {
  for (const Effect& effect : effects) {
    if (effect.kind == EffectKind::launch) return;
    add_user(effect);
  }
}

// Blocks from before the first other thread are taken for thread 0's. Any task may pass another.
void Visits::add_user(const Effect& effect) {
  if (effect.device_address.block == BlockId::absolute || effect.kind == EffectKind::declare ||
      effect.counts.dynamic == Counts::infinite || effect.device < 0) {
    return;
  }
  KnownBlock& block = blocks_.at(effect.device, effect.device_address.block);
  if (effect.kind == EffectKind::allocate) {
    block.thread = event_->thread;
    block.has_several_users = false;
    block.is_racy = true;
  }
  block.has_several_users |=
      block.thread != event_->thread || has(event_->traits, Trait::nowait | Trait::deferred);
  if (!block.has_several_users) return;
  Cell& cell = slot_of(effect.name).cell;
  cell.is_contended = true;
  cell.reach.is_unsure |= block.is_racy || has(effect.flags, EffectFlag::pointer_write) ||
                          effect.reason == Reason::last_reference;
}

}  // namespace tofrom::diff
