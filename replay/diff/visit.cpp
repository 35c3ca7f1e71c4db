#include "replay/diff/visit.h"

#include <algorithm>

#include "replay/diff/variable_name.h"

namespace tofrom::diff {
namespace {

constexpr MapType sets_pointer = MapType::attach | MapType::pointer | MapType::pointer_and_object;
constexpr std::size_t names_searched_in_turn = 8;

/// Leaves 0 as it is. Sums of these tell sets of numbers apart.
std::uint64_t scatter(std::uint64_t value) {
  value *= 0x9e3779b97f4a7c15;
  return value ^ (value >> 29);
}

void count_piece(Visits::Slot& slot, std::size_t direction, Range piece) {
  const Range entry = slot.history->entry;
  slot.bytes[direction] += piece.bytes;
  if (entry.holds(piece.begin)) slot.layout[direction] += scatter(piece.begin - entry.begin);
}

/// False if there is a gap between them.
bool join(Range& range, Range other) {
  if (other.begin > range.clipped_end() || range.begin > other.clipped_end()) return false;
  const Address end = std::max(range.clipped_end(), other.clipped_end());
  range.begin = std::min(range.begin, other.begin);
  range.bytes = end - range.begin;
  return true;
}

bool is_data(const Visits::Slot& slot, Range range) {
  return range.bytes != 0 &&
         (slot.pointers == 0 || !slot.holder.holds(range.begin) || range.end() > slot.holder.end());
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

void Visits::start_process(std::uint64_t salt) {
  pointers_ = {};
  memory_ = {};
  users_ = {};
  is_concurrent_ = false;
  salt_ = salt;
  launches_ = 0;
  for (auto& [key, history] : histories_) history = {history.variable, {}, 0};
}

// Slots

[[gnu::always_inline]] inline Visits::Slot& Visits::slot_of(NameId name) {
  Point& point = *point_;
  Slot& slot =
      point.recent != nullptr && point.recent_name == name ? *point.recent : find_slot(point, name);
  if (!slot.is_touched) {
    slot.is_touched = true;
    touched_.push_back(&slot);
  }
  return slot;
}

Visits::Slot& Visits::find_slot(Point& point, NameId name) {
  point.recent_name = name;
  for (const auto& [known, slot] : point.slots) {
    if (known == name) return *(point.recent = slot);
  }
  Slot*& slot = point.slots.size() < names_searched_in_turn
                    ? point.slots.emplace_back(name, nullptr).second
                    : more_slots_[{&point, name}];
  if (slot == nullptr) slot = &new_slot(point, name);
  return *(point.recent = slot);
}

// Only GCC's routines have names for their arguments, so a routine has one cell.
Visits::Slot& Visits::new_slot(Point& point, NameId name) {
  const std::string plain = plain_name(symbols_[name].text);
  const std::string key =
      point.step.kind > EventKind::kernel ? "" : variable_key(plain, point.place->file);
  const auto [known, is_new] = point.call->cells.try_emplace(key);
  Cell& cell = known->second;
  if (is_new) cell.order = point.call->cells.size();
  if (cell.name.empty()) cell.name = plain;
  Slot*& slot = slots_by_cell_[&cell];
  if (slot != nullptr) return *slot;
  History& history = histories_[key];
  history.variable = &profile_.variables[key];
  slot = &slots_.emplace_back(Slot{.cell = &cell, .history = &history});
  return *slot;
}

// Items

[[gnu::always_inline]] inline void Visits::add_items(std::span<const Item> items) {
  // The `base` of these is not the start of their array, and that of a member or its parent may
  // lie in another object.
  constexpr MapType other = sets_pointer | MapType::mapper | MapType::strided | MapType::literal |
                            MapType::private_ | MapType::descriptor | MapType::returns_address;
  for (std::size_t i = 0; i < items.size(); ++i) {
    const Item& item = items[i];
    Slot& slot = slot_of(item.name);
    slot.cell->is_listed = true;
    slot.cell->asked |= item.type;
    point_->call->asked_bytes += item.bytes;
    if (has(item.type, other)) [[unlikely]] {
      add_other_item(items, i);
    } else if (item.member_of == 0 && (i + 1 == items.size() || items[i + 1].member_of != i + 1)) {
      slot.section_offsets += item.begin - item.base;
    }
  }
}

void Visits::add_other_item(std::span<const Item> items, std::size_t i) {
  const Item& item = items[i];
  if (has(item.type, MapType::mapper)) add_items(item.components);
  if (!has(item.type, sets_pointer) || has(item.type, MapType::literal | MapType::private_)) return;
  Slot& slot = slot_of(item.name);
  ++slot.pointers;
  slot.host_value = item.pointer;
  // For a reference, Clang passes the data's first bytes as the pointer.
  const bool is_sure = !has(item.type, MapType::pointer_and_object);
  if (is_sure && item.pointer != Address::null) slot.section_offsets += item.begin - item.pointer;
  slot.holder = {};
  // Flang passes a descriptor as up to four items, ahead of its data.
  constexpr std::size_t most_before = 4;
  for (std::size_t j = i - std::min(i, most_before); j < i; ++j) {
    const Item& before = items[j];
    const bool is_own = has(before.type, MapType::descriptor) ||
                        (before.name == item.name && item.name != NameId::none);
    if (is_own && before.begin == item.base && before.bytes > slot.holder.bytes)
      slot.holder = before.range();
  }
  if (has(item.type, MapType::pointer) && slot.holder.bytes == 0) slot.holder = item.storage();
  slot.cell->brings_pointer |= slot.holder.bytes > pointer_bytes ||
                               has(item.type, MapType::pointer) ||
                               (has(item.type, MapType::pointer_and_object) && item.member_of == 0);
}

void Visits::start(Point& point, const Event& event, std::uint64_t number, bool is_visit) {
  point_ = &point;
  event_ = &event;
  number_ = number;
  new_block_ = {};
  is_routine_ = event.kind > EventKind::kernel;
  is_leaving_ = event.kind == EventKind::exit || point.step.is_end;
  if (event.thread != 0 || has(event.traits, Trait::nowait | Trait::deferred)) [[unlikely]]
    is_concurrent_ = profile_.is_concurrent = true;
  if (!is_visit) return;
  ++point.visit;
  if (point.call->visits++ == 0) point.call->first_event = number;
  if (!is_routine_) {
    add_items(event.items);
  } else if (&point != start_up_) {
    for (const Item& item : event.items) {
      slot_of(item.name);
      point.call->asked_bytes += item.bytes;
    }
  }
}

void Visits::list(Point& point, const Event& event) {
  if (event.kind > EventKind::kernel) return;
  for (const Item& item : event.items) find_slot(point, item.name).cell->is_listed = true;
}

// Effects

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
    slot.bytes[direction] += effect.host.bytes;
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

[[gnu::always_inline]] inline void Visits::add_attachment(const Effect& effect, bool is_made) {
  Slot& slot = slot_of(effect.name);
  slot.reasons.pointer = effect.reason;
  slot.facts |= is_made ? pointers_.write(effect, host_value_of(slot))
                        : pointers_.keep(effect, host_value_of(slot));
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
        ++launches_;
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
    slot.bytes[up] += effect.host.bytes;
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

// The end of the visit

void Visits::join_pieces() {
  for (std::size_t i = 0, count = pieces_.size(); i < count; ++i) {
    const Piece piece = pieces_[i];
    const Range last = std::exchange(piece.slot->moved[piece.direction], {});
    if (last.bytes != 0) pieces_.push_back({piece.slot, piece.direction, last});
  }
  std::sort(pieces_.begin(), pieces_.end(), [](const Piece& a, const Piece& b) {
    return std::tie(a.slot, a.direction, a.range.begin) <
           std::tie(b.slot, b.direction, b.range.begin);
  });
  for (auto next = pieces_.begin(); next != pieces_.end();) {
    Piece piece = *next++;
    while (next != pieces_.end() && next->slot == piece.slot &&
           next->direction == piece.direction && join(piece.range, next->range)) {
      ++next;
    }
    count_piece(*piece.slot, piece.direction, piece.range);
  }
  pieces_.clear();
}

Outcome& Visits::find_outcome(Slot& slot, std::uint16_t count) {
  std::vector<Outcome>& outcomes = slot.cell->outcomes;
  const auto found = std::find_if(outcomes.begin(), outcomes.end(), [&](const Outcome& each) {
    return each.facts == slot.facts && each.count == count && each.status == slot.status;
  });
  slot.recent_outcome = static_cast<std::size_t>(found - outcomes.begin());
  if (found != outcomes.end()) return *found;
  return outcomes.emplace_back(Outcome{.facts = slot.facts,
                                       .count = count,
                                       .status = slot.status,
                                       .event = number_,
                                       .visit = point_->visit,
                                       .reasons = slot.reasons});
}

[[gnu::always_inline]] inline void Visits::commit(Slot& slot) {
  const bool copies = has(slot.facts, Fact::uploads | Fact::downloads | Fact::fills);
  if (copies) {
    slot.facts |= flag_if(std::exchange(slot.history->launches_at_copy, launches_) != launches_,
                          Fact::after_kernel);
  }
  const auto count = static_cast<std::uint16_t>(std::min(slot.count, Outcome::highest_count));
  std::vector<Outcome>& outcomes = slot.cell->outcomes;
  Outcome* outcome = outcomes.empty() ? nullptr : &outcomes[slot.recent_outcome];
  if (outcome == nullptr || outcome->facts != slot.facts || outcome->count != count ||
      outcome->status != slot.status) [[unlikely]] {
    outcome = &find_outcome(slot, count);
  }
  ++outcome->calls;
  outcome->timing += scatter(point_->visit + salt_);
  outcome->count_sum += slot.count;
  if (copies) {
    for (const std::size_t direction : {up, down}) {
      if (slot.moved[direction].bytes != 0) count_piece(slot, direction, slot.moved[direction]);
      outcome->bytes[direction] += slot.bytes[direction];
      outcome->layout[direction] += slot.layout[direction];
    }
    outcome->section_offsets += slot.section_offsets;
    slot.moved = {};
    slot.bytes = slot.layout = {};
  }
  slot.is_touched = false;
  slot.facts = {};
  slot.reasons = {};
  slot.status = 0;
  slot.count = slot.section_offsets = 0;
  slot.pointers = 0;
}

void Visits::finish() {
  if (!pieces_.empty()) [[unlikely]]
    join_pieces();
  pointers_.end_uploads();
  if (has(event_->phases, Phase::settle)) pointers_.end_downloads(owner());
  for (Slot* slot : touched_) commit(*slot);
  touched_.clear();
}

}  // namespace tofrom::diff
