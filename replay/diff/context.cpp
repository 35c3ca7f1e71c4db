#include "replay/diff/context.h"

#include <algorithm>

#include "replay/diff/variable_name.h"

namespace tofrom::diff {
namespace {

constexpr std::array copies{Fact::uploads, Fact::downloads};

bool is_listed(const CellPair& pair) {
  return std::any_of(pair.cells.begin(), pair.cells.end(),
                     [](const Cell* cell) { return cell != nullptr && cell->is_listed; });
}
bool is_contended(const CellPair& pair) {
  return std::any_of(pair.cells.begin(), pair.cells.end(),
                     [](const Cell* cell) { return cell != nullptr && cell->is_contended; });
}

/// Compilers name the attachment of `p` after any of the items `p->a` and `p->b`.
bool attaches_under_other_name(const PairedCalls& call, const PairedCells& cells) {
  const std::size_t side = cells.pair.shows(0, Fact::attached) ? 1 : 0;
  return std::any_of(call.cells.begin(), call.cells.end(), [&](const PairedCells& other) {
    return &other != &cells && root_of(other.key) == root_of(cells.key) &&
           other.pair.shows(side, Fact::attached);
  });
}

/// One compiler maps a scalar or a temporary of its own that the other passes as a value.
bool is_passed_by_value(const PairedCells& cells) {
  const auto& [a, b] = cells.pair.cells;
  if (a != nullptr && b != nullptr)
    return has(a->asked | b->asked, MapType::literal | MapType::private_);
  const Cell& cell = cells.either();
  return is_anonymous(cells.key) ||
         (has(cell.asked, MapType::implicit) && !has(cell.asked, MapType::from));
}

}  // namespace

Context::Context(const std::array<const Profile*, 2>& profiles,
                 const std::vector<PairedLines>& lines, bool is_one_trace)
    : profiles_(profiles),
      is_one_trace_(is_one_trace),
      same_lowering_(profiles[0]->lowering == profiles[1]->lowering),
      same_rules_(same_lowering_ && profiles[0]->rules.rules == profiles[1]->rules.rules),
      is_shuffled_(!is_one_trace && (profiles[0]->is_concurrent || profiles[1]->is_concurrent)) {
  for (const auto& [key, variable] : profiles[0]->variables)
    has_other_sizes_ |= !is_one_trace && has_other_size(key).value_or(false);
  for (const PairedLines& line : lines) {
    for (const PairedCalls& call : line.calls) learn(call);
  }
  if (!is_one_trace) find_moved(lines);
}

void Context::find_moved(const std::vector<PairedLines>& lines) {
  std::map<Place, const PairedLines*> in_order_of_a;
  for (const PairedLines& line : lines) {
    if (line.lines[0] != nullptr && line.lines[1] != nullptr)
      in_order_of_a.emplace(line.lines[0]->first, &line);
  }
  const PairedLines* previous = nullptr;
  for (const auto& [place, line] : in_order_of_a) {
    const PairedLines* before = std::exchange(previous, line);
    if (before == nullptr || before->lines[0]->first.file != place.file ||
        before->lines[1]->first.file != line->lines[1]->first.file ||
        before->lines[1]->first.line <= line->lines[1]->first.line) {
      continue;
    }
    for (const PairedLines* moved : {before, line}) {
      for (const PairedCalls& call : moved->calls) {
        for (const PairedCells& cells : call.cells) {
          Story& story = stories_[cells.key];
          story.is_moved |= is_listed(cells.pair);
          story.is_edited |= story.is_moved;
        }
      }
    }
  }
}

const Story& Context::story_of(const std::string& key) const {
  static const Story none;
  const auto found = stories_.find(key);
  return found != stories_.end() ? found->second : none;
}

CellPair Context::prepared(const PairedCells& cells) const {
  CellPair pair = cells.pair;
  pair.is_in_step = !is_shuffled_ && profiles_[0]->ranks == profiles_[1]->ranks;
  // A variable of another size is a matter of cost.
  pair.compares_bytes = is_one_trace_ || keeps_size(cells.key);
  // Of a name's several entries, the latest is the one that offsets count from.
  const auto has_several_entries = [&](const Profile* profile) {
    const auto found = profile->variables.find(cells.key);
    return found != profile->variables.end() && found->second.has_several_entries;
  };
  pair.compares_layout =
      !is_shuffled_ || std::none_of(profiles_.begin(), profiles_.end(), has_several_entries);
  pair.compares_sections = !is_one_trace_ && same_lowering_;
  pair.compares_targets = pair.compares_sections && same_rules_ && !is_shuffled_;
  return pair;
}

bool Context::has_other_devices(const PairedCalls& call) const {
  // A choice shows in the calls that follow it. Its own number may have been read before the
  // runtime had counted its devices.
  if (call.step.kind == EventKind::select_device) return false;
  // The end of a region names its device in LLVM only.
  if (is_one_trace_ || call.visits(0) == 0 || call.visits(1) == 0 || call.step.is_end ||
      (call.step.kind == EventKind::exit && !same_lowering_)) {
    return false;
  }

  const auto& [a, b] = call.calls;
  return std::equal(
      a->devices.begin(), a->devices.end(), b->devices.begin(),
      [&](Devices x, Devices y) {  // A loop over all devices is only longer where there are more.
        const std::uint64_t both = x.set & y.set;
        if (call.visits(0) != call.visits(1)) return both != x.set && both != y.set;
        return x.set != y.set || (!is_shuffled_ && x.sum != y.sum);
      });
}

bool Context::asks_for_other_bytes(const PairedCalls& call, const PairedCells& cells) const {
  const auto& [a, b] = cells.pair.cells;
  return !is_one_trace_ && same_lowering_ && a != nullptr && b != nullptr &&
         call.visits(0) == call.visits(1) && keeps_size(cells.key) &&
         (a->asked_bytes != b->asked_bytes || a->asked_sections != b->asked_sections);
}

bool has_departure(const PairedCalls& call) {
  const auto mismatches = [](const Call* each) { return each != nullptr ? each->mismatches : 0; };
  return mismatches(call.calls[0]) != mismatches(call.calls[1]);
}

bool Context::is_scaled(const PairedCalls& call) const {
  return !is_one_trace_ && (call.visits(0) != call.visits(1) ||
                            (same_lowering_ && call.visits(0) != 0 &&
                             call.calls[0]->asked_bytes != call.calls[1]->asked_bytes));
}

bool Context::is_edited(const PairedCalls& call, const CellPair& pair) const {
  if (is_one_trace_) return false;
  const auto asked = [](const Cell* cell) {
    return cell != nullptr && cell->is_listed ? std::optional(cell->asked) : std::nullopt;
  };
  return call.visits(0) == 0 || call.visits(1) == 0 ||
         (same_lowering_ && asked(pair.cells[0]) != asked(pair.cells[1]));
}

void Context::learn(const PairedCalls& call) {
  if (call.step.kind == EventKind::kernel) has_other_kernels_ |= call.visits(0) != call.visits(1);
  for (const PairedCells& cells : call.cells) {
    const auto& [key, pair, is_uncertain] = cells;
    if (key.empty() && call.step.kind > EventKind::kernel) continue;
    Story& story = stories_[key];
    story.is_edited |= is_edited(call, pair) && (!key.empty() || is_listed(pair));
    story.is_edited |= asks_for_other_bytes(call, cells);
    story.is_scaled |= is_scaled(call);
    story.is_contended |= is_contended(pair);
    for (const std::size_t direction : {up, down}) {
      for (std::size_t side = 0; side < 2; ++side)
        story.is_copied[side][direction] |= pair.shows(side, copies[direction]);
      if (pair.cells[1] == nullptr || pair.shows(0, copies[direction])) continue;
      for (const Outcome& outcome : pair.cells[1]->outcomes) {
        story.gains_copy[direction][has(outcome.facts, Fact::after_kernel) ? 1 : 0] |=
            has_all(outcome.facts, copies[direction] | Fact::is_whole);
      }
    }
  }
}

std::optional<bool> Context::has_other_size(const std::string& key) const {
  std::array<std::uint64_t, 2> bytes{};
  for (std::size_t side = 0; side < 2; ++side) {
    const auto found = profiles_[side]->variables.find(key);
    if (found == profiles_[side]->variables.end() || found->second.bytes == 0) return std::nullopt;
    bytes[side] = found->second.bytes;
  }
  return bytes[0] != bytes[1];
}

bool Context::is_racy(const PairedCalls& call, const PairedCells& cells) const {
  if (!is_shuffled_ || has_departure(call)) return false;
  // These copy whatever the counts are.
  if (call.step.kind == EventKind::update || call.step.kind == EventKind::copy) return false;
  if (call.step.kind > EventKind::kernel)
    return is_contended(cells.pair) && !is_edited(call, cells.pair);
  const Story& story = story_of(cells.key);
  return story.is_contended && !story.is_edited;
}

bool Context::is_worth_asking(const Question& question, const PairedCalls& call,
                              const PairedCells& cells) const {
  const CellPair& pair = cells.pair;
  const auto both_show = [&](Fact facts) { return pair.shows(0, facts) && pair.shows(1, facts); };
  const bool is_on_both = pair.cells[0] != nullptr && pair.cells[1] != nullptr;
  const bool is_called_by_both = call.visits(0) != 0 && call.visits(1) != 0;
  if (question.aspect == Aspect::undefined) return true;
  if (cells.is_uncertain) return false;
  if (is_racy(call, cells)) {
    // No order keeps a variable from ever being copied.
    const Story& story = story_of(cells.key);
    const std::size_t direction = question.aspect == Aspect::to_device ? up : down;
    return (question.aspect == Aspect::to_device || question.aspect == Aspect::from_device) &&
           (!same_rules_ || story.is_scaled) &&
           story.is_copied[0][direction] != story.is_copied[1][direction];
  }
  switch (question.aspect) {
    case Aspect::to_device:
      return same_lowering_ || !is_passed_by_value(cells);
    case Aspect::copy_order:
      return both_show(Fact::uploads) && both_show(Fact::downloads);
    case Aspect::kernel_order:
      return same_rules_ && !is_one_trace_ && (!is_shuffled_ || story_of(cells.key).is_moved) &&
             !has_other_kernels_ && both_show(Fact::uploads | Fact::downloads);
    case Aspect::attachment:
      if (both_show(question.facts | Fact::unattached)) return true;
      if (std::any_of(pair.cells.begin(), pair.cells.end(),
                      [](const Cell* cell) { return cell != nullptr && cell->brings_pointer; })) {
        return same_lowering_ && (is_one_trace_ || has_departure(call));
      }
      return same_lowering_ || (is_on_both && !attaches_under_other_name(call, cells));
    case Aspect::answer:
      return is_called_by_both && (same_lowering_ || both_show(question.facts | Fact::has_count));
    case Aspect::restored_pointers:
      return !is_shuffled_ && both_show(Fact::downloads) &&
             profiles_[0]->rules.rules.attachment == profiles_[1]->rules.rules.attachment;
    case Aspect::detachment:
      return is_called_by_both && call.step.kind != EventKind::kernel;
    case Aspect::lifetime:
      return is_called_by_both && (same_rules_ || both_show(Fact::has_count));
    case Aspect::count:
      // A kernel gives back what it takes.
      return call.step.kind != EventKind::kernel && both_show(Fact::has_count) &&
             (call.visits(0) == call.visits(1) || story_of(cells.key).is_edited);
    default:
      return true;
  }
}

// A is taken to be right. Then B may copy more often, unless that can undo a kernel's work. It may
// drop a copy back that brings nothing new, or stop asking for a copy that another line now makes.
bool edit_only_costs(const CellPair& pair, const Story& story, const Divergence& divergence,
                     std::size_t direction) {
  const Cell* copier = pair.cells[divergence.acting_side];
  if (copier == nullptr || !story.is_copied[0][direction] || !story.is_copied[1][direction])
    return false;
  const bool follows_kernel =
      std::any_of(copier->outcomes.begin(), copier->outcomes.end(), [&](const Outcome& outcome) {
        return has_all(outcome.facts, copies[direction] | Fact::after_kernel);
      });
  if (divergence.acting_side == 1)
    return direction == down || !follows_kernel || !story.is_copied[0][down];
  const Cell* other = pair.cells[1];
  const bool is_dropped =
      other == nullptr ||
      (other->is_listed && !has(other->asked, direction == up ? MapType::to : MapType::from));
  return (direction == down && !follows_kernel) ||
         (is_dropped && story.gains_copy[direction][follows_kernel ? 1 : 0]);
}

}  // namespace tofrom::diff
