// Finds what makes each difference, by experiment.
#include <algorithm>
#include <map>
#include <tuple>

#include "replay/diff/contrast.h"

namespace tofrom::diff {
namespace {

/// Which of B's rules are taken, and last of all whether its compiler's lowering is.
using Mix = std::vector<bool>;

class Experiments {
 public:
  /// `base` is A, or a part of it. The causes that are found are added to `known`.
  Experiments(Side base, const ChosenRules& theirs, bool changes_lowering,
              const std::vector<const RuleDescription*>& changed, std::vector<Mix>& known)
      : base_(std::move(base)),
        theirs_(theirs),
        changes_lowering_(changes_lowering),
        changed_(changed),
        known_(known) {
    base_.follows_truth = false;
    base_.on_progress = {};
    profile_ = profile_of(base_);
  }

  /// Nothing if all of B's rules together do not make this difference here.
  std::optional<Mix> explain(const Finding& wanted) {
    Mix mix(changed_.size() + 1, true);
    mix.back() = changes_lowering_;
    const Key key = key_of(wanted);
    const Results& all = results_of(mix);
    const auto found = all.find(key);
    if (found == all.end()) return std::nullopt;
    const auto shows = [&](const Mix& tried) {
      const Results& results = results_of(tried);
      const auto same = results.find(key);
      return same != results.end() && same->second == found->second;
    };
    // Between the families a rule is blamed sooner than the lowering. Within LLVM that would blame
    // an old runtime for items which its own compiler never makes.
    if (is_gcc(profile_.lowering) || is_gcc(theirs_.lowering))
      spare(mix, changed_.size(), mix.size(), shows);
    // Most differences have a cause that is known already.
    const auto known = std::find_if(known_.begin(), known_.end(), [&](const Mix& each) {
      return (mix.back() || !each.back()) && shows(each);
    });
    if (known != known_.end()) mix = *known;
    spare(mix, 0, changed_.size(), shows);
    if (mix.back()) {
      spare(mix, changed_.size(), mix.size(), shows);
      if (!mix.back()) spare(mix, 0, changed_.size(), shows);
    }
    if (std::find(known_.begin(), known_.end(), mix) == known_.end()) known_.push_back(mix);
    return mix;
  }

 private:
  using Key = std::tuple<std::optional<Place>, Step, std::string, Aspect, std::size_t>;
  /// With their fingerprints.
  using Results = std::map<Key, std::uint64_t>;

  static Key key_of(const Finding& finding) {
    const Difference& difference = finding.difference;
    return {finding.place, finding.step, finding.key, difference.aspect,
            difference.aspect == Aspect::cost ? 0 : difference.acting_side};
  }

  /// Takes out what it can of `[first, end)`, halving so that few trials find few rules among many.
  /// The strategies come first, and so a narrow rule is blamed before a broad one.
  template <class Shows>
  static void spare(Mix& mix, std::size_t first, std::size_t end, const Shows& shows) {
    Mix without = mix;
    for (std::size_t i = first; i < end; ++i) without[i] = false;
    if (without == mix) return;
    if (shows(without)) {
      mix = std::move(without);
    } else if (end - first > 1) {
      spare(mix, first, (first + end) / 2, shows);
      spare(mix, (first + end) / 2, end, shows);
    }
  }

  const Results& results_of(const Mix& mix) {
    const auto [known, is_new] = results_.try_emplace(mix);
    if (!is_new) return known->second;
    Side side = base_;
    side.translates |= mix.back();
    side.adjust_rules = [&](const Process& process, ChosenRules& chosen) {
      if (base_.adjust_rules) base_.adjust_rules(process, chosen);
      for (std::size_t i = 0; i < changed_.size(); ++i) {
        if (mix[i]) changed_[i]->set(chosen.rules, changed_[i]->get(theirs_.rules));
      }
      if (!mix.back()) return;
      chosen.lowering = theirs_.lowering;
      chosen.set = theirs_.set;
    };
    const Profile profile = profile_of(side);
    for (const Finding& finding :
         contrast({&base_, &side}, {&profile_, &profile}, {.is_one_trace = true}).findings) {
      known->second.emplace(key_of(finding), finding.fingerprint);
    }
    return known->second;
  }

  Side base_;
  const ChosenRules& theirs_;
  bool changes_lowering_;
  const std::vector<const RuleDescription*>& changed_;
  std::vector<Mix>& known_;
  Profile profile_;
  std::map<Mix, Results> results_;
};

class CauseSearch {
 public:
  CauseSearch(std::vector<Finding>& findings, const Profiles& profiles, const Terms& terms)
      : profiles_(profiles), ours_(profiles[0]->rules), theirs_(profiles[1]->rules), terms_(terms) {
    for (const RuleDescription& rule : rule_descriptions()) {
      if (rule.get(ours_.rules) != rule.get(theirs_.rules)) changed_.push_back(&rule);
    }
    for (Finding& finding : findings) open_.push_back(&finding);
  }

