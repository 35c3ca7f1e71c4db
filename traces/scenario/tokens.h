// One set of tokens serves C and Fortran, so that a scenario may use either, or mix them.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "traces/file.h"

namespace tofrom::scenario {

struct Position {
  std::uint32_t line = 0;
  std::uint32_t column = 0;
};

/// Throws an Error that starts with the line and column. The reader puts the file before them.
[[noreturn]] void fail(Position at, const std::string& message);

struct Token {
  enum class Kind : std::uint8_t {
    word,
    number,
    symbol,
    string,
    /// `#pragma`.
    pragma,
    /// The `!$` of `!$omp`.
    sentinel,
    /// Any other line for the preprocessor. Its text is the word after `#`.
    preprocessor,
    /// The end of a statement: a line break or `;`.
    stop,
    end_of_file,
  };

  Kind kind{};
  std::string text;
  Position at;

  /// In any letter case.
  bool is(std::string_view wanted) const;
  /// `words` are separated by spaces.
  bool is_one_of(std::string_view words) const;
  bool is_word() const { return kind == Kind::word; }
  bool is_stop() const { return kind == Kind::stop || kind == Kind::end_of_file; }
  bool starts_directive() const { return kind == Kind::pragma || kind == Kind::sentinel; }
};

/// A file's tokens, with comments dropped and continuation lines joined, and a place among them.
class Tokens {
 public:
  /// Takes any bytes: what makes no sense is for the parser to refuse.
  explicit Tokens(File file);

  const Token& peek(std::size_t ahead = 0) const;
  const Token& previous() const { return tokens_[next_ != 0 ? next_ - 1 : 0]; }
  const Token& next();
  bool at_end() const { return peek().kind == Token::Kind::end_of_file; }

  /// `phrase` is some tokens, separated by spaces.
  bool at(std::string_view phrase, std::size_t ahead = 0) const;
  bool take(std::string_view phrase);
  void expect(std::string_view phrase);
  const Token& word(std::string_view what);
  [[noreturn]] void expected(std::string_view what) const;

  void skip_stops();
  /// Leaves a `;`, which may be an empty statement.
  void skip_line_breaks();
  void skip_to_stop();
  /// Passes over an opening bracket of any kind, and all up to its partner.
  void skip_brackets();

  std::size_t mark() const { return next_; }
  void seek(std::size_t mark) { next_ = mark; }
  std::span<const Token> since(std::size_t mark) const { return {&tokens_[mark], next_ - mark}; }
  std::string typed_since(std::size_t mark) const;

 private:
  std::vector<Token> tokens_;
  std::size_t next_ = 0;
};

}  // namespace tofrom::scenario
