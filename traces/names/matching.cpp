#include "traces/names/matching.h"

#include <absl/container/flat_hash_map.h>
#include <absl/container/flat_hash_set.h>

#include <algorithm>

namespace tofrom::names {
namespace {

using Form = Clue::Form;
using Role = Place::Role;
using Found = std::vector<const Place*>;

/// How well a place fits an item, from the best.
enum class Fit { exact, within, beyond, none };

bool is_data(const Clue& clue) { return clue.form == Form::data || clue.form == Form::address; }
bool is_follower(const Clue& clue) {
  return clue.form == Form::descriptor || clue.form == Form::pointer;
}

Fit fit_of(const Clue& clue, const Place& place) {
  const bool starts_here = clue.address == place.address;
  if (!is_data(clue)) return starts_here && place.role == Role::holder ? Fit::exact : Fit::none;
  const bool any_size = clue.form == Form::address || place.argument;
  if (place.role == Role::holder) {
    const bool fits = clue.bytes == place.bytes || clue.bytes == pointer_bytes || place.argument;
    return starts_here && fits ? Fit::exact : Fit::none;
  }
  if (place.role == Role::whole || place.is_enclosing) {
    if (!starts_here || (place.is_enclosing && (any_size || clue.is_member))) return Fit::none;
    if (!any_size && place.bytes && clue.bytes != place.bytes) return Fit::none;
    return place.is_enclosing ? Fit::within : Fit::exact;
  }
  if (clue.bytes % place.element_bytes != 0) return Fit::none;
  const std::uint64_t offset = clue.address - place.address;
  if (clue.address == place.start &&
      (place.is_listed || !place.bytes || clue.bytes <= *place.bytes)) {
    return Fit::exact;
  }
  if (place.bytes) {
    return offset < *place.bytes && clue.bytes <= *place.bytes - offset ? Fit::within : Fit::none;
  }
  if (starts_here) return Fit::within;
  return !place.start && clue.address > place.address ? Fit::beyond : Fit::none;
}

/// Whether `inner` is spelt as a member or element of `outer`.
bool extends(std::string_view inner, std::string_view outer) {
  return inner.size() > outer.size() && inner.starts_with(outer) &&
         first_word(inner.substr(outer.size())).empty();
}

/// Of a structure and its only member, or an array and a part of it, either name is true.
void drop_nested(Found& found, bool keeps_outer) {
  const Found all = found;
  std::erase_if(found, [&](const Place* place) {
    return std::any_of(all.begin(), all.end(), [&](const Place* other) {
      const Place& outer = *(keeps_outer ? other : place);
      const Place& inner = *(keeps_outer ? place : other);
      return extends(inner.name, outer.name) && outer.address <= inner.address &&
             inner.address - outer.address < outer.bytes.value_or(1);
    });
  });
}

Candidates candidates_of(const Found& found) {
  Candidates names;
  for (const Place* place : found) {
    if (std::none_of(names.begin(), names.end(),
                     [&](const Symbol& name) { return name.text == place->name; })) {
      names.push_back(declared_at(place->name, place->declaration));
    }
  }
  return names;
}

class Matcher {
 public:
  Matcher(std::span<const Clue> clues, std::span<const Place> places, Evidence evidence,
          std::span<Candidates> candidates)
      : clues_(clues), places_(places), evidence_(evidence), candidates_(candidates) {}

  void run() {
    for (std::size_t i = 0; i < clues_.size(); ++i) {
      if (is_open(i) && (is_follower(clues_[i]) || clues_[i].form == Form::attachment)) {
        Found found = fitting(i, Fit::exact, Fit::exact);
        drop_nested(found, false);
        candidates_[i] = candidates_of(found);
      }
    }
    share_within_groups();
    if (evidence_ == Evidence::scope) {
      match_in_scope();
    } else {
      match_in_list();
    }
    share_within_groups();
    for (std::size_t i = 0; i < clues_.size(); ++i) {
      if (is_open(i) && clues_[i].form == Form::structure) name_structure(i);
    }
  }

