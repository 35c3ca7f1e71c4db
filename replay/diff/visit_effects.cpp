// What each effect says about its variable.
#include <algorithm>

#include "replay/diff/visit.h"

namespace tofrom::diff {
namespace {

bool lies_in(Range range, Range holder) {
  return holder.holds(range.begin) && range.end() <= holder.end();
}

std::optional<Address> host_value_of(const Visits::Slot& slot) {
  return slot.pointers == 1 ? std::optional(slot.host_value) : std::nullopt;
}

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

[[gnu::always_inline]] inline bool Visits::is_data(const Slot& slot, Range range) const {
  if (slot.pointers == 0 || range.bytes == 0) return range.bytes != 0;
  if (lies_in(range, slot.holder)) return false;
  if (slot.pointers == 1) return true;
  const auto after =
      std::upper_bound(holders_.begin(), holders_.end(), range.begin,
                       [](Address begin, Range holder) { return begin < holder.begin; });
  return after == holders_.begin() || !lies_in(range, *std::prev(after));
}

[[gnu::always_inline]] inline void Visits::add_work(const Effect& effect) {
  Cell& cell = *slot_of(has(effect.flags, EffectFlag::shared) ? NameId::none : effect.name).cell;
  cell.work[static_cast<std::size_t>(effect.kind)].add(Totals::amount_of(effect));
}

[[gnu::always_inline]] inline void Visits::add_piece(Slot& slot, std::size_t direction,
                                                     const Effect& effect) {
  slot.reasons.copy[direction] = effect.reason;
  if (!is_data(slot, effect.host)) return;
  slot.facts |= direction == up
                    ? Fact::uploads | flag_if(has(slot.facts, Fact::downloads) && !is_routine_,
                                              Fact::downloads_first)
                    : Fact::downloads;
  if (is_routine_) [[unlikely]] {
    slot.extent.bytes[direction] += effect.host.bytes;
    if (effect.device_address.block != BlockId::absolute)
      slot.extent.sections += scatter(effect.device_address.offset);
    return;
  }
  Range& moved = slot.moved[direction];
  if (moved.bytes == 0) [[likely]] {
    moved = effect.host;
  } else if (!join(moved, effect.host)) {
    pieces_.push_back({&slot, direction, std::exchange(moved, effect.host)});
    constexpr std::size_t most_pieces = std::size_t{1} << 20;
    if (pieces_.size() == most_pieces) join_pieces();
  }
}

// The target was mapped before, perhaps under another name.
void Visits::add_target(Slot& slot) {
  constexpr std::size_t most_searched = 256;
  if (histories_.size() > most_searched) return;
  for (const auto& [key, history] : histories_) {
    if (&history != slot.history && history.entry.holds(slot.host_value))
      slot.extent.target += scatter(history.hash + (slot.host_value - history.entry.begin));
  }
}

[[gnu::always_inline]] inline void Visits::add_attachment(const Effect& effect, bool is_made) {
  Slot& slot = slot_of(effect.name);
  slot.reasons.pointer = effect.reason;
  slot.facts |= is_made ? pointers_.write(effect, host_value_of(slot))
                        : pointers_.keep(effect, host_value_of(slot));
  if (is_made && slot.pointers == 1 && !has(slot.facts, Fact::is_new | Fact::detached))
    add_target(slot);
  if (is_made && has(effect.flags, EffectFlag::conditional))
    slot.cell->conditional.add({1, effect.host.bytes});
}

[[gnu::always_inline]] inline void Visits::add_upload(const Effect& effect) {
  if (has(effect.flags, EffectFlag::pointer_write)) {
    add_attachment(effect, true);
  } else if (effect.reason == Reason::reattached) {
    pointers_.write(effect, {});
  } else if (!is_own_upload(effect.reason) &&
             (is_routine_ || !has(effect.flags, EffectFlag::staged))) {
    Slot& slot = slot_of(effect.name);
    add_piece(slot, up, effect);
    if (!pointers_.empty() && pointers_.may_hold_any(effect)) pointers_.upload(effect, slot.facts);
  }
}

[[gnu::always_inline]] inline void Visits::add_download(const Effect& effect) {
  Slot& slot = slot_of(effect.name);
  add_piece(slot, down, effect);
  if (!pointers_.empty() && pointers_.may_hold_any(effect))
    pointers_.download(effect, *slot.cell, owner(), number_);
}

// To leave out just an attached pointer is as good as to copy it and put it right.
[[gnu::always_inline]] inline void Visits::add_skipped_copy(const Effect& effect,
                                                            std::size_t direction) {
  Slot& slot = slot_of(effect.name);
  if (effect.reason == Reason::holds_attached_pointer && pointers_.is_attached(effect))
      [[unlikely]] {
    add_piece(slot, direction, effect);
  } else if (effect.reason != Reason::not_asked_for ||
             slot.reasons.copy[direction] == Reasons::unknown) {
    slot.reasons.copy[direction] = effect.reason;
  }
}

// Of several items, the count that is left is the furthest along, whichever order they go in.
[[gnu::always_inline]] inline void Visits::add_count(const Effect& effect) {
  Slot& slot = slot_of(effect.name);
  if (!is_data(slot, effect.host) && effect.host.bytes != 0) return;
  const bool is_member = effect.kind == EffectKind::find &&
                         effect.reason != Reason::counted_already &&
                         effect.reason != Reason::no_dynamic_reference;
  if (effect.kind == EffectKind::create) new_block_ = effect.device_address.block;
  if (effect.kind == EffectKind::create ||
      (is_member && new_block_ != BlockId::absolute && effect.device_address.block == new_block_)) {
    History& history = *slot.history;
    slot.facts |= Fact::is_new;
    history.variable->has_several_entries |=
        history.entry.bytes != 0 && history.entry != effect.host;
    history.entry = effect.host;
    history.launches_at_copy = launches_;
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
  if (!has(slot.facts, Fact::has_count) || (is_leaving_ ? count < slot.count : count > slot.count))
    slot.count = count;
  slot.facts |= Fact::has_count | flag_if(count == 0, Fact::is_gone);
  slot.reasons.count = effect.reason;
}

std::span<const Effect> Visits::add(std::span<const Effect> effects) {
  for (const Effect& effect : effects) {
    if (is_concurrent_) [[unlikely]]
      add_user(effect);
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
        if (!pointers_.empty()) pointers_.free(effect);
        [[fallthrough]];
      case EffectKind::allocate:
        add_work(effect);
        memory_.apply(effect);
        break;
      case EffectKind::to_device:
      case EffectKind::from_device:
        if (effect.reason == Reason::indirect_function ||
            effect.reason == Reason::device_environment) [[unlikely]] {
          add_other(effect);
          break;
        }
        add_work(effect);
        effect.kind == EffectKind::to_device ? add_upload(effect) : add_download(effect);
        break;
      case EffectKind::merge:
        add_upload(effect);
        break;
      case EffectKind::skip_attach:
        if (effect.reason != Reason::pointer_absent) add_attachment(effect, false);
        break;
      case EffectKind::launch:
        is_launched_ = true;
        return effects.subspan(static_cast<std::size_t>(&effect - effects.data()));
      case EffectKind::place:
      case EffectKind::wait:
      case EffectKind::declare:
        break;
      default:
        add_other(effect);
    }
  }
  return {};
}

void Visits::add_other(const Effect& effect) {
  if (is_device_work(effect.kind)) {
    Cell& cell = *find_slot(*start_up_, NameId::none).cell;
    cell.work[static_cast<std::size_t>(effect.kind)].add(Totals::amount_of(effect));
    return;
  }
  if (effect.kind == EffectKind::reset) {
    memory_.apply(effect);
    pointers_ = {};
    return;
  }
  Slot& slot = slot_of(effect.name);
  const bool gives_address = has(effect.flags, EffectFlag::gives_address);
  if (effect.kind == EffectKind::answer) {
    slot.reasons.answer = effect.reason;
    const bool is_request =
        event_->kind == EventKind::associate || event_->kind == EventKind::disassociate;
    if (has(effect.flags, EffectFlag::refused)) {
      slot.facts |= is_request ? Fact::fails : Fact::no;
      slot.status = static_cast<std::uint16_t>(effect.value.offset);
    } else {
      slot.facts |= gives_address ? address_given(effect.device_address, effect.reason)
                    : is_request  ? Fact::succeeds
                                  : Fact::yes;
    }
  } else if (effect.kind == EffectKind::skip) {
    // A null pointer is the same by any rule.
    if (gives_address && effect.host.begin != Address::null) {
      slot.facts |= address_given(effect.value, effect.reason);
      slot.reasons.answer = effect.reason;
    }
    for (Reason& reason : slot.reasons.copy) {
      if (reason == Reasons::unknown) reason = effect.reason;
    }
  } else if (effect.kind == EffectKind::restore) {
    slot.facts |=
        flag_if(pointers_.restore(effect, has(slot.facts, Fact::downloads)), Fact::restores_others);
  } else if (effect.kind == EffectKind::fill || effect.kind == EffectKind::within_device) {
    // By whatever route, a routine sets the same bytes.
    slot.facts |= is_routine_ ? Fact::uploads : Fact::fills;
    slot.extent.bytes[up] += effect.host.bytes;
  } else if (effect.kind == EffectKind::undefined) {
    slot.facts |= Fact::undefined;
    slot.reasons.undefined = effect.reason;
  } else if (effect.reason == Reason::members_leak) {
    slot.facts |= Fact::leaks_block;
  }
}

// Blocks from before the first other thread are taken for thread 0's. Any task may pass another.
void Visits::add_user(const Effect& effect) {
  const BlockId block = effect.device_address.block;
  if (block == BlockId::absolute || effect.kind == EffectKind::declare ||
      effect.counts.dynamic == Counts::infinite || effect.device < 0) {
    return;
  }
  Users& users = users_.at(effect.device, block);
  if (effect.kind == EffectKind::allocate) users = {event_->thread, false};
  users.are_several |=
      users.thread != event_->thread || has(event_->traits, Trait::nowait | Trait::deferred);
  if (users.are_several) slot_of(effect.name).cell->is_contended = true;
}

}  // namespace tofrom::diff
