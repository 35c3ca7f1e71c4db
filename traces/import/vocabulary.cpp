#include "traces/import/vocabulary.h"

#include "traces/words.h"

namespace tofrom::logs {

NameId Vocabulary::name(std::string_view text) {
  if (text.empty()) return NameId::none;
  if (const auto known = names_.find(to_absl(text)); known != names_.end()) return known->second;
  const NameId id{add({std::string(text), {}}, text)};
  names_.emplace(text, id);
  const std::size_t subscripts = text.find_first_of("[(", 1);
  const NameId stem = subscripts == std::string_view::npos ? id : name(text.substr(0, subscripts));
  stems_.resize(symbols_.size());
  stems_[static_cast<std::size_t>(id)] = stem;
  return id;
}

SiteId Vocabulary::site(std::string_view spelling, absl::FunctionRef<Symbol()> decode) {
  if (const auto known = sites_.find(to_absl(spelling)); known != sites_.end())
    return known->second;
  return sites_.emplace(spelling, SiteId{add(decode(), spelling)}).first->second;
}

SiteId Vocabulary::site(std::string_view spelling) {
  return site(spelling, [text = spelling]() -> Symbol {
    std::string_view file = text;
    const std::uint32_t line = take_last_number(file);
    return {{}, std::string(file), line};
  });
}

std::uint32_t Vocabulary::add(const Symbol& symbol, std::string_view spelling) {
  bytes_ += spelling.size();
  if (names_.size() + sites_.size() >= std::size_t{1} << 20 || bytes_ > std::size_t{64} << 20)
    throw Error("a log may have at most 1,048,576 different names and places, of 64 MiB in all");
  return symbols_.intern(symbol);
}

std::uint32_t take_last_number(std::string_view& text) {
  const std::size_t colon = text.rfind(':');
  if (colon == std::string_view::npos) return 0;
  const auto value = to_number<std::uint32_t>(text.substr(colon + 1));
  if (value) text = text.substr(0, colon);
  return value.value_or(0);
}

}  // namespace tofrom::logs
