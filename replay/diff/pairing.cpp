#include "replay/diff/pairing.h"

#include <algorithm>

#include "replay/diff/variable_name.h"
#include "traces/record.h"

namespace tofrom::diff {
namespace {

using KeyedCell = std::pair<const std::string, Cell>;

/// Whether it stands for items of the program's, and not only for the runtime's own work.
bool is_item(const KeyedCell* keyed) {
  const bool is_value = has(keyed->second.asked, MapType::literal | MapType::private_);
  return (keyed->second.is_listed && !is_value) ||
         keyed->second.calls_with(Fact::uploads | Fact::downloads | Fact::has_count) != 0;
}

class CellPairing {
 public:
  CellPairing(const Profiles& profiles, PairedCalls& paired)
      : profiles_(profiles), paired_(paired) {}

  void all() && {
    for (std::size_t side = 0; side < 2; ++side) {
      if (paired_.calls[side] == nullptr) continue;
      for (const KeyedCell& keyed : paired_.calls[side]->cells) by_name(side, keyed);
      std::sort(left_[side].begin(), left_[side].end(), [](const KeyedCell* x, const KeyedCell* y) {
        return x->second.order < y->second.order;
      });
    }
    const bool are_renamed = std::equal(
        left_[0].begin(), left_[0].end(), left_[1].begin(), left_[1].end(),
        [&](const KeyedCell* a, const KeyedCell* b) { return may_be_one(a->first, b->first); });
    for (std::size_t side = 0; side < (are_renamed ? 1U : 2U); ++side) {
      const auto& others = left_[1 - side];
      const bool faces_anonymous = std::any_of(others.begin(), others.end(), [](const auto* other) {
        return is_anonymous(other->first);
      });
      for (std::size_t i = 0; i < left_[side].size(); ++i) {
        const KeyedCell& keyed = *left_[side][i];
        add(side, keyed, are_renamed ? others[i] : nullptr).is_uncertain =
            !are_renamed && (faces_anonymous || (is_anonymous(keyed.first) && !others.empty()));
      }
    }
    std::stable_sort(paired_.cells.begin(), paired_.cells.end(),
                     [](const PairedCells& x, const PairedCells& y) {
                       return x.either().order < y.either().order;
                     });
  }

 private:
  void by_name(std::size_t side, const KeyedCell& keyed) {
    const KeyedCell* twin = nullptr;
    if (const Call* other = paired_.calls[1 - side]) {
      if (const auto found = other->cells.find(keyed.first); found != other->cells.end())
        twin = &*found;
    }
    // The empty key may hold items on one side, and on the other only the runtime's own work.
    if (twin != nullptr &&
        (!keyed.first.empty() || is_item(&keyed) == is_item(twin) || paired_.step.is_routine())) {
      if (side == 0) add(side, keyed, twin);
    } else if (is_item(&keyed)) {
      left_[side].push_back(&keyed);
    } else {
      add(side, keyed, nullptr);
    }
  }

  bool may_be_one(const std::string& a, const std::string& b) const {
    return is_anonymous(a) || is_anonymous(b) ||
           (!profiles_[1]->variables.contains(a) && !profiles_[0]->variables.contains(b));
  }

  PairedCells& add(std::size_t side, const KeyedCell& keyed, const KeyedCell* other) {
    PairedCells& added = paired_.cells.emplace_back(PairedCells{keyed.first, {}});
    added.pair.cells[side] = &keyed.second;
    if (other != nullptr) added.pair.cells[1 - side] = &other->second;
    for (std::size_t each = 0; each < 2; ++each) {
      added.pair.visits[each] = paired_.visits(each);
      if (paired_.calls[each] != nullptr)
        added.pair.first_events[each] = paired_.calls[each]->first_event;
    }
    return added;
  }

  const Profiles& profiles_;
  PairedCalls& paired_;
  std::array<std::vector<const KeyedCell*>, 2> left_;
};

}  // namespace

std::vector<PairedLines> pair_cells(const Profiles& profiles, const std::vector<LinePair>& lines) {
  std::vector<PairedLines> all;
  all.reserve(lines.size());
  for (const LinePair& pair : lines) {
    std::map<Step, std::array<const Call*, 2>> steps;
    for (std::size_t side = 0; side < 2; ++side) {
      if (pair[side] == nullptr) continue;
      for (const auto& [step, call] : pair[side]->second.calls) {
        if (call.visits != 0 || !is_mapping_call(step.kind)) steps[step][side] = &call;
      }
    }
    PairedLines& paired = all.emplace_back(PairedLines{pair, {}});
    for (const auto& [step, calls] : steps)
      CellPairing(profiles, paired.calls.emplace_back(PairedCalls{step, calls, {}})).all();
  }
  return all;
}

}  // namespace tofrom::diff