  void all(const Side& a, const Sample& sample) && {
    if (!changed_.empty() || changes_lowering()) {
      const auto try_on_part = [&](const MemoryTrace& trace) {
        const TraceInput part(trace, sample.reader->symbols());
        Side side = a;
        side.trace = &part;
        try_on(side);
      };
      // Finding a cause takes dozens of trials, and confirming it only a few.
      const std::vector<Record>& records = sample.trace.records;
      if (records.size() > 4 * Sample::leading_events) {
        try_on_part({sample.trace.process,
                     {records.begin(), records.begin() + Sample::leading_events},
                     {Ending::How::cut}});
      }
      try_on_part(sample.trace);
      Side side = a;
      side.last_event = last_unsampled_event();
      if (!sample.is_whole && side.last_event != 0) try_on(side);
      if (!sample.is_whole && terms_.is_one_trace && side.last_event < profiles_[0]->events)
        try_on(a);
    }
    for (Finding* finding : open_) blame_the_rest(*finding);
  }

 private:
  static std::string value_in(const ChosenRules& chosen, const RuleDescription& rule) {
    return rule.applies_to(chosen.rules) ? value_of(rule, chosen.rules) : "unused";
  }

  bool changes_lowering() const { return profiles_[0]->lowering != profiles_[1]->lowering; }

  /// The latest that an open finding begins at, beyond the sample's leading events; or 0.
  std::uint64_t last_unsampled_event() const {
    double last = 0;
    for (const Finding* finding : open_) {
      if (finding->place && finding->difference.aspect != Aspect::ending && !finding->is_edited)
        last = std::max(last, finding->position);
    }
    const auto event = static_cast<std::uint64_t>(last);
    return event > Sample::leading_events ? event + Sample::leading_events : 0;
  }

  static bool is_about_pointers(Aspect aspect) {
    return aspect == Aspect::attachment || aspect == Aspect::detachment ||
           aspect == Aspect::host_pointer || aspect == Aspect::overwritten_pointer;
  }

  // Each way of laying out blocks attaches in its own way, so no trial can tell the two apart.
  void blame_attachment_for_blocks(Mix& mix) const {
    const auto index_of = [&](std::string_view key) {
      const auto has_key = [&](const RuleDescription* rule) { return rule->key == key; };
      return static_cast<std::size_t>(std::find_if(changed_.begin(), changed_.end(), has_key) -
                                      changed_.begin());
    };
    const std::size_t blocks = index_of("blocks");
    const std::size_t attachment = index_of("attachment");
    if (std::max(blocks, attachment) == changed_.size() || !mix[blocks]) return;
    mix[blocks] = false;
    mix[attachment] = true;
  }

  void try_on(const Side& side) {
    if (open_.empty()) return;
    Experiments experiments(side, theirs_, changes_lowering(), changed_, known_);
    std::erase_if(open_, [&](Finding* finding) {
      std::optional<Mix> mix = experiments.explain(*finding);
      if (!mix) return false;
      if (is_about_pointers(finding->difference.aspect)) blame_attachment_for_blocks(*mix);
      Cause& cause = finding->difference.cause;
      for (std::size_t i = 0; i < changed_.size(); ++i) {
        if (!(*mix)[i]) continue;
        const RuleDescription& rule = *changed_[i];
        cause.rules.push_back({std::string(rule.key),
                               std::string(rule.meaning),
                               {value_in(ours_, rule), value_in(theirs_, rule)}});
      }
      cause.lowering = mix->back();
      cause.calls = finding->is_edited && finding->difference.aspect == Aspect::cost;
      return true;
    });
  }

  void blame_the_rest(Finding& finding) const {
    Difference& difference = finding.difference;
    Cause& cause = difference.cause;
    if (difference.aspect == Aspect::ending) {
      cause.departs[difference.acting_side] = finding.has_departure;
      return;
    }
    for (std::size_t side = 0; side < 2; ++side) {
      cause.departs[side] =
          profiles_[side]->mismatches != 0 && (finding.has_departure || !finding.is_edited);
    }
    if (terms_.is_one_trace || cause.departs[0] || cause.departs[1]) return;
    const bool is_on_both = difference.sites[0] && difference.sites[1];
    (changes_lowering() && is_on_both && !finding.is_edited ? cause.lowering : cause.calls) = true;
    // If the programs exit apart, the edit is likely to have mattered.
    if (cause.calls && !terms_.exit_apart && difference.severity == Severity::result)
      difference.severity = finding.severity_of_edit;
  }

  const Profiles& profiles_;
  const ChosenRules& ours_;
  const ChosenRules& theirs_;
  const Terms& terms_;
  std::vector<const RuleDescription*> changed_;
  std::vector<Finding*> open_;
  std::vector<Mix> known_;
};

}  // namespace

void find_causes(std::vector<Finding>& findings, const std::array<const Side*, 2>& sides,
                 const Profiles& profiles, const Sample& sample, const Terms& terms) {
  CauseSearch(findings, profiles, terms).all(*sides[0], sample);
}

}  // namespace tofrom::diff