 private:
  bool is_open(std::size_t i) const { return candidates_[i].empty() && clues_[i].address != 0; }

  Found fitting(std::size_t i, Fit best, Fit worst) const {
    Found found;
    for (const Place& place : places_) {
      const Fit fit = fit_of(clues_[i], place);
      if (fit >= best && fit <= worst && place.argument.value_or(i) == i) found.push_back(&place);
    }
    return found;
  }

  /// One past the descriptor and pointers that come from the same list item as the data at `first`.
  std::size_t end_of_group(std::size_t first) const {
    const auto next_is = [&](std::size_t i, Form form) {
      return i < clues_.size() && clues_[i].form == form;
    };
    std::size_t end = first + 1;
    const bool has_descriptor = next_is(end, Form::descriptor);
    if (has_descriptor) ++end;
    const bool has_pointer =
        next_is(end, Form::pointer) || (has_descriptor && next_is(end, Form::attachment));
    // An absent argument's pointers lead nowhere.
    const bool is_absent = clues_[first].address == 0;
    if (!has_pointer || (clues_[end].section.value_or(0) != clues_[first].address && !is_absent)) {
      return has_descriptor ? end : first + 1;
    }
    for (++end; next_is(end, Form::pointer) && clues_[end].value == clues_[end - 1].address;) ++end;
    return end;
  }

  // The address of a variable's own pointer tells it from its aliases.
  void share_within_groups() {
    for (std::size_t first = 0; first < clues_.size(); ++first) {
      if (!is_data(clues_[first])) continue;
      const auto group = candidates_.subspan(first, end_of_group(first) - first);
      const Candidates* best = nullptr;
      for (const Candidates& names : group) {
        if (!names.empty() && (best == nullptr || names.size() <= best->size())) best = &names;
      }
      if (best == nullptr) continue;
      for (Candidates& names : group) {
        if (names.size() != 1) names = *best;
      }
    }
  }

  /// The names of the attached pointers that lead to an item.
  Candidates attached_to(std::size_t i) const {
    Candidates names;
    for (std::size_t other = 0; other < clues_.size(); ++other) {
      if (clues_[other].form != Form::attachment || clues_[other].section != clues_[i].address)
        continue;
      for (const Symbol& name : candidates_[other]) {
        if (std::find(names.begin(), names.end(), name) == names.end()) names.push_back(name);
      }
    }
    return names;
  }

  void match_in_scope() {
    for (std::size_t i = 0; i < clues_.size(); ++i) {
      if (!is_open(i) || !is_data(clues_[i])) continue;
      const bool is_alone = std::count_if(clues_.begin(), clues_.end(), [&](const Clue& other) {
                              return is_data(other) && other.address == clues_[i].address;
                            }) == 1;
      if (is_alone) candidates_[i] = attached_to(i);
      if (!candidates_[i].empty()) continue;
      Found found = fitting(i, Fit::exact, Fit::within);
      drop_nested(found, !clues_[i].is_member);
      candidates_[i] = candidates_of(found);
    }
  }

  static bool is_used_up_by_item(const Place& place) {
    return place.role != Role::holder && !place.is_enclosing;
  }

  /// Takes the list items whose data already has a name out of the running.
  void retire_named() {
    for (std::size_t i = 0; i < clues_.size(); ++i) {
      if (!is_data(clues_[i]) || candidates_[i].size() != 1) continue;
      for (const Place* place : fitting(i, Fit::exact, Fit::beyond)) {
        if (is_used_up_by_item(*place) && place->name == candidates_[i].front().text) {
          taken_.insert(place->origin);
          break;
        }
      }
    }
  }

