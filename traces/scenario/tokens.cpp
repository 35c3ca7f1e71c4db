#include "traces/scenario/tokens.h"

#include <absl/strings/escaping.h>

#include <algorithm>

#include "traces/error.h"
#include "traces/words.h"

namespace tofrom::scenario {
namespace {

std::string_view cut_word(std::string_view& words) {
  const std::string_view word = words.substr(0, words.find(' '));
  words.remove_prefix(std::min(word.size() + 1, words.size()));
  return word;
}

}  // namespace

void fail(Position at, const std::string& message) {
  throw Error("{}:{}: {}", at.line, at.column, message);
}

bool Token::is(std::string_view wanted) const { return same_word(text, wanted); }

bool Token::is_one_of(std::string_view words) const {
  while (!words.empty()) {
    if (is(cut_word(words))) return true;
  }
  return false;
}

const Token& Tokens::peek(std::size_t ahead) const {
  return tokens_[std::min(next_ + ahead, tokens_.size() - 1)];
}

const Token& Tokens::next() { return at_end() ? peek() : tokens_[next_++]; }

bool Tokens::at(std::string_view phrase, std::size_t ahead) const {
  while (!phrase.empty()) {
    if (!peek(ahead++).is(cut_word(phrase))) return false;
  }
  return true;
}

bool Tokens::take(std::string_view phrase) {
  if (!at(phrase)) return false;
  next_ += 1 + static_cast<std::size_t>(std::count(phrase.begin(), phrase.end(), ' '));
  return true;
}

void Tokens::expect(std::string_view phrase) {
  if (!take(phrase)) expected(fmt::format("'{}'", phrase));
}

const Token& Tokens::word(std::string_view what) {
  if (!peek().is_word()) expected(what);
  return next();
}

void Tokens::expected(std::string_view what) const {
  constexpr std::size_t shown_bytes = 40;
  std::string found = "'" + absl::CHexEscape(peek().text.substr(0, shown_bytes)) + "'";
  if (peek().text.empty()) found = at_end() ? "the end of the file" : "the end of the line";
  fail(peek().at, fmt::format("expected {}; found {}", what, found));
}

void Tokens::skip_stops() {
  while (peek().kind == Token::Kind::stop) ++next_;
}

void Tokens::skip_line_breaks() {
  while (peek().kind == Token::Kind::stop && !at(";")) ++next_;
}

void Tokens::skip_to_stop() {
  while (!peek().is_stop() && !at("}")) peek().is_one_of("( [ {") ? skip_brackets() : void(++next_);
}

void Tokens::skip_brackets() {
  const Token& opening = next();
  for (std::size_t depth = 1; depth != 0; ++next_) {
    if (at_end()) fail(opening.at, fmt::format("expected this '{}' to be closed", opening.text));
    if (peek().is_one_of("( [ {")) ++depth;
    if (peek().is_one_of(") ] }")) --depth;
  }
}

std::string Tokens::typed_since(std::size_t mark) const {
  std::string typed;
  Position end;
  for (const Token& token : since(mark)) {
    if (token.at.line == end.line && token.at.column > end.column) typed += ' ';
    typed += token.text;
    end = {token.at.line, token.at.column + static_cast<std::uint32_t>(token.text.size())};
  }
  return typed;
}

}  // namespace tofrom::scenario
