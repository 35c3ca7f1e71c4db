// What fresh device memory is filled with. As a float, and twice over as a double, it is a quiet
// NaN whose payload survives arithmetic and tells which block it came from.
#pragma once

#include <cstring>

#include "traces/recorder/contents/extent.h"

namespace tofrom::recorder::contents {

inline constexpr uint32_t first_poison = 0x7ff9'07a5;
inline constexpr uint32_t poison_step = 0x1000;
inline constexpr uint32_t poison_count = 64;
inline constexpr size_t word_bytes = sizeof(uint32_t);

/// Needs the watcher's lock.
inline uint32_t next_poison() {
  static constinit uint32_t given = 0;
  return first_poison + given++ % poison_count * poison_step;
}

constexpr bool is_poison(uint32_t word) {
  return ((word - first_poison) & ~((poison_count - 1) * poison_step)) == 0;
}

template <class Word = uint32_t>
Word word_at(const std::byte* at) {
  Word word;
  std::memcpy(&word, at, sizeof word);
  return word;
}

/// `to` must be aligned as the words are to be.
inline void fill_with(uint32_t poison, std::byte* to, size_t bytes) {
  const size_t whole = bytes / word_bytes * word_bytes;
  for (size_t at = 0; at < whole; at += word_bytes) std::memcpy(to + at, &poison, word_bytes);
  std::memcpy(to + whole, &poison, bytes - whole);
}

/// An entry's device memory, and what it was filled with.
struct Filled {
  Extent there;
  uint32_t poison = 0;
};

/// Calls `visit(offset)` for each word of poison in a copy of the device's memory from `address`
/// on. One that stands alone is padding, or chance; but not in a stride of two or three words,
/// which no padding has, nor at either end of an array, where a loop stopped one short.
template <class Visit>
void for_each_poisoned(const std::byte* copy, uint64_t address, size_t bytes, Filled whole,
                       Visit visit) {
  const size_t first = -address % word_bytes;
  const size_t words = bytes > first ? (bytes - first) / word_bytes : 0;
  const auto word = [&](size_t index) { return word_at(copy + first + index * word_bytes); };
  const auto is_at = [&](size_t index) { return index < words && is_poison(word(index)); };
  uint32_t found = 0;
  for (size_t i = 0; i < words; ++i) found += is_poison(word(i)) ? 1U : 0U;
  const auto is_in_stride = [&](size_t i, size_t step) {
    return is_at(i - step) ? is_at(i - 2 * step) || is_at(i + step)
                           : is_at(i + step) && is_at(i + 2 * step);
  };
  const auto is_an_end = [&](size_t i) {
    constexpr size_t longer_than_a_structure = 64;
    const uint64_t there = address + first + i * word_bytes;
    return word(i) == whole.poison &&
           (there == whole.there.begin || (there + word_bytes == whole.there.end && found <= 2 &&
                                           words >= longer_than_a_structure));
  };
  for (size_t i = 0; i < words && found != 0; ++i) {
    if (is_at(i) && (words == 1 || is_at(i - 1) || is_at(i + 1) || is_in_stride(i, 2) ||
                     is_in_stride(i, 3) || is_an_end(i)))
      visit(first + i * word_bytes);
  }
}

/// The poison of an entry that a kernel could read, in the forms that it may take in results.
class Taint {
 public:
  Taint() = default;
  Taint(uint32_t poison, uint64_t entry)
      : entry_(entry),
        poison_(poison),
        narrowed_(0x7f80'0000 | (poison & 0xf'ffff) << 3 | poison >> 29),
        widened_(0x7ff0'0000 | (poison & 0x7f'ffff) >> 3),
        inverse_(poison) {
    // Newton's method, modulo 2^32.
    for (int i = 0; i < 4; ++i) inverse_ *= 2 - poison * inverse_;
  }

  uint64_t entry() const { return entry_; }
  uint32_t poison() const { return poison_; }

  /// As it is, with either sign, or converted between float and double.
  bool is_carried_by(uint32_t word) const {
    word &= 0x7fff'ffff;
    return word == poison_ || word == narrowed_ || word == widened_;
  }

  /// After integer arithmetic with small numbers.
  bool may_have_given(uint32_t word) const {
    constexpr uint32_t small = 1U << 15;
    const auto is_small = [](uint32_t value) { return value + small < 2 * small; };
    return word != 0 &&
           (is_small(word - poison_) || is_small(word + poison_) || is_small(word * inverse_));
  }

 private:
  uint64_t entry_ = 0;
  uint32_t poison_ = 0;
  uint32_t narrowed_ = 0;
  uint32_t widened_ = 0;
  uint32_t inverse_ = 0;
};

}  // namespace tofrom::recorder::contents
