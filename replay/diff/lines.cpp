// Decides which of the differences between two lines are real, and how grave.
#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "replay/diff/costs.h"
#include "replay/diff/finding.h"
#include "replay/diff/pairing.h"
#include "replay/diff/variable_name.h"
#include "replay/wording.h"

namespace tofrom::diff {
namespace {

constexpr std::array copies{Fact::uploads, Fact::downloads};

/// One variable over all lines.
struct Story {
  /// By side and direction.
  std::array<std::array<bool, 2>, 2> is_copied{};
  /// By direction: B copies it at a line where A does not.
  std::array<bool, 2> gains_copy{};
  bool is_contended = false;
  /// A directive for it was added, removed or changed.
  bool is_edited = false;
  /// Its lines run more or less often, or ask for other sizes.
  bool is_scaled = false;
};

class LineComparison {
 public:
  LineComparison(const std::array<const Profile*, 2>& profiles, const std::vector<LinePair>& lines,
                 const Terms& terms)
      : profiles_(profiles),
        terms_(terms),
        lines_(pair_cells(profiles, lines)),
        same_lowering_(profiles[0]->lowering == profiles[1]->lowering),
        same_rules_(same_lowering_ && profiles[0]->rules.rules == profiles[1]->rules.rules),
        is_shuffled_(!terms.is_one_trace &&
                     (profiles[0]->is_concurrent || profiles[1]->is_concurrent)) {}

  std::vector<Finding> all() && {
    for (const PairedLines& line : lines_) {
      for (const PairedCalls& call : line.calls) learn(call);
      if (line.lines[0] != nullptr && line.lines[1] != nullptr)
        anchors_.emplace(line.lines[1]->second.first_event, line.lines[0]->second.first_event);
    }
    for (const auto& [key, variable] : profiles_[0]->variables)
      has_other_sizes_ |= !terms_.is_one_trace && has_other_size(key).value_or(false);
    for (const PairedLines& line : lines_) compare(line);
    // A copy has only moved if no other difference in its variable accounts for it.
    std::erase_if(findings_, [&](const Finding& finding) {
      return finding.difference.aspect == Aspect::kernel_order &&
             copied_otherwise_.contains(finding.key);
    });
    std::stable_sort(findings_.begin(), findings_.end(),
                     [](const Finding& a, const Finding& b) { return a.position < b.position; });
    return std::move(findings_);
  }

 private:
  static bool has_departure(const PairedCalls& call) {
    const auto mismatches = [](const Call* each) { return each != nullptr ? each->mismatches : 0; };
    return mismatches(call.calls[0]) != mismatches(call.calls[1]);
  }

  bool is_scaled(const PairedCalls& call) const {
    return !terms_.is_one_trace && (call.visits(0) != call.visits(1) ||
                                    (same_lowering_ && call.visits(0) != 0 &&
                                     call.calls[0]->asked_bytes != call.calls[1]->asked_bytes));
  }

  bool is_edited(const PairedCalls& call, const CellPair& pair) const {
    if (terms_.is_one_trace) return false;
    const auto asked = [](const Cell* cell) {
      return cell != nullptr && cell->is_listed ? std::optional(cell->asked) : std::nullopt;
    };
    return call.visits(0) == 0 || call.visits(1) == 0 ||
           (same_lowering_ && asked(pair.cells[0]) != asked(pair.cells[1]));
  }

  void learn(const PairedCalls& call) {
    if (call.step.kind == EventKind::kernel) has_other_kernels_ |= call.visits(0) != call.visits(1);
    for (const auto& [key, pair, is_uncertain] : call.cells) {
      if (key.empty() && call.step.kind > EventKind::kernel) continue;
      Story& story = stories_[key];
      story.is_edited |= is_edited(call, pair) && (!key.empty() || is_listed(pair));
      story.is_scaled |= is_scaled(call);
      story.is_contended |= is_contended(pair);
      for (const std::size_t direction : {up, down}) {
        for (std::size_t side = 0; side < 2; ++side)
          story.is_copied[side][direction] |= pair.shows(side, copies[direction]);
        story.gains_copy[direction] |=
            pair.shows(1, copies[direction]) && !pair.shows(0, copies[direction]);
      }
    }
  }

  static bool is_listed(const CellPair& pair) {
    return std::any_of(pair.cells.begin(), pair.cells.end(),
                       [](const Cell* cell) { return cell != nullptr && cell->is_listed; });
  }
  static bool is_contended(const CellPair& pair) {
    return std::any_of(pair.cells.begin(), pair.cells.end(),
                       [](const Cell* cell) { return cell != nullptr && cell->is_contended; });
  }

