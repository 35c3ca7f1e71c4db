#include "replay/diff/aspects.h"

#include <absl/hash/hash.h>
#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "replay/wording.h"

namespace tofrom::diff {
namespace {

constexpr Fact answers = Fact::yes | Fact::no | Fact::succeeds | Fact::fails |
                         Fact::device_address | Fact::host_address | Fact::null_address;

constexpr std::array all_questions{
    Question{Aspect::undefined, Severity::abort, Fact::undefined},
    Question{Aspect::to_device, Severity::result, Fact::uploads | Fact::fills},
    Question{Aspect::from_device, Severity::result, Fact::downloads},
    Question{Aspect::copy_order, Severity::result, Fact::downloads_first},
    Question{Aspect::overwritten_pointer, Severity::result, Fact::overwrites_pointer},
    Question{Aspect::attachment, Severity::result,
             Fact::attached | Fact::attached_to_null | Fact::attached_to_old_target},
    Question{Aspect::answer, Severity::result, answers},
    Question{Aspect::leak, Severity::cost, Fact::leaks_block},
    Question{Aspect::detachment, Severity::state, Fact::detached},
    Question{Aspect::restored_pointers, Severity::state, Fact::restores_others},
    Question{Aspect::lifetime, Severity::state, Fact::is_new | Fact::is_gone},
    Question{Aspect::count, Severity::state, Fact::has_count},
};

Reply reply_of(const Outcome& outcome, const Question& question) {
  Reply reply{Fact{bits(outcome.reply.facts) & bits(question.facts)}};
  if (question.aspect == Aspect::count) reply.count = outcome.reply.count;
  if (question.aspect == Aspect::answer) reply.status = outcome.reply.status;
  return reply;
}

std::string phrase_for(Reply reply) {
  constexpr std::pair<Fact, std::string_view> phrases[] = {
      {Fact::undefined, "has undefined behaviour"},
      {Fact::uploads, "is copied to the device"},
      {Fact::fills, "is zeroed on the device"},
      {Fact::downloads, "is copied back"},
      {Fact::downloads_first, "is copied back before it is copied to the device"},
      {Fact::overwrites_pointer, "has an attached pointer overwritten with its host value"},
      {Fact::attached_to_old_target, "still points to its old target on the device"},
      {Fact::attached_to_null, "is set to null on the device"},
      {Fact::attached, "is attached"},
      {Fact::null_address, "gets a null pointer"},
      {Fact::host_address, "gets the host address"},
      {Fact::device_address, "gets a device address"},
      {Fact::no, "gets the answer no"},
      {Fact::yes, "gets the answer yes"},
      {Fact::succeeds, "succeeds"},
      {Fact::leaks_block, "leaves its block allocated for good"},
      {Fact::detached, "is detached"},
      {Fact::restores_others, "has host pointers outside the copied range reset"},
      {Fact::is_new, "is created on the device"},
      {Fact::is_gone, "is deleted from the device"},
  };
  const auto [facts, count, status] = reply;
  if (has(facts, Fact::has_count)) {
    return fmt::format("is left with count {}{}", count,
                       count == Reply::highest_count ? " or more" : "");
  }
  if (has(facts, Fact::fails))
    return status == 0 ? "fails" : fmt::format("fails with {}", static_cast<std::int16_t>(status));
  for (const auto& [fact, phrase] : phrases) {
    if (has(facts, fact)) return std::string(phrase);
  }
  return {};
}

/// `2` for `is left with count 2`, after `is left with count 3`.
std::string without_shared_start(const std::string& second, const std::string& first) {
  const std::size_t last_word = second.rfind(' ') + 1;
  const bool is_shared = first.substr(0, first.rfind(' ') + 1) == second.substr(0, last_word);
  return is_shared ? second.substr(last_word) : second;
}

Reason reason_of(const Outcome& outcome, Aspect aspect) {
  const Reasons& reasons = outcome.reasons;
  switch (aspect) {
    case Aspect::undefined:
      return reasons.undefined;
    case Aspect::to_device:
    case Aspect::overwritten_pointer:
      return reasons.copy[up];
    case Aspect::from_device:
      return reasons.copy[down];
    case Aspect::attachment:
      return reasons.pointer;
    case Aspect::answer:
      return reasons.answer;
    case Aspect::lifetime:
    case Aspect::count:
      return reasons.count;
    default:
      return Reasons::unknown;
  }
}

/// The calls that gave one reply.
struct Tally {
  std::uint64_t calls = 0;
  std::uint64_t timing = 0;
  /// Bytes copied, or counts.
  std::uint64_t amount = 0;
  std::uint64_t layout = 0;
  const Outcome* first = nullptr;
};

class Tallies {
 public:
  Tallies(const CellPair& pair, const Question& question, const Terms& terms)
      : pair_(pair), question_(question), terms_(terms) {
    for (std::size_t side = 0; side < 2; ++side) {
      if (pair.cells[side] == nullptr) continue;
      for (const Outcome& outcome : pair.cells[side]->outcomes) add(side, outcome);
    }
    // A visit that has no Outcome did nothing.
    for (std::size_t side = 0; side < 2; ++side) {
      std::uint64_t others = 0;
      for (const auto& [reply, tally] : by_reply_)
        others += reply != Reply{} ? tally[side].calls : 0;
      by_reply_[{}][side].calls = pair.visits[side] - std::min(others, pair.visits[side]);
    }
  }

