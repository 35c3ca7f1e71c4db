#pragma once

#include <cstdint>
#include <initializer_list>
#include <iterator>
#include <random>

namespace tofrom::fuzz {

/// The same numbers for a seed with any standard library, which its distributions do not promise.
class Random {
 public:
  explicit Random(std::uint64_t seed) : bits_(seed) {}

  std::uint64_t below(std::uint64_t limit) { return limit != 0 ? bits_() % limit : 0; }
  bool one_in(std::uint64_t n) { return below(n) == 0; }
  bool percent(std::uint64_t chance) { return below(100) < chance; }

  template <class Value>
  Value pick(std::initializer_list<Value> values) {
    return values.begin()[below(values.size())];
  }
  /// `values` must not be empty.
  template <class Values>
  const auto& any_of(const Values& values) {
    return values[below(std::size(values))];
  }
  template <class Flag>
  Flag sometimes(Flag flag, std::uint64_t n) {
    return one_in(n) ? flag : Flag{};
  }

 private:
  std::mt19937_64 bits_;
};

}  // namespace tofrom::fuzz