  /// Nothing unless both sides create an entry of that name.
  std::optional<bool> has_other_size(const std::string& key) const {
    std::array<std::uint64_t, 2> bytes{};
    for (std::size_t side = 0; side < 2; ++side) {
      const auto found = profiles_[side]->variables.find(key);
      if (found == profiles_[side]->variables.end() || found->second.bytes == 0)
        return std::nullopt;
      bytes[side] = found->second.bytes;
    }
    return bytes[0] != bytes[1];
  }

  /// Whether what it does at a line may be down to the order of concurrent calls alone.
  bool is_racy(const PairedCalls& call, const PairedCells& cells) {
    if (!is_shuffled_ || has_departure(call)) return false;
    if (call.step.kind > EventKind::kernel)
      return is_contended(cells.pair) && !is_edited(call, cells.pair);
    const Story& story = stories_[cells.key];
    return story.is_contended && !story.is_edited;
  }

  bool is_worth_asking(const Question& question, const PairedCalls& call,
                       const PairedCells& cells) {
    const CellPair& pair = cells.pair;
    const auto both_show = [&](Fact facts) { return pair.shows(0, facts) && pair.shows(1, facts); };
    const bool is_on_both = pair.cells[0] != nullptr && pair.cells[1] != nullptr;
    const bool is_called_by_both = call.visits(0) != 0 && call.visits(1) != 0;
    if (question.aspect == Aspect::undefined) return true;
    if (cells.is_uncertain) return false;
    if (is_racy(call, cells)) {
      // No order keeps a variable from ever being copied.
      const Story& story = stories_[cells.key];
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
        return same_rules_ && !terms_.is_one_trace && !is_shuffled_ && !has_other_kernels_ &&
               both_show(Fact::uploads | Fact::downloads);
      case Aspect::attachment:
        return same_lowering_ || both_show(question.facts | Fact::unattached) ||
               (is_on_both && !pair.cells[0]->brings_pointer && !pair.cells[1]->brings_pointer);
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
               (call.visits(0) == call.visits(1) || stories_[cells.key].is_edited);
      default:
        return true;
    }
  }

  /// One compiler maps a scalar or a temporary of its own that the other passes as a value.
  static bool is_passed_by_value(const PairedCells& cells) {
    const auto& [a, b] = cells.pair.cells;
    if (a != nullptr && b != nullptr)
      return has(a->asked | b->asked, MapType::literal | MapType::private_);
    const Cell& cell = cells.either();
    return is_anonymous(cells.key) ||
           (has(cell.asked, MapType::implicit) && !has(cell.asked, MapType::from));
  }

  void compare(const PairedLines& line) {
    const std::size_t first = findings_.size();
    bool is_cost_racy = false;
    bool is_changed = false;
    for (const PairedCalls& call : line.calls) {
      is_changed |= is_scaled(call) || has_departure(call);
      for (const PairedCells& cells : call.cells) {
        is_cost_racy |= is_racy(call, cells);
        compare(line, call, cells);
      }
    }
    const auto own = findings_.begin() + static_cast<std::ptrdiff_t>(first);
    const auto has_severity = [](Severity severity) {
      return [=](const Finding& finding) { return finding.difference.severity == severity; };
    };
    // A call may stop where it becomes undefined.
    if (std::any_of(own, findings_.end(), has_severity(Severity::abort))) {
      findings_.erase(
          std::remove_if(own, findings_.end(), std::not_fn(has_severity(Severity::abort))),
          findings_.end());
      return;
    }
    const bool has_result = std::any_of(own, findings_.end(), has_severity(Severity::result));
    if (has_result || (is_cost_racy && !is_changed) || (is_shuffled_ && terms_.is_cut_short))
      return;
    add_costs(line);
    if (findings_.size() == first) add_lone_call(line);
  }

  void compare(const PairedLines& line, const PairedCalls& call, const PairedCells& cells) {
    CellPair pair = cells.pair;
    pair.is_in_step = !is_shuffled_ && profiles_[0]->ranks == profiles_[1]->ranks;
    // A variable of another size is a matter of cost.
    pair.compares_bytes =
        terms_.is_one_trace || !has_other_size(cells.key).value_or(has_other_sizes_);
    pair.compares_sections = !terms_.is_one_trace && same_lowering_ && !has_other_sizes_;
    const std::size_t first = findings_.size();
    for (const Question& question : questions()) {
      if (question.severity == Severity::state && findings_.size() != first) break;
      if (!is_worth_asking(question, call, cells)) continue;
      if (const auto divergence = divergence_of(pair, question, terms_.where))
        add_divergence(line, call, cells, question, *divergence);
    }
    if (!is_racy(call, cells) && !cells.is_uncertain) add_spoilt_pointers(line, call, cells);
  }

