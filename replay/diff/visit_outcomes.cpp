// The end of a visit: what it did for each variable joins an Outcome.
#include <algorithm>

#include "replay/diff/visit.h"

namespace tofrom::diff {
namespace {

void count_piece(Visits::Slot& slot, std::size_t direction, Range piece) {
  const Range entry = slot.history->entry;
  slot.extent.bytes[direction] += piece.bytes;
  slot.seen.reply.facts |= flag_if(entry.bytes != 0 && lies_in(entry, piece), Fact::is_whole);
  if (entry.holds(piece.begin)) slot.extent.layout[direction] += scatter(piece.begin - entry.begin);
}

[[gnu::noinline]] void add_prefix(Outcome& outcome) {
  outcome.prefixes.push_back(outcome.extent);
  outcome.next_prefix = outcome.calls + (outcome.calls / 4) + 1;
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

void Visits::find_outcome(Slot& slot) {
  std::vector<Outcome>& outcomes = slot.cell.outcomes;
  const auto found = std::ranges::find(outcomes, slot.seen.reply, &Outcome::reply);
  slot.recent_outcome = found != outcomes.end()
                            ? &*found
                            : &outcomes.emplace_back(Outcome{.reply = slot.seen.reply,
                                                             .event = number_,
                                                             .visit = point_->visit,
                                                             .reasons = slot.seen.reasons});
}

void Visits::commit(Slot& slot) {
  Seen& seen = slot.seen;
  slot.cell.asked_sections += seen.sections;
  const bool copies = has(seen.reply.facts, Fact::uploads | Fact::downloads | Fact::fills);
  if (copies) {
    for (const std::size_t direction : {up, down}) {
      if (slot.moved[direction].bytes != 0) count_piece(slot, direction, slot.moved[direction]);
    }
    slot.moved = {};
  }
  seen.reply.count = static_cast<std::uint16_t>(std::min(seen.count, Reply::highest_count));
  if (slot.recent_outcome == nullptr || slot.recent_outcome->reply != seen.reply) [[unlikely]]
    find_outcome(slot);
  Outcome& outcome = *slot.recent_outcome;
  ++outcome.calls;
  outcome.timing += scatter(point_->visit + salt_);
  outcome.count_sum += seen.count;
  if (copies) {
    outcome.extent.add(std::exchange(slot.extent, {}));
    outcome.extent.sections += seen.sections;
    if (outcome.calls == outcome.next_prefix) [[unlikely]]
      add_prefix(outcome);
  }
  seen = {};
}

void Visits::finish() {
  if (!pieces_.empty()) [[unlikely]]
    join_pieces();
  holders_.clear();
  pointers_.end_uploads();
  if (pointers_.has_downloads() && has(event_->phases, Phase::settle)) [[unlikely]]
    pointers_.end_downloads(owner());
  for (Slot* slot = std::exchange(touched_, nullptr); slot != nullptr; slot = slot->next_touched)
    commit(*slot);
}

}  // namespace tofrom::diff
