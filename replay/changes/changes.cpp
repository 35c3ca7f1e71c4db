#include "replay/changes/changes.h"

#include <fmt/ranges.h>

#include <algorithm>

#include "traces/words.h"

namespace tofrom {

Change parse_changes(std::span<const std::string> names) {
  Change changes{};
  for (const std::string& name : names) {
    const auto known = std::ranges::find_if(
        change_descriptions, [&](const auto& each) { return same_word(each.name, name); });
    if (known == change_descriptions.end()) {
      throw Error("--apply takes {}; not '{}'", fmt::join(names_of(Change{UINT8_MAX}), ", "), name);
    }
    changes |= known->change;
  }
  return changes;
}

std::vector<std::string_view> names_of(Change changes) {
  std::vector<std::string_view> names;
  for (const ChangeDescription& each : change_descriptions) {
    if (has(changes, each.change)) names.push_back(each.name);
  }
  return names;
}

unsigned Limit::matches(std::uint32_t symbol) {
  while (matches_.size() <= symbol) [[unlikely]] {
    const Symbol& next = symbols_.at(static_cast<std::uint32_t>(matches_.size()));
    unsigned& found = matches_.emplace_back();
    for (const explain::Subject& subject : subjects_) {
      if (is_subject(subject, next)) found |= subject.line != 0 ? is_line : is_variable;
    }
  }
  return matches_[symbol];
}

}  // namespace tofrom
