// The end of a visit: what it did for each variable joins an Outcome.
#include <algorithm>

#include "replay/diff/visit.h"

namespace tofrom::diff {
namespace {

void count_piece(Visits::Slot& slot, std::size_t direction, Range piece) {
  const Range entry = slot.history->entry;
  slot.extent.bytes[direction] += piece.bytes;
  slot.facts |= flag_if(entry.bytes != 0 && piece.holds(entry.begin) && entry.end() <= piece.end(),
                        Fact::is_whole);
  if (entry.holds(piece.begin)) slot.extent.layout[direction] += scatter(piece.begin - entry.begin);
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
                                       .first_extent = slot.extent,
                                       .reasons = slot.reasons});
}

[[gnu::always_inline]] inline void Visits::commit(Slot& slot) {
  slot.cell->asked_sections += slot.extent.sections;
  if (has(slot.facts, Fact::uploads | Fact::downloads | Fact::fills)) {
    for (const std::size_t direction : {up, down}) {
      if (slot.moved[direction].bytes != 0) count_piece(slot, direction, slot.moved[direction]);
    }
    slot.moved = {};
    slot.facts |= flag_if(slot.history->launches_at_copy != launches_, Fact::after_kernel);
    if (has(slot.facts, Fact::is_whole)) slot.history->launches_at_copy = launches_;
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
  if (has(slot.facts, Fact::uploads | Fact::downloads | Fact::fills | Fact::attached))
    outcome->extent.add(slot.extent);
  slot.extent = {};
  slot.is_touched = false;
  slot.facts = {};
  slot.reasons = {};
  slot.status = 0;
  slot.count = 0;
  slot.pointers = 0;
}

void Visits::finish() {
  if (!pieces_.empty()) [[unlikely]]
    join_pieces();
  pointers_.end_uploads();
  if (has(event_->phases, Phase::settle)) pointers_.end_downloads(owner());
  for (Slot* slot : touched_) commit(*slot);
  touched_.clear();
  launches_ += std::exchange(is_launched_, false) ? 1U : 0U;
}

}  // namespace tofrom::diff
