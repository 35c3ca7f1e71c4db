#pragma once

#include <algorithm>
#include <charconv>
#include <cstdint>
#include <string_view>

#include "engine/address.h"
#include "engine/event.h"

namespace tofrom::logs {

/// Reads a line from left to right. What it must find and does not makes it fail, so that a parser
/// can take a whole line's fields and then ask once.
class Scanner {
 public:
  explicit Scanner(std::string_view text) : rest_(text) {}

  bool has_failed() const { return has_failed_; }
  std::string_view rest() const { return rest_; }

  /// Takes `text` if that comes next.
  bool skip(std::string_view text) {
    if (!rest_.starts_with(text)) return false;
    rest_.remove_prefix(text.size());
    return true;
  }
  Scanner& skip_spaces() {
    while (rest_.starts_with(' ') || rest_.starts_with('\t')) rest_.remove_prefix(1);
    return *this;
  }
  /// Goes to the end of the next `text`, if there is one.
  bool seek(std::string_view text) {
    const std::size_t at = rest_.find(text);
    if (at == std::string_view::npos) return false;
    rest_.remove_prefix(at + text.size());
    return true;
  }
  Scanner& after(std::string_view text) {
    has_failed_ |= !seek(text);
    return *this;
  }
  /// What comes before the next `text`, which is taken too.
  std::string_view until(std::string_view text) {
    const std::string_view before = rest_.substr(0, rest_.find(text));
    rest_.remove_prefix(before.size());
    has_failed_ |= !skip(text);
    return before;
  }

  template <class Integer = std::uint64_t>
  Integer number() {
    return take<Integer>(10);
  }
  /// With or without `0x`.
  Address address() {
    skip("0x");
    return Address{take<std::uint64_t>(16)};
  }
  std::int32_t device() {
    const auto value = number<std::int32_t>();
    has_failed_ |= value < 0 || value >= device_limit;
    return std::clamp(value, 0, device_limit - 1);
  }

 private:
  template <class Integer>
  Integer take(int base) {
    Integer value = 0;
    const auto [end, error] =
        std::from_chars(rest_.data(), rest_.data() + rest_.size(), value, base);
    has_failed_ |= error != std::errc{};
    rest_.remove_prefix(static_cast<std::size_t>(end - rest_.data()));
    return value;
  }

  std::string_view rest_;
  bool has_failed_ = false;
};

}  // namespace tofrom::logs
