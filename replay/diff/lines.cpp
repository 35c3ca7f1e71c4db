// Makes findings of the differences between paired lines.
#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "replay/diff/context.h"
#include "replay/diff/costs.h"
#include "replay/diff/finding.h"
#include "replay/diff/pairing.h"
#include "replay/diff/variable_name.h"
#include "replay/wording.h"

namespace tofrom::diff {
namespace {

class LineComparison {
 public:
  LineComparison(const std::array<const Profile*, 2>& profiles, const std::vector<LinePair>& lines,
                 const Terms& terms)
      : terms_(terms),
        lines_(pair_cells(profiles, lines)),
        context_(profiles, lines_, terms.is_one_trace) {}

  std::vector<Finding> all(Notes& notes) && {
    for (const PairedLines& line : lines_) {
      if (line.lines[0] != nullptr && line.lines[1] != nullptr)
        anchors_.emplace(line.lines[1]->second.first_event, line.lines[0]->second.first_event);
    }
    for (const PairedLines& line : lines_) compare(line);
    if (!uncompared_.empty()) {
      notes.add(
          fmt::format("threads or tasks share {}, so the copies and counts that hang on their "
                      "order were not compared",
                      list_of_variables({uncompared_.begin(), uncompared_.end()})));
    }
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
  void compare(const PairedLines& line) {
    const std::size_t first = findings_.size();
    CostFilter filter{context_.is_shuffled() || terms_.is_cut_short, context_.is_shuffled()};
    bool is_changed = false;
    for (const PairedCalls& call : line.calls) {
      is_changed |= context_.is_scaled(call) || has_departure(call);
      if (context_.has_other_devices(call)) add_other_device(line, call);
      for (const PairedCells& cells : call.cells) {
        if (context_.is_racy(call, cells)) filter.skipped.push_back(&cells);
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
    if (has_result || (context_.is_shuffled() && terms_.is_cut_short)) return;
    // Where costs differ anyway, the order's share in them is no matter.
    if (is_changed || context_.shares_blocks(0) != context_.shares_blocks(1))
      filter.skipped.clear();
    for (const PairedCells* cells : filter.skipped) {
      if (!is_anonymous(cells->key)) uncompared_.insert(cells->either().name);
    }
    if (!filter.skipped.empty() && context_.shares_blocks(0)) return;
    if (auto finding = compare_costs(line, filter, terms_)) add_for_line(line, std::move(*finding));
    if (findings_.size() == first) add_lone_call(line);
  }

  void compare(const PairedLines& line, const PairedCalls& call, const PairedCells& cells) {
    const CellPair pair = context_.prepared(cells);
    const std::size_t first = findings_.size();
    for (const Question& question : questions()) {
      if (question.severity == Severity::state && findings_.size() != first) break;
      if (!context_.is_worth_asking(question, call, cells)) continue;
      if (const auto divergence = divergence_of(pair, question, terms_.where))
        add_divergence(line, call, cells, question, *divergence);
    }
    if (!context_.is_racy(call, cells) && !cells.is_uncertain)
      add_spoilt_pointers(line, call, cells);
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
    const Story& story = context_.story_of(cells.key);
    return add(line, {.difference = std::move(difference),
                      .place = {},
                      .step = call.step,
                      .key = cells.key,
                      .is_edited = is_routine ? context_.is_scaled(call)
                                              : story.is_edited || story.is_scaled});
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
    difference.replies = divergence.replies;
    for (std::size_t side = 0; side < 2; ++side) {
      const std::string why = reason_for(call, cells.pair, divergence, side);
      if (!why.empty()) difference.reasons.push_back(terms_.where[side] + ": " + why);
    }
    Finding& finding = add(line, call, cells, std::move(difference));
    finding.fingerprint = divergence.fingerprint;
    if (question.aspect == Aspect::to_device || question.aspect == Aspect::from_device) {
      copied_otherwise_.insert(cells.key);
      finding.edit_only_costs =
          divergence.is_one_sided && !is_anonymous(cells.key) &&
          edit_only_costs(cells.pair, context_.story_of(cells.key), divergence,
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
      finding.is_edited |= context_.is_scaled(call);
      for (const PairedCells& cells : call.cells)
        finding.is_edited |= context_.is_edited(call, cells.pair);
    }
    add(line, std::move(finding));
  }

  void add_other_device(const PairedLines& line, const PairedCalls& call) {
    Finding finding;
    Difference& difference = finding.difference;
    difference.severity = Severity::result;
    difference.aspect = Aspect::device;
    if (!call.cells.empty()) difference.variable = call.cells.front().either().name;
    difference.message =
        fmt::format("the call goes to another device {} than {}", terms_.where[1], terms_.where[0]);
    finding.is_edited = true;
    add_for_line(line, std::move(finding));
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

  const Terms& terms_;
  std::vector<PairedLines> lines_;
  Context context_;
  /// From the first event of each of B's lines to that of its partner.
  std::map<std::uint64_t, std::uint64_t> anchors_{{0, 0}};
  std::set<std::string> copied_otherwise_;
  std::set<std::string> uncompared_;
  std::vector<Finding> findings_;
};

}  // namespace

std::string quoted_variable(const std::string& name) {
  if (name.empty()) return "an unnamed item";
  return name.front() == '#' ? "item " + printable(name) : fmt::format("'{}'", printable(name));
}

std::vector<Finding> compare_lines(const std::array<const Profile*, 2>& profiles,
                                   const std::vector<LinePair>& lines, const Terms& terms,
                                   Notes& notes) {
  return LineComparison(profiles, lines, terms).all(notes);
}

}  // namespace tofrom::diff
