// What the code at a watchpoint's hit says of the access. `code` is the address after the
// instruction.
#pragma once

#include <algorithm>
#include <cstring>
#include <string_view>

#include "traces/recorder/contents/sides.h"

namespace tofrom::recorder::contents {

/// These read whole vectors, past the end of a string and into whatever lies there. Each name leads
/// to the version for this processor, and code belongs to the nearest that starts before it.
inline bool scans_a_string(uint64_t code) {
  using Search = const char*(const char*, int);
  const auto distance = [&](auto*... functions) {
    return std::min({code - reinterpret_cast<uint64_t>(functions)...});
  };
  constexpr uint64_t longest_function = 4096;
  return distance(&strlen, &strnlen, &strcmp, &strncmp, &strcpy, &stpcpy, &strncpy,
                  static_cast<Search*>(&strchr), static_cast<Search*>(&strchrnul),
                  static_cast<Search*>(&strrchr),
                  static_cast<const void* (*)(const void*, int, size_t)>(&memchr)) <
         std::min(distance(&memmove, &memcpy, &memcmp, &memset), longest_function);
}

/// A vectorised loop over one member loads whole structures, and then shuffles that member out.
/// This looks for the opcode of a shuffle after the escape byte, or after a VEX or EVEX prefix.
inline bool picks_lanes([[maybe_unused]] uint64_t code) {
#if defined(__x86_64__)
  char bytes[64];
  if (!read_host(bytes, code - 8)) return false;
  constexpr std::string_view prefixes = "\x0f\xc5\xc4\x62";
  constexpr std::string_view shuffles = "\xc6\x14\x15\x6c\x6d\x70";
  constexpr std::string_view wide_permutations = "\x16\x36\x76\x77\x7e\x7f";
  constexpr int second_map = 2;
  for (size_t at = 0; at + prefixes.size() < sizeof bytes; ++at) {
    const auto* prefix = std::ranges::find(prefixes, bytes[at]);
    if (prefix == prefixes.end()) continue;
    const char opcode = bytes[at + 1 + static_cast<size_t>(prefix - prefixes.begin())];
    if (std::ranges::count(shuffles, opcode) != 0 ||
        (*prefix == prefixes.back() && (bytes[at + 1] & 3) == second_map &&
         std::ranges::count(wide_permutations, opcode) != 0))
      return true;
  }
#endif
  return false;
}

/// x86 cannot be decoded backwards, so this tries every place at which the operands could start,
/// and is false only if no store's opcode stands before any (Intel SDM, volume 2, chapter 2).
inline bool may_only_store([[maybe_unused]] uint64_t code) {
#if defined(__x86_64__)
  constexpr size_t end = 12;
  unsigned char bytes[end + 3];
  if (!read_host(bytes, code - end)) return true;
  const auto is_one_of = [&](size_t at, std::string_view opcodes) {
    return std::ranges::count(opcodes, static_cast<char>(bytes[at])) != 0;
  };
  // `movs` and `stos`, which a `rep` may have left unfinished.
  constexpr std::string_view strings = "\xa4\xa5\xaa\xab";
  if (is_one_of(end - 1, strings) ||
      (is_one_of(end, "\xf3\x66") && (is_one_of(end + 1, strings) || is_one_of(end + 2, strings))))
    return true;
  for (size_t at = 1; at < end; ++at) {
    const unsigned mode = bytes[at] >> 6;
    const bool has_index = (bytes[at] & 7) == 4;
    const bool has_no_base = mode == 0 && (bytes[at + (has_index ? 1 : 0)] & 7) == 5;
    const size_t displacement = mode == 2 || has_no_base ? 4 : mode;
    const size_t after = at + (has_index ? 2 : 1) + displacement;
    if (mode == 3 || after > end) continue;
    // Moves, x87, masked and scattered stores.
    constexpr std::string_view plain =
        "\x88\x89\x11\x13\x17\x29\x2b\x7e\x7f\xd6\xe7\xc3\xd9\xdb\xdd\xdf\x2e\x2f\x8e\xa0\xa1\xa2"
        "\xa3";
    // By the bytes of the immediate, which constants and extractions have.
    constexpr std::string_view stores[] = {plain, "\xc6\x14\x15\x16\x17\x19\x1b\x1d\x39\x3b",
                                           "\xc7", "", "\xc7"};
    const bool sets_by_flags = after == end && bytes[at - 1] >> 4 == 9;
    if (sets_by_flags ||
        (end - after < std::size(stores) && is_one_of(at - 1, stores[end - after])))
      return true;
  }
  return false;
#else
  return true;
#endif
}

}  // namespace tofrom::recorder::contents
