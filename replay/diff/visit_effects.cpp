// What each effect says about its variable.
#include <algorithm>

#include "replay/diff/variable_name.h"
#include "replay/diff/visit.h"

namespace tofrom::diff {
namespace {

/// An upload of something other than the program's mapped data.
bool is_own_upload(Reason reason) {
  return reason == Reason::merged || reason == Reason::argument_table ||
         reason == Reason::private_copy || reason == Reason::packed_firstprivate ||
         reason == Reason::lambda_capture || reason == Reason::stale_attachment ||
         reason == Reason::descriptor_changed;
}

Fact address_given(DeviceAddress address, Reason reason) {
  if (reason == Reason::already_present) return Fact::device_address;
  return static_cast<std::int64_t>(address.offset) <= 0 ? Fact::null_address : Fact::host_address;
}

}  // namespace

bool Visits::is_data(const Slot& slot, Range range) const {
  return slot.seen.pointers == 0 ||
         !(lies_in(range, slot.holder) || (slot.seen.pointers > 1 && lies_in_holder(range)));
}

bool Visits::lies_in_holder(Range range) const {
  const auto after = std::ranges::upper_bound(holders_, range.begin, {}, &Range::begin);
  return after != holders_.begin() && lies_in(range, *std::prev(after));
}

void Visits::add_work(const Effect& effect) {
  Cell& cell = slot_of(has(effect.flags, EffectFlag::shared) ? NameId::none : effect.name).cell;
  cell.work[static_cast<std::size_t>(effect.kind)].add(Totals::amount_of(effect));
}

void Visits::add_piece(Slot& slot, std::size_t direction, const Effect& effect) {
  slot.seen.reasons.copy[direction] = effect.reason;
  if (effect.host.bytes == 0 || !is_data(slot, effect.host)) return;
  Fact& facts = slot.seen.reply.facts;
  facts |= copy_facts[direction];
  if (point_->step.is_routine()) [[unlikely]] {
    slot.extent.bytes[direction] += effect.host.bytes;
    if (effect.device_address.block != BlockId::absolute)
      slot.seen.sections += scatter(effect.device_address.offset);
    return;
  }
  facts |= flag_if(direction == up && has(facts, Fact::downloads), Fact::downloads_first);
  add_moment(slot, direction, effect);
  if (slot.moved[direction].bytes == 0) [[likely]] {
    slot.moved[direction] = effect.host;
  } else {
    add_later_piece(slot, direction, effect.host);
  }
}

void Visits::add_later_piece(Slot& slot, std::size_t direction, Range range) {
  if (join(slot.moved[direction], range)) return;
  pieces_.push_back({&slot, direction, std::exchange(slot.moved[direction], range)});
  constexpr std::size_t most_pieces = std::size_t{1} << 20;
  if (pieces_.size() == most_pieces) join_pieces();
}

void Visits::add_attachment(const Effect& effect, bool is_made) {
  Slot& slot = slot_of(effect.name);
  Seen& seen = slot.seen;
  seen.reasons.pointer = effect.reason;
  if (!is_made && pointers_.empty()) {
    seen.reply.facts |= Fact::unattached;
    return;
  }
  const auto host_value =
      seen.pointers == 1 ? std::optional(slot.pointer_item->pointer) : std::nullopt;
  seen.reply.facts |=
      is_made ? pointers_.write(effect, host_value) : pointers_.keep(effect, host_value);
  if (has(effect.flags, EffectFlag::pointer_write)) add_target(slot, effect);
  if (is_made && has(effect.flags, EffectFlag::conditional))
    slot.cell.conditional.add({1, effect.host.bytes});
}

void Visits::add_copy(const Effect& effect) {
  if (effect.kind == EffectKind::from_device) {
    Slot& slot = slot_of(effect.name);
    add_piece(slot, down, effect);
    if (pointers_.may_hold_any(effect)) pointers_.download(effect, slot.cell, owner(), number_);
  } else if (has(effect.flags, EffectFlag::pointer_write)) {
    add_attachment(effect, true);
  } else if (effect.reason == Reason::reattached) {
    pointers_.write(effect, {});
  } else if (!is_own_upload(effect.reason) &&
             (!has(effect.flags, EffectFlag::staged) || point_->step.is_routine())) {
    Slot& slot = slot_of(effect.name);
    add_piece(slot, up, effect);
    if (pointers_.may_hold_any(effect)) pointers_.upload(effect, slot.seen.reply.facts);
  }
}

void Visits::add_skipped_copy(const Effect& effect, std::size_t direction) {
  Reason& reason = slot_of(effect.name).seen.reasons.copy[direction];
  if (effect.reason != Reason::not_asked_for || reason == Reasons::unknown) reason = effect.reason;
  if (effect.reason == Reason::holds_attached_pointer) [[unlikely]]
    add_other(effect);
}

// Of several items, the count that is left is the furthest along, whichever order they go in.
void Visits::add_count(const Effect& effect) {
  Slot& slot = slot_of(effect.name);
  History& history = *slot.history;
  const bool creates = effect.kind == EffectKind::create;
  if (creates) add_entry(effect, slot.name_hash, ++history.entries);
  if (!is_data(slot, effect.host) && effect.host.bytes != 0) return;
  if (point_->step.kind == EventKind::kernel && !creates) add_use(slot, effect);
  Fact& facts = slot.seen.reply.facts;
  const bool is_member = effect.kind == EffectKind::find &&
                         effect.reason != Reason::counted_already &&
                         effect.reason != Reason::no_dynamic_reference;
  if (creates) new_block_ = effect.device_address.block;
  if (creates ||
      (is_member && new_block_ != BlockId::absolute && effect.device_address.block == new_block_)) {
    facts |= Fact::is_new;
    history.variable->has_several_entries |=
        history.entry.bytes != 0 && history.entry != effect.host;
    history.entry = effect.host;
    history.variable->bytes = std::max(history.variable->bytes, effect.host.bytes);
  }
  if (is_member) return;
  std::uint64_t count =
      effect.counts.dynamic == Counts::infinite ? Counts::infinite : effect.counts.total();
  // A runtime may put off the last decrement.
  if (effect.reason == Reason::last_reference ||
      (effect.reason == Reason::delete_modifier && effect.counts.hold == 0)) {
    count = 0;
  }
  if (!has(facts, Fact::has_count) ||
      (point_->step.is_leaving() ? count < slot.seen.count : count > slot.seen.count)) {
    slot.seen.count = count;
  }
  facts |= Fact::has_count | flag_if(count == 0, Fact::is_gone);
  slot.seen.reasons.count = effect.reason;
}

bool Visits::add(std::span<const Effect>& effects) {
  if (is_concurrent_) [[unlikely]]
    add_users(effects);
  for (const Effect& effect : effects) {
    switch (effect.kind) {
      case EffectKind::create:
      case EffectKind::retain:
      case EffectKind::release:
      case EffectKind::find:
        add_count(effect);
        break;
      case EffectKind::skip_to_device:
        add_skipped_copy(effect, up);
        break;
      case EffectKind::skip_from_device:
        add_skipped_copy(effect, down);
        break;
      case EffectKind::free:
        add_work(effect);
        memory_.apply(effect);
        if (KnownBlock* block = blocks_.find(effect.device, effect.device_address.block)) {
          if (std::exchange(block->holds_pointers, false)) pointers_.free(effect);
          if (effect.device_address.block != BlockId::absolute) ++block->generation;
          block->entries.clear();
          block->exposure = {};
        }
        break;
      case EffectKind::allocate: {
        add_work(effect);
        const std::uint64_t peak = memory_.peak_bytes();
        memory_.apply(effect);
        if (memory_.peak_bytes() > peak)
          point_->call->peak_bytes = std::max(point_->call->peak_bytes, memory_.peak_bytes());
        break;
      }
      case EffectKind::to_device:
      case EffectKind::from_device:
        if (effect.reason == Reason::indirect_function ||
            effect.reason == Reason::device_environment) [[unlikely]] {
          add_other(effect);
          break;
        }
        add_work(effect);
        [[fallthrough]];
      case EffectKind::merge:
        add_copy(effect);
        break;
      case EffectKind::skip_attach:
        if (effect.reason != Reason::pointer_absent) add_attachment(effect, false);
        break;
      case EffectKind::launch:
        ++launches_;
        effects = effects.subspan(static_cast<std::size_t>(&effect - effects.data()) + 1);
        return true;
      case EffectKind::place:
      case EffectKind::wait:
        break;
      default:
        add_other(effect);
    }
  }
  return false;
}

void Visits::add_other(const Effect& effect) {
  if (is_device_work(effect.kind)) {
    Cell& cell = find_slot(*start_up_, NameId::none).cell;
    cell.work[static_cast<std::size_t>(effect.kind)].add(Totals::amount_of(effect));
    return;
  }
  if (effect.kind == EffectKind::reset) {
    memory_.apply(effect);
    pointers_ = DevicePointers(blocks_);
    blocks_ = {};
    return;
  }
  const bool declares = effect.kind == EffectKind::declare;
  if (declares) add_entry(effect, hash_of(plain_name(symbols_[effect.name].text)), 0);
  const bool gives_address = has(effect.flags, EffectFlag::gives_address);
  if (KnownBlock* block = block_at(effect.device, effect.device_address.block);
      block != nullptr && (declares || gives_address)) {
    block->exposure = declares ? Exposure::any_kernel : Exposure::anyone;
  }
  if (declares) return;
  Slot& slot = slot_of(effect.name);
  Fact& facts = slot.seen.reply.facts;
  Reasons& reasons = slot.seen.reasons;
  if (effect.kind == EffectKind::answer) {
    reasons.answer = effect.reason;
    const bool is_request =
        event_->kind == EventKind::associate || event_->kind == EventKind::disassociate;
    if (has(effect.flags, EffectFlag::refused)) {
      facts |= is_request ? Fact::fails : Fact::no;
      slot.seen.reply.status = static_cast<std::uint16_t>(effect.value.offset);
    } else {
      facts |= gives_address ? address_given(effect.device_address, effect.reason)
               : is_request  ? Fact::succeeds
                             : Fact::yes;
    }
    if (gives_address) add_use(slot, effect);
  } else if (effect.kind == EffectKind::skip) {
    // A null pointer is the same by any rule.
    if (gives_address && effect.host.begin != Address::null) {
      facts |= address_given(effect.value, effect.reason);
      reasons.answer = effect.reason;
    }
    for (Reason& reason : reasons.copy) {
      if (reason == Reasons::unknown) reason = effect.reason;
    }
  } else if (effect.reason == Reason::holds_attached_pointer) {
    // To leave out just an attached pointer is as good as to copy it and put it right.
    if (pointers_.is_attached(effect))
      add_piece(slot, effect.kind == EffectKind::skip_to_device ? up : down, effect);
  } else if (effect.kind == EffectKind::restore) {
    facts |= flag_if(pointers_.restore(effect, has(facts, Fact::downloads)), Fact::restores_others);
  } else if (effect.kind == EffectKind::fill || effect.kind == EffectKind::within_device) {
    // By whatever route, a routine sets the same bytes.
    facts |= point_->step.is_routine() ? Fact::uploads : Fact::fills;
    slot.extent.bytes[up] += effect.host.bytes;
  } else if (effect.kind == EffectKind::undefined) {
    facts |= Fact::undefined;
    reasons.undefined = effect.reason;
  } else if (effect.reason == Reason::members_leak) {
    facts |= Fact::leaks_block;
  }
}

}  // namespace tofrom::diff
