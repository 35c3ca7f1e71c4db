#include "replay/library/pattern.h"

#include <fmt/format.h>

#include <algorithm>
#include <vector>

#include "replay/library/trace.h"
#include "replay/wording.h"

namespace tofrom {
namespace {

using Patterns = std::span<const Pattern>;
/// For each effect, the index of its pattern.
using Pairing = std::vector<std::size_t>;
constexpr std::size_t unpaired = SIZE_MAX;

Pairing earliest_in_order(std::span<const Effect> effects, Patterns patterns) {
  Pairing pairing(effects.size(), unpaired);
  for (std::size_t e = 0, p = 0; e < effects.size() && p < patterns.size(); ++e) {
    if (patterns[p].matches(effects[e])) pairing[e] = p++;
  }
  return pairing;
}

/// The longest common subsequence, which shows one missing effect as just that.
Pairing most_in_order(std::span<const Effect> effects, Patterns patterns) {
  const std::size_t width = patterns.size() + 1;
  std::vector<std::uint32_t> best((effects.size() + 1) * width);
  const auto at = [&](std::size_t e, std::size_t p) -> auto& { return best[e * width + p]; };
  for (std::size_t e = effects.size(); e-- > 0;) {
    for (std::size_t p = patterns.size(); p-- > 0;) {
      at(e, p) = patterns[p].matches(effects[e]) ? at(e + 1, p + 1) + 1
                                                 : std::max(at(e + 1, p), at(e, p + 1));
    }
  }
  Pairing pairing(effects.size(), unpaired);
  for (std::size_t e = 0, p = 0; e < effects.size() && p < patterns.size();) {
    if (patterns[p].matches(effects[e])) {
      pairing[e++] = p++;
    } else {
      ++(at(e + 1, p) >= at(e, p + 1) ? e : p);
    }
  }
  return pairing;
}

std::size_t count_paired(const Pairing& pairing) {
  return pairing.size() - static_cast<std::size_t>(std::ranges::count(pairing, unpaired));
}

Pairing pair_in_order(std::span<const Effect> effects, Patterns patterns) {
  constexpr std::size_t largest_table = 1 << 24;
  Pairing pairing = earliest_in_order(effects, patterns);
  if (count_paired(pairing) == patterns.size() || effects.size() * patterns.size() > largest_table)
    return pairing;
  return most_in_order(effects, patterns);
}

/// A wildcard may hold the only effect that a later pattern can have, and must then move on.
Pairing pair_in_any_order(std::span<const Effect> effects, Patterns patterns) {
  Pairing pairing(effects.size(), unpaired);
  std::vector<bool> is_tried;
  const auto place = [&](std::size_t p, const auto& again) -> bool {
    for (const bool displaces : {false, true}) {
      for (std::size_t e = 0; e < effects.size(); ++e) {
        if ((pairing[e] != unpaired) != displaces || is_tried[e]) continue;
        if (!patterns[p].matches(effects[e])) continue;
        is_tried[e] = true;
        if (displaces && !again(pairing[e], again)) continue;
        pairing[e] = p;
        return true;
      }
    }
    return false;
  };
  for (std::size_t p = 0; p < patterns.size(); ++p) {
    is_tried.assign(effects.size(), false);
    place(p, place);
  }
  return pairing;
}

/// Lines that are as they should be are shown only near one that is not.
class DifferenceListing {
 public:
  void add(char mark, const std::string& text) { lines_.push_back(std::string{mark, ' '} + text); }

  std::string text() const {
    constexpr std::size_t context = 8;
    std::string all;
    for (std::size_t i = 0; i < lines_.size(); ++i) {
      const std::size_t first = i - std::min(i, context);
      const auto near = std::span(lines_).first(std::min(i + context + 1, lines_.size()));
      if (std::ranges::any_of(near.subspan(first), [](auto& line) { return line[0] != ' '; })) {
        all += lines_[i] + '\n';
      } else if (!all.ends_with("  ...\n")) {
        all += "  ...\n";
      }
    }
    return all;
  }