  Finding& add(const PairedLines& line, Finding finding) {
    Difference& difference = finding.difference;
    for (std::size_t side = 0; side < 2; ++side) {
      if (line.lines[side] != nullptr) difference.sites[side] = line.lines[side]->second.site;
    }
    if (line.lines[0] != nullptr) finding.place = line.lines[0]->first;
    for (const PairedCalls& call : line.calls) finding.has_departure |= has_departure(call);
    finding.position = static_cast<double>(difference.event);
    if (difference.event_side == 1 && !terms_.is_one_trace) {
      const std::uint64_t start = line.lines[1]->second.first_event;
      const auto later = static_cast<double>(difference.event - std::min(start, difference.event));
      finding.position = static_cast<double>(std::prev(anchors_.upper_bound(start))->second) +
                         later + (line.lines[0] == nullptr ? 0.5 : 0);
    }
    return findings_.emplace_back(std::move(finding));
  }

  Finding& add(const PairedLines& line, const PairedCalls& call, const PairedCells& cells,
               Difference difference) {
    difference.variable = cells.either().name;
    for (const Cell* cell : cells.pair.cells) {
      if (cell != nullptr && is_anonymous(difference.variable)) difference.variable = cell->name;
    }
    const bool is_routine = call.step.kind > EventKind::kernel;
    difference.message = fmt::format("{} {}",
                                     !is_routine || difference.aspect != Aspect::answer
                                         ? quoted_variable(difference.variable)
                                     : is_anonymous(difference.variable)
                                         ? "the call"
                                         : "the call for " + quoted_variable(difference.variable),
                                     difference.message);
    const Story& story = stories_[cells.key];
    return add(line,
               {.difference = std::move(difference),
                .place = {},
                .step = call.step,
                .key = cells.key,
                .is_edited = is_routine ? is_scaled(call) : story.is_edited || story.is_scaled});
  }

  void add_divergence(const PairedLines& line, const PairedCalls& call, const PairedCells& cells,
                      const Question& question, const Divergence& divergence) {
    Difference difference;
    difference.severity = question.severity;
    difference.aspect = question.aspect;
    difference.message = divergence.phrase;
    difference.calls = divergence.calls;
    difference.event = divergence.event;
    difference.event_side = divergence.event_side;
    difference.acting_side = divergence.acting_side;
    for (std::size_t side = 0; side < 2; ++side) {
      const std::string why = reason_for(call, cells.pair, divergence, side);
      if (!why.empty()) difference.reasons.push_back(terms_.where[side] + ": " + why);
    }
    Finding& finding = add(line, call, cells, std::move(difference));
    finding.fingerprint = divergence.fingerprint;
    if (question.aspect == Aspect::to_device || question.aspect == Aspect::from_device) {
      copied_otherwise_.insert(cells.key);
      finding.edit_only_costs = divergence.is_one_sided && !is_anonymous(cells.key) &&
                                only_costs(call, stories_[cells.key], divergence,
                                           question.aspect == Aspect::to_device ? up : down);
    }
  }

  std::string reason_for(const PairedCalls& call, const CellPair& pair,
                         const Divergence& divergence, std::size_t side) const {
    if (call.visits(side) == 0) return "there is no such call";
    if (call.calls[side]->mismatches != 0 && has_departure(call))
      return "the real runtime departs from its rules in this call";
    if (pair.cells[side] == nullptr) return "the call has no such item";
    const Reason reason = divergence.reasons[side];
    return std::string(
        reason != Reasons::unknown && reason != Reason::requested ? explanation(reason) : "");
  }

  // A is taken to be right. Then B may copy more often, unless that can undo a kernel's work; and
  // may drop a copy back that brings nothing new, or a directive whose copies others now make.
  static bool only_costs(const PairedCalls& call, const Story& story, const Divergence& divergence,
                         std::size_t direction) {
    const Outcome* copy = divergence.examples[divergence.acting_side];
    const bool follows_kernel = copy != nullptr && has(copy->facts, Fact::after_kernel);
    if (!story.is_copied[0][direction] || !story.is_copied[1][direction]) return false;
    if (divergence.acting_side == 1)
      return direction == down || !follows_kernel || !story.is_copied[0][down];
    return (direction == down && !follows_kernel) ||
           (call.visits(1) == 0 && story.gains_copy[direction]);
  }