  std::optional<Divergence> divergence() const {
    if (const auto replies = other_replies()) return with_other_replies(*replies);
    for (const auto& [reply, all] : by_reply_) {
      if (reply == Reply{}) continue;
      const Both tally = pair_.visits[0] == pair_.visits[1] ? all : common_calls(reply, all);
      const std::string phrase = phrase_in_detail(reply, tally);
      if (phrase.empty()) continue;
      Divergence found = with_examples({reply, reply});
      found.reasons = {Reasons::unknown, Reasons::unknown};
      found.difference.message = phrase;
      found.difference.calls = tally[0].calls;
      found.difference.event = all[0].first->event;
      found.difference.acting_side = tally[0].amount > tally[1].amount ? 0 : 1;
      return found;
    }
    return std::nullopt;
  }

 private:
  using Both = std::array<Tally, 2>;

  bool is_copy() const {
    return question_.aspect == Aspect::to_device || question_.aspect == Aspect::from_device;
  }

  void add(std::size_t side, const Outcome& outcome) {
    Tally& tally = by_reply_[reply_of(outcome, question_)][side];
    tally.calls += outcome.calls;
    tally.timing += outcome.timing;
    if (tally.first == nullptr) tally.first = &outcome;
    if (question_.aspect == Aspect::count) tally.amount += outcome.count_sum;
    add_extent(tally, outcome.extent);
  }

  void add_extent(Tally& tally, const Extent& extent) const {
    if (!is_copy() || !pair_.compares_bytes) return;
    const std::size_t direction = question_.aspect == Aspect::to_device ? up : down;
    tally.amount += extent.bytes[direction];
    if (pair_.compares_layout) tally.layout += extent.layout[direction];
    if (pair_.compares_sections) tally.layout += extent.sections;
    if (pair_.compares_layout && pair_.compares_sections) tally.layout += extent.other_layout;
  }

  /// For loops of different lengths: as many of the first copies as both have a sum for. With no
  /// one order of calls, only the very first, and only if all are like it.
  Both common_calls(Reply reply, const Both& all) const {
    Both common;
    if (!is_copy() || all[0].first == nullptr || all[1].first == nullptr) return common;
    for (const Outcome& a : pair_.cells[0]->outcomes) {
      const auto b = std::ranges::find(pair_.cells[1]->outcomes, a.reply, &Outcome::reply);
      if (!pair_.has_one_order || reply_of(a, question_) != reply ||
          b == pair_.cells[1]->outcomes.end()) {
        continue;
      }
      const std::size_t last = std::min(a.prefixes.size(), b->prefixes.size()) - 1;
      add_extent(common[0], a.prefixes[last]);
      add_extent(common[1], b->prefixes[last]);
      common[0].calls = 1;
    }
    if (common[0].calls != 0) return common;
    for (std::size_t side = 0; side < 2; ++side) {
      Tally& first = common[side] = {.calls = 1};
      add_extent(first, all[side].first->prefixes.front());
      const bool is_constant = all[side].amount == all[side].calls * first.amount &&
                               all[side].layout == all[side].calls * first.layout;
      if (!pair_.has_one_order && !is_constant) return {};
    }
    return common;
  }

  /// How many more calls gave this reply on `side` than on the other. If one side's loop is longer,
  /// only a reply counts that the other never gives, though it ran far enough.
  std::uint64_t surplus(const Both& tally, std::size_t side) const {
    const Tally& own = tally[side];
    const Tally& other = tally[1 - side];
    if (pair_.visits[0] == pair_.visits[1]) return own.calls - std::min(own.calls, other.calls);
    const std::uint64_t reach = pair_.visits[1 - side];
    const bool is_beyond = reach != 0 && own.first != nullptr && own.first->visit > reach;
    return other.calls != 0 || is_beyond ? 0 : own.calls;
  }