 private:
  std::vector<std::string> lines_;
};

std::string line_of(const Effect& effect) {
  return describe(effect) + (effect.device > 0 ? fmt::format(" (device {})", effect.device) : "");
}

std::optional<std::string> forbidden_in(std::span<const Effect> effects, Patterns patterns) {
  const auto is_forbidden = [&](const Effect& effect) {
    return std::ranges::any_of(patterns, [&](const Pattern& each) { return each.matches(effect); });
  };
  if (std::ranges::none_of(effects, is_forbidden)) return std::nullopt;
  DifferenceListing listing;
  for (const Effect& effect : effects)
    listing.add(is_forbidden(effect) ? '+' : ' ', line_of(effect));
  return listing.text();
}

std::vector<Effect> counted_by(std::span<const Effect> effects, Patterns patterns) {
  std::vector<Effect> kept;
  for (const Effect& effect : effects) {
    const auto names_it = [&](const Pattern& pattern) { return pattern.kind == effect.kind; };
    if (is_device_work(effect.kind) || std::ranges::any_of(patterns, names_it))
      kept.push_back(effect);
  }
  return kept;
}

}  // namespace

bool Pattern::matches(const Effect& effect) const {
  const auto allows = [](const auto& wanted, const auto& value) {
    return !wanted || *wanted == value;
  };
  return allows(kind, effect.kind) && allows(host, effect.host) && allows(reason, effect.reason) &&
         allows(bytes, effect.host.bytes) && allows(device, effect.device) &&
         allows(name, effect.name) && allows(counts, effect.counts);
}

std::string describe(const Pattern& pattern) {
  std::string text(pattern.kind ? name_of(*pattern.kind) : "anything");
  if (pattern.host)
    text +=
        fmt::format(" {} B at {:#x}", grouped(pattern.host->bytes), number(pattern.host->begin));
  if (pattern.bytes) text += fmt::format(" of {} B", grouped(*pattern.bytes));
  if (pattern.name) text += fmt::format(" for name {}", static_cast<std::uint32_t>(*pattern.name));
  if (pattern.counts) text += ", count now " + counts_of(*pattern.counts);
  if (pattern.reason) text += fmt::format(": {}", explanation(*pattern.reason));
  if (pattern.device) text += fmt::format(" (device {})", *pattern.device);
  return text;
}

std::optional<std::string> difference(std::span<const Effect> effects, Demand demand,
                                      std::span<const Pattern> patterns) {
  if (demand == Demand::never) return forbidden_in(effects, patterns);
  const bool is_exact =
      demand == Demand::exactly_in_order || demand == Demand::exactly_in_any_order;
  const bool is_ordered =
      demand == Demand::exactly_in_order || demand == Demand::among_others_in_order;
  const std::vector<Effect> kept = is_exact ? counted_by(effects, patterns) : std::vector<Effect>();
  if (is_exact) effects = kept;
  const Pairing pairing =
      is_ordered ? pair_in_order(effects, patterns) : pair_in_any_order(effects, patterns);
  if (count_paired(pairing) == patterns.size() && (!is_exact || effects.size() == patterns.size()))
    return std::nullopt;

  std::vector<bool> is_met(patterns.size());
  for (const std::size_t p : pairing) {
    if (p != unpaired) is_met[p] = true;
  }
  DifferenceListing listing;
  std::size_t next = 0;
  const auto list_unmet_before = [&](std::size_t end) {
    for (; next < end; ++next) {
      if (!is_met[next]) listing.add('-', describe(patterns[next]));
    }
  };
  for (std::size_t e = 0; e < effects.size(); ++e) {
    if (is_ordered && pairing[e] != unpaired) list_unmet_before(pairing[e]);
    listing.add(is_exact && pairing[e] == unpaired ? '+' : ' ', line_of(effects[e]));
  }
  list_unmet_before(patterns.size());
  return listing.text();
}

}  // namespace tofrom
