#include "replay/ranks/archive.h"

#include <mutex>
#include <set>
#include <vector>

namespace tofrom::ranks {

std::uint64_t Archive::number(std::uint64_t value) {
  if (in_) return in_->number();
  container::put_number(out_, value);
  return value;
}

void Archive::one(std::string& text) {
  if (in_) {
    text = in_->string();
  } else {
    container::put_string(out_, text);
  }
}

void Archive::one(std::string_view& text) {
  static std::set<std::string> lasting;
  static std::mutex mutex;
  std::string own(text);
  one(own);
  const std::scoped_lock hold(mutex);
  text = *lasting.insert(std::move(own)).first;
}

void Archive::one(const char*& text) {
  std::string_view view = text;
  one(view);
  // NOLINTNEXTLINE(bugprone-suspicious-stringview-data-usage): it is a whole string's.
  text = view.data();
}

void Archive::one(Notes& notes) {
  std::vector<std::string> all(notes.begin(), notes.end());
  one(all);
  for (std::string& note : all) notes.add(std::move(note));
}

void Archive::one(SharedSymbol& shared) {
  Symbol symbol = shared;
  one(symbol);
  if (is_reading()) shared = SharedSymbol(std::move(symbol));
}

void Archive::one(Symbols& symbols) {
  std::vector<Symbol> all;
  all.reserve(symbols.size());
  for (std::uint32_t i = 0; i < symbols.size(); ++i) all.push_back(symbols.at(i));
  one(all);
  for (const Symbol& symbol : all) symbols.intern(symbol);
}

}  // namespace tofrom::ranks
