#pragma once

#include <array>
#include <bit>
#include <cstdint>

namespace tofrom::recorder::contents {

/// SipHash-2-4 of one little-endian word (Aumasson and Bernstein, 2012). The recorder can link no
/// library that has it.
constexpr std::uint64_t siphash(std::array<std::uint64_t, 2> key, std::uint64_t word) {
  std::array<std::uint64_t, 4> v{key[0] ^ 0x736f'6d65'7073'6575, key[1] ^ 0x646f'7261'6e64'6f6d,
                                 key[0] ^ 0x6c79'6765'6e65'7261, key[1] ^ 0x7465'6462'7974'6573};
  const auto mix = [&](std::size_t sum, std::size_t other, int turn) {
    v[sum] += v[other];
    v[other] = std::rotl(v[other], turn) ^ v[sum];
  };
  const auto rounds = [&](int count) {
    for (; count != 0; --count) {
      mix(0, 1, 13);
      v[0] = std::rotl(v[0], 32);
      mix(2, 3, 16);
      mix(0, 3, 21);
      mix(2, 1, 17);
      v[2] = std::rotl(v[2], 32);
    }
  };
  for (const std::uint64_t block : {word, std::uint64_t{sizeof word} << 56}) {
    v[3] ^= block;
    rounds(2);
    v[0] ^= block;
  }
  v[2] ^= 0xff;
  rounds(4);
  return v[0] ^ v[1] ^ v[2] ^ v[3];
}

// The paper's key, 00 to 0f, and the reference's result for the bytes 00 to 07.
static_assert(siphash({0x0706'0504'0302'0100, 0x0f0e'0d0c'0b0a'0908}, 0x0706'0504'0302'0100) ==
              0x93f5'f579'9a93'2462);

}  // namespace tofrom::recorder::contents
