// The end of a visit: what it did for each variable joins an Outcome.
#include <algorithm>

#include "replay/diff/visit.h"

namespace tofrom::diff {
namespace {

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

}  // namespace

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