  /// For each side, the reply that it gives in place of the other's.
  std::optional<std::array<Reply, 2>> other_replies() const {
    std::array<Reply, 2> replies{};
    std::array<std::uint64_t, 2> most{};
    for (const auto& [reply, tally] : by_reply_) {
      for (std::size_t side = 0; side < 2; ++side) {
        // To do nothing is no different from not being called.
        if (surplus(tally, side) <= most[side] || (reply == Reply{} && pair_.visits[1 - side] == 0))
          continue;
        most[side] = surplus(tally, side);
        replies[side] = reply;
      }
    }
    for (std::size_t side = 0; side < 2; ++side) {
      if (most[side] != 0 || most[1 - side] == 0) continue;
      replies[side] =
          std::max_element(by_reply_.begin(), by_reply_.end(), [&](const auto& x, const auto& y) {
            return x.second[side].calls < y.second[side].calls;
          })->first;
    }
    return replies[0] != replies[1] ? std::optional(replies) : std::nullopt;
  }

  Divergence with_examples(const std::array<Reply, 2>& replies) const {
    Divergence found;
    found.difference.severity = question_.severity;
    found.difference.aspect = question_.aspect;
    for (std::size_t side = 0; side < 2; ++side) {
      found.difference.replies[side] = bits(replies[side].facts);
      const Outcome* first = by_reply_.at(replies[side])[side].first;
      found.reasons[side] =
          first != nullptr ? reason_of(*first, question_.aspect) : Reasons::unknown;
    }
    for (const auto& [reply, tally] : by_reply_) {
      if (tally[1].calls == 0 || reply == Reply{}) continue;
      found.fingerprint += absl::HashOf(reply.facts, reply.count, reply.status, tally[1].timing,
                                        tally[1].amount, tally[1].layout);
    }
    return found;
  }

  Divergence with_other_replies(const std::array<Reply, 2>& replies) const {
    Divergence found = with_examples(replies);
    Difference& difference = found.difference;
    found.is_one_sided = replies[0] == Reply{} || replies[1] == Reply{};
    difference.acting_side = replies[0] > replies[1] ? 0 : 1;
    const std::size_t first = found.is_one_sided ? difference.acting_side : 1;
    const std::size_t second = 1 - first;
    std::string phrase = phrase_for(replies[first]);
    std::string other =
        found.is_one_sided ? "not" : without_shared_start(phrase_for(replies[0]), phrase);
    const Both& tally = by_reply_.at(replies[first]);
    if (tally[second].calls != 0 && found.is_one_sided) {
      phrase += fmt::format(" in {} of {}", grouped(tally[first].calls),
                            counted(pair_.visits[first], "call", "calls"));
      other =
          fmt::format("in {} of {}", grouped(tally[second].calls), grouped(pair_.visits[second]));
    }
    difference.message = terms_.contrasted(phrase, other, first);
    difference.calls =
        std::max(surplus(tally, first), surplus(by_reply_.at(replies[second]), second));
    find_first_event(replies, difference);
    return found;
  }

  // The sides have parted where one first gives a reply that the other has not given yet.
  void find_first_event(const std::array<Reply, 2>& replies, Difference& found) const {
    std::pair<bool, std::uint64_t> best{false, 0};
    for (std::size_t side = 0; side < 2; ++side) {
      const Both& tally = by_reply_.at(replies[side]);
      if (tally[side].calls == 0) continue;
      const Outcome* own = tally[side].first;
      const Outcome* other = tally[1 - side].first;
      const std::uint64_t visit = own != nullptr ? own->visit : 1;
      const bool is_sure = own != nullptr && (other == nullptr || other->visit > visit);
      const std::pair rank(is_sure, is_sure ? UINT64_MAX - visit : visit);
      if (rank <= best) continue;
      best = rank;
      found.event = own != nullptr ? own->event : pair_.first_events[side];
      found.event_side = side;
    }
  }

  /// For a reply that both sides give equally often. Empty if they agree in all else too.
  std::string phrase_in_detail(Reply reply, const Both& tally) const {
    const auto& [a, b] = tally;
    if (a.amount != b.amount && is_copy()) {
      return terms_.contrasted(
          fmt::format("has {} copied {}", byte_size_beside(b.amount, a.amount),
                      question_.aspect == Aspect::to_device ? "to the device" : "back"),
          byte_size_beside(a.amount, b.amount));
    }
    if (a.amount != b.amount)
      return terms_.than(b.amount > a.amount ? "reaches higher counts" : "reaches lower counts");
    const bool is_timed_apart = pair_.is_in_step && a.timing != b.timing;
    if (a.layout == b.layout && !is_timed_apart) return {};
    return terms_.than(phrase_for(reply) +
                       (is_timed_apart ? " in other calls" : " in other parts"));
  }

  const CellPair& pair_;
  const Question& question_;
  const Terms& terms_;
  std::map<Reply, Both> by_reply_;
};

}  // namespace

std::span<const Question> questions() { return all_questions; }

std::optional<Divergence> divergence_of(const CellPair& pair, const Question& question,
                                        const Terms& terms) {
  if (!pair.shows(0, question.facts) && !pair.shows(1, question.facts)) return std::nullopt;
  return Tallies(pair, question, terms).divergence();
}

}  // namespace tofrom::diff