  void add_spoilt_pointers(const PairedLines& line, const PairedCalls& call,
                           const PairedCells& cells) {
    std::array<std::uint64_t, 2> spoilt{};
    for (std::size_t side = 0; side < 2; ++side)
      spoilt[side] =
          cells.pair.cells[side] != nullptr ? cells.pair.cells[side]->spoilt_pointers : 0;
    const std::size_t side = spoilt[0] > spoilt[1] ? 0 : 1;
    if (spoilt[0] == spoilt[1] || (spoilt[1 - side] != 0 && call.visits(0) != call.visits(1)))
      return;
    Difference difference;
    difference.severity = Severity::result;
    difference.aspect = Aspect::host_pointer;
    difference.message = fmt::format(
        "has a host pointer overwritten with a device address {}, but {} {}", terms_.where[side],
        spoilt[1 - side] == 0 ? "not" : "less often", terms_.where[1 - side]);
    difference.calls = std::min(spoilt[side] - spoilt[1 - side], call.visits(side));
    difference.event = cells.pair.cells[side]->spoilt_event;
    difference.event_side = difference.acting_side = side;
    add(line, call, cells, std::move(difference)).fingerprint = spoilt[1];
  }

  void add_for_line(const PairedLines& line, Finding finding) {
    const std::size_t side = finding.difference.event_side = line.lines[0] != nullptr ? 0 : 1;
    finding.difference.event = line.lines[side]->second.first_event;
    for (const PairedCalls& call : line.calls) {
      finding.is_edited |= is_scaled(call);
      for (const PairedCells& cells : call.cells) finding.is_edited |= is_edited(call, cells.pair);
    }
    add(line, std::move(finding));
  }

  void add_costs(const PairedLines& line) {
    const CostFilter filter{is_shuffled_ || terms_.is_cut_short, is_shuffled_};
    if (auto finding = compare_costs(line, filter, terms_)) add_for_line(line, std::move(*finding));
  }

  void add_lone_call(const PairedLines& line) {
    for (const PairedCalls& call : line.calls) {
      if (call.step.kind > EventKind::kernel || call.step.is_end ||
          (call.visits(0) != 0 && call.visits(1) != 0)) {
        continue;
      }
      std::vector<std::string> names;
      for (const PairedCells& cells : call.cells) {
        if (!is_anonymous(cells.key)) names.push_back(cells.either().name);
      }
      Finding finding;
      Difference& difference = finding.difference;
      const std::size_t side = difference.acting_side = call.visits(0) != 0 ? 0 : 1;
      constexpr std::array words{"enter data", "exit data", "an update", "a kernel"};
      difference.severity = Severity::state;
      difference.aspect = Aspect::call;
      difference.calls = call.visits(side);
      if (!names.empty()) difference.variable = names.front();
      difference.message =
          fmt::format("there is {}{}{} {}, but not {}",
                      words[static_cast<std::size_t>(call.step.kind)], names.empty() ? "" : " for ",
                      list_of_variables(names), terms_.where[side], terms_.where[1 - side]);
      return add_for_line(line, std::move(finding));
    }
  }

  const std::array<const Profile*, 2>& profiles_;
  const Terms& terms_;
  std::vector<PairedLines> lines_;
  bool same_lowering_;
  bool same_rules_;
  /// The two sides' threads or tasks may have taken other turns.
  bool is_shuffled_;
  bool has_other_sizes_ = false;
  bool has_other_kernels_ = false;
  std::map<std::string, Story> stories_;
  /// From the first event of each of B's lines to that of its partner.
  std::map<std::uint64_t, std::uint64_t> anchors_{{0, 0}};
  std::set<std::string> copied_otherwise_;
  std::vector<Finding> findings_;
};

}  // namespace

std::string quoted_variable(const std::string& name) {
  if (name.empty()) return "an unnamed item";
  return name.front() == '#' ? "item " + printable(name) : fmt::format("'{}'", printable(name));
}

std::vector<Finding> compare_lines(const std::array<const Profile*, 2>& profiles,
                                   const std::vector<LinePair>& lines, const Terms& terms) {
  return LineComparison(profiles, lines, terms).all();
}

}  // namespace tofrom::diff
