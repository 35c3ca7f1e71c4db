#include "replay/diff/context.h"

#include <algorithm>

#include "replay/diff/variable_name.h"

namespace tofrom::diff {
namespace {

/// The lowerings of one form pass the same variables and pointers, if not always in the same items.
Lowering form_of(Lowering lowering) {
  if (is_gcc(lowering)) return Lowering::gcc_12;
  return lowering == Lowering::openmp ? Lowering::clang_22 : lowering;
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

Context::Context(const Profiles& profiles, const std::vector<PairedLines>& lines,
                 const Terms& terms)
    : profiles_(profiles),
      terms_(terms),
      same_lowering_(form_of(profiles[0]->lowering) == form_of(profiles[1]->lowering)),
      same_rules_(same_lowering_ && profiles[0]->rules.rules == profiles[1]->rules.rules) {
  for (const auto& [key, variable] : profiles[0]->variables) {
    const auto other = profiles[1]->variables.find(key);
    const bool is_lost = other == profiles[1]->variables.end();
    has_renames_ |= is_lost && variable.entries != 0;
    has_other_entries_ |= !is_lost && other->second.entries != variable.entries;
    if (std::is_gteq(growth_) && !keeps_size(key)) growth_ = growth_of(key);
  }
  for (const PairedLines& line : lines) {
    for (const PairedCalls& call : line.calls) learn(call);
  }
  if (!terms.is_one_trace) find_moved(lines);
}

// Of the kernels and copies in the order that A first came to them, two neighbours have moved if B
// came to them the other way round. Threads and ranks do that by chance, so then their lines must
// be the other way round too.
void Context::find_moved(const std::vector<PairedLines>& lines) {
  std::map<std::uint64_t, std::pair<const PairedCalls*, LinePair>> in_order;
  for (const PairedLines& line : lines) {
    for (const PairedCalls& call : line.calls) {
      const bool copies = std::ranges::any_of(call.cells, [](const PairedCells& cells) {
        return cells.pair.both_show(Fact::uploads | Fact::downloads);
      });
      if (call.is_on_both() && !call.step.is_end && (copies || call.step.kind == EventKind::kernel))
        in_order.try_emplace(call.calls[0]->first_event, &call, line.lines);
    }
  }
  const bool has_one_order = !terms_.is_shuffled && profiles_[0]->processes == 1;
  for (auto at = in_order.begin(); at != in_order.end() && std::next(at) != in_order.end();) {
    const auto& [first, first_line] = at->second;
    const auto& [second, second_line] = (++at)->second;
    const bool are_lines_swapped = (first_line[0]->first < second_line[0]->first) !=
                                   (first_line[1]->first < second_line[1]->first);
    if (first->calls[1]->first_event < second->calls[1]->first_event ||
        !(has_one_order || are_lines_swapped)) {
      continue;
    }
    for (const PairedCalls* call : {first, second}) {
      moved_.insert(call);
      for (const PairedCells& cells : call->cells)
        stories_[cells.key].is_edited |= cells.pair.either_has(&Cell::is_listed);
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
  pair.is_in_step = !terms_.is_shuffled && profiles_[0]->ranks == profiles_[1]->ranks;
  pair.has_one_order = pair.is_in_step && profiles_[0]->processes == 1;
  // A larger variable is a matter of cost, as is one that another compiler lays out.
  pair.compares_bytes =
      keeps_size(cells.key) || (same_lowering_ && std::is_lt(growth_of(cells.key)));
  // Of a name's several entries, the latest is the one that offsets count from.
  const auto has_several_entries = [&](const Profile* profile) {
    const auto found = profile->variables.find(cells.key);
    return found != profile->variables.end() && found->second.has_several_entries;
  };
  pair.compares_layout =
      !terms_.is_shuffled || std::none_of(profiles_.begin(), profiles_.end(), has_several_entries);
  pair.compares_sections = is_one_toolchain();
  if (terms_.log_gaps) pair.compares_layout = pair.compares_sections = false;
  return pair;
}

bool Context::has_other_devices(const PairedCalls& call) const {
  // A choice shows in the calls that follow it. Its own number may have been read before the
  // runtime had counted its devices.
  if (call.step.kind == EventKind::select_device) return false;
  // The end of a region names its device in LLVM only.
  if (terms_.is_one_trace || !call.is_on_both() || call.step.is_end ||
      (call.step.kind == EventKind::exit && !same_lowering_)) {
    return false;
  }
  // A loop over all devices is only longer where there are more.
  const auto& [a, b] = call.calls;
  return std::equal(a->devices.begin(), a->devices.end(), b->devices.begin(),
                    [&](Devices x, Devices y) {
                      const std::uint64_t both = x.set & y.set;
                      if (call.visits(0) != call.visits(1)) return both != x.set && both != y.set;
                      return x.set != y.set || (!terms_.is_shuffled && x.sum != y.sum);
                    });
}

bool Context::asks_for_other_bytes(const PairedCalls& call, const PairedCells& cells) const {
  const auto& [a, b] = cells.pair.cells;
  return is_one_toolchain() && a != nullptr && b != nullptr && call.visits(0) == call.visits(1) &&
         keeps_size(cells.key) &&
         (a->asked_bytes != b->asked_bytes || a->asked_sections != b->asked_sections);
}

bool Context::is_scaled(const PairedCalls& call) const {
  return !terms_.is_one_trace && (call.visits(0) != call.visits(1) ||
                                  (same_lowering_ && call.visits(0) != 0 &&
                                   call.calls[0]->asked_bytes() != call.calls[1]->asked_bytes()));
}

bool Context::is_edited(const PairedCalls& call, const CellPair& pair) const {
  if (terms_.is_one_trace) return false;
  const auto asked = [](const Cell* cell) {
    return cell != nullptr && cell->is_listed ? std::optional(cell->asked) : std::nullopt;
  };
  return !call.is_on_both() || (same_lowering_ && asked(pair.cells[0]) != asked(pair.cells[1]));
}

void Context::learn(const PairedCalls& call) {
  const bool is_kernel = call.step.kind == EventKind::kernel;
  has_kernels_ |= is_kernel;
  has_other_launches_ |= is_kernel && call.visits(0) != call.visits(1);
  has_other_kernels_ |= has_other_launches_;
  for (const Call* each : call.calls) has_async_ |= each != nullptr && each->is_async;
  for (const PairedCells& cells : call.cells) {
    const auto& [key, pair, is_uncertain] = cells;
    if (key.empty() && call.step.is_routine()) continue;
    has_other_kernels_ |=
        is_kernel && pair.shows(0, Fact::has_count) != pair.shows(1, Fact::has_count);
    Story& story = stories_[key];
    story.is_edited |= is_edited(call, pair) && (!key.empty() || pair.either_has(&Cell::is_listed));
    story.is_edited |= asks_for_other_bytes(call, cells);
    for (const Cell* cell : pair.cells)
      story.is_alias |= cell != nullptr && cell->reach.creators != 0;
    story.is_scaled |= is_scaled(call);
    story.is_contended |= pair.either_has(&Cell::is_contended);
    for (const std::size_t direction : {up, down}) {
      for (std::size_t side = 0; side < 2; ++side)
        story.is_copied[side][direction] |= pair.shows(side, copy_facts[direction]);
      if (pair.shows(0, copy_facts[direction]) ||
          pair.calls_with(1, copy_facts[direction], Fact::is_whole) == 0) {
        continue;
      }
      const std::uint32_t own = pair.cells[1]->launches[direction];
      const std::uint32_t best = story.gained_copy[direction].value_or(own);
      story.gained_copy[direction] = direction == up ? std::min(own, best) : std::max(own, best);
    }
  }
}

std::strong_ordering Context::growth_of(const std::string& key) const {
  std::array<std::uint64_t, 2> bytes{};
  for (std::size_t side = 0; side < 2 && !terms_.is_one_trace; ++side) {
    const auto found = profiles_[side]->variables.find(key);
    if (found == profiles_[side]->variables.end() || found->second.bytes == 0) return growth_;
    bytes[side] = found->second.bytes;
  }
  return bytes[1] <=> bytes[0];
}

bool Context::is_racy(const PairedCalls& call, const PairedCells& cells) const {
  if (!terms_.is_shuffled || call.has_departure()) return false;
  // These copy whatever the counts are.
  if (call.step.kind == EventKind::update || call.step.kind == EventKind::copy) return false;
  if (call.step.is_routine())
    return cells.pair.either_has(&Cell::is_contended) && !is_edited(call, cells.pair);
  const Story& story = story_of(cells.key);
  return story.is_contended && !story.is_edited;
}

bool Context::is_worth_asking(const Question& question, const PairedCalls& call,
                              const PairedCells& cells) const {
  const CellPair& pair = cells.pair;
  const bool is_on_both = pair.cells[0] != nullptr && pair.cells[1] != nullptr;
  if (question.aspect == Aspect::undefined) return true;
  if (cells.is_uncertain || !terms_.compares(question.aspect)) return false;
  // What a log cannot place is all in one call, in no order.
  const bool is_unplaced = terms_.log_gaps && call.step.kind == EventKind::background;
  if (is_unplaced && (is_anonymous(cells.key) || terms_.lacks(Gap::counts))) return false;
  if (is_racy(call, cells) || is_unplaced) {
    // No order keeps a variable from ever being copied.
    const Story& story = story_of(cells.key);
    const std::size_t direction = question.aspect == Aspect::to_device ? up : down;
    return (question.aspect == Aspect::to_device || question.aspect == Aspect::from_device) &&
           (!same_rules_ || story.is_scaled || is_unplaced) &&
           story.is_copied[0][direction] != story.is_copied[1][direction];
  }
  switch (question.aspect) {
    case Aspect::to_device:
      return same_lowering_ || !is_passed_by_value(cells);
    case Aspect::copy_order:
      return pair.both_show(Fact::uploads) && pair.both_show(Fact::downloads);
    case Aspect::attachment:
      if (pair.both_show(question.facts | Fact::unattached)) return true;
      if (pair.either_has(&Cell::brings_pointer))
        return same_lowering_ && (terms_.is_one_trace || call.has_departure());
      return same_lowering_ || (is_on_both && !attaches_under_other_name(call, cells));
    case Aspect::answer:
      return call.is_on_both() &&
             (same_lowering_ || pair.both_show(question.facts | Fact::has_count));
    case Aspect::restored_pointers:
      return !terms_.is_shuffled && pair.both_show(Fact::downloads) &&
             profiles_[0]->rules.rules.attachment == profiles_[1]->rules.rules.attachment;
    case Aspect::detachment:
      return call.is_on_both() && call.step.kind != EventKind::kernel;
    case Aspect::lifetime:
      return call.is_on_both() && (same_rules_ || pair.both_show(Fact::has_count));
    case Aspect::count:
      // A kernel gives back what it takes.
      return call.step.kind != EventKind::kernel && pair.both_show(Fact::has_count) &&
             (call.visits(0) == call.visits(1) || story_of(cells.key).is_edited);
    default:
      return true;
  }
}

}  // namespace tofrom::diff