  Found free_places(std::size_t i, Fit fit) const {
    Found found = fitting(i, fit, fit);
    if (fit == Fit::exact && found.empty()) {
      for (const Symbol& name : attached_to(i)) {
        for (const Place* place : fitting(i, Fit::within, Fit::beyond)) {
          if (place->name == name.text) found.push_back(place);
        }
        for (const Place& place : places_) {
          const bool is_member_of_this = !place.origin && clues_[i].bytes == 0;
          if (is_member_of_this && place.name == name.text) found.push_back(&place);
        }
      }
    }
    std::erase_if(found, [&](const Place* place) {
      return is_used_up_by_item(*place) && taken_.contains(place->origin);
    });
    // What is listed comes before what merely leads to something listed.
    if (std::any_of(found.begin(), found.end(), [](const Place* p) { return !p->is_enclosing; })) {
      std::erase_if(found, [](const Place* place) { return place->is_enclosing; });
    }
    return found;
  }

  /// Names the items that only one list item fits, unless more items want it than the list has
  /// of that name. True if there were any.
  bool settle(Fit fit, const std::vector<std::size_t>& open) {
    absl::flat_hash_map<std::string, std::vector<std::pair<std::size_t, Found>>> claims;
    for (const std::size_t i : open) {
      Found found = is_open(i) ? free_places(i, fit) : Found();
      const Candidates names = candidates_of(found);
      if (names.size() == 1) claims[names.front().text].emplace_back(i, std::move(found));
    }
    bool settled = false;
    for (const auto& [name, claimants] : claims) {
      absl::flat_hash_set<std::optional<std::size_t>> origins;
      std::size_t wanted = 0;
      for (const auto& [i, found] : claimants) {
        if (!std::all_of(found.begin(), found.end(),
                         [](const Place* place) { return is_used_up_by_item(*place); })) {
          continue;
        }
        ++wanted;
        for (const Place* place : found) origins.insert(place->origin);
      }
      if (wanted > origins.size()) continue;
      for (const auto& [i, found] : claimants) candidates_[i] = candidates_of(found);
      if (wanted == origins.size()) taken_.insert(origins.begin(), origins.end());
      settled = true;
    }
    return settled;
  }

  void match_in_list() {
    retire_named();
    std::vector<std::size_t> open;
    for (std::size_t i = 0; i < clues_.size(); ++i) {
      if (is_open(i) && is_data(clues_[i])) open.push_back(i);
    }
    for (const Fit fit : {Fit::exact, Fit::within, Fit::beyond}) {
      if (fit == Fit::beyond) {
        if (evidence_ != Evidence::whole_list) return;
        std::erase_if(open, [&](std::size_t i) { return clues_[i].may_be_implicit; });
      }
      while (settle(fit, open)) {
      }
      // What is left at this fit is in doubt, and so are its list items at any worse one.
      Found doubtful;
      std::erase_if(open, [&](std::size_t i) {
        if (!is_open(i)) return true;
        const Found found = free_places(i, fit);
        doubtful.insert(doubtful.end(), found.begin(), found.end());
        candidates_[i] = candidates_of(found);
        if (candidates_[i].size() == 1) candidates_[i].emplace_back();
        return !found.empty();
      });
      for (const Place* place : doubtful) taken_.insert(place->origin);
    }
  }

  // The outermost structure at that address which its first member is spelt as a part of.
  void name_structure(std::size_t head) {
    if (head + 1 == clues_.size() || candidates_[head + 1].size() != 1) return;
    const Place* best = nullptr;
    for (const Place& place : places_) {
      if (place.is_structure && place.address == clues_[head].address &&
          extends(candidates_[head + 1].front().text, place.name) &&
          (best == nullptr || place.name.size() < best->name.size())) {
        best = &place;
      }
    }
    if (best != nullptr) candidates_[head] = candidates_of({best});
  }

  std::span<const Clue> clues_;
  std::span<const Place> places_;
  Evidence evidence_;
  std::span<Candidates> candidates_;
  absl::flat_hash_set<std::optional<std::size_t>> taken_;
};

}  // namespace

void match(std::span<const Clue> clues, std::span<const Place> places, Evidence evidence,
           std::span<Candidates> candidates) {
  Matcher(clues, places, evidence, candidates).run();
}

}  // namespace tofrom::names
