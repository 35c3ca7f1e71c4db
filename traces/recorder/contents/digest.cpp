#include "traces/recorder/contents/digest.h"

#define XXH_INLINE_ALL
#include <sys/random.h>
#include <xxhash.h>

#include "traces/recorder/contents/pool.h"
#include "traces/recorder/contents/sides.h"

namespace tofrom::recorder::contents {
namespace {

// With a known seed, the hash of a scalar would give its value away.
uint64_t secret_seed() {
  static constinit uint64_t seed = 0;
  static constinit pthread_once_t once = PTHREAD_ONCE_INIT;
  pthread_once(&once, [] {
    if (getrandom(&seed, sizeof seed, GRND_NONBLOCK) < 0) seed = system_clock_ns(CLOCK_MONOTONIC);
  });
  return seed;
}

/// `view(piece, scratch)` gives its bytes, or null.
template <class View>
uint64_t hash_in_pieces(Extent all, View view) {
  auto* scratch = static_cast<std::byte*>(take_memory(piece_bytes));
  if (scratch == nullptr) return 0;
  uint64_t hash = secret_seed();
  for (uint64_t at = all.begin; at < all.end; at += piece_bytes) {
    const Extent piece = all.shared_with(Extent::of(at, piece_bytes));
    const std::byte* bytes = view(piece, scratch);
    hash = bytes != nullptr ? XXH3_64bits_withSeed(bytes, piece.bytes(), hash) : 0;
    if (bytes == nullptr) break;
  }
  give_back(scratch, piece_bytes);
  return hash;
}

}  // namespace

uint64_t hash_of(const std::byte* bytes, size_t count) { return XXH3_64bits(bytes, count); }

Digest digest_of_host(Extent host, uint64_t source, Filled whole) {
  Digest digest;
  digest.hash = hash_in_pieces(host, [&](Extent piece, std::byte* scratch) -> const std::byte* {
    if (read_host(scratch, piece.begin, piece.bytes()) != piece.bytes()) return nullptr;
    if (source == 0) return scratch;
    for_each_poisoned(scratch, source + (piece.begin - host.begin), piece.bytes(), whole,
                      [&](size_t at) {
                        digest.poison.add(word_bytes, Extent::of(piece.begin + at, word_bytes));
                      });
    return scratch;
  });
  return digest;
}

uint64_t hash_of_device(int device, Extent there, bool is_declared) {
  return hash_in_pieces(there, [&](Extent piece, std::byte* scratch) {
    return view_device(device, piece, is_declared, scratch);
  });
}

}  // namespace tofrom::recorder::contents
