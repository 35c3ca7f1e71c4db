#include "traces/recorder/contents/digest.h"

#define XXH_INLINE_ALL
#include <sys/auxv.h>
#include <xxhash.h>

#include <cstring>

#include "traces/recorder/contents/pool.h"
#include "traces/recorder/contents/sides.h"
#include "traces/recorder/contents/siphash.h"

namespace tofrom::recorder::contents {
namespace {

// XXH3 of a scalar can be undone, whatever its seed. The key is the one that the kernel gives each
// program, and which forked children share.
uint64_t concealed(uint64_t hash) {
  std::array<uint64_t, 2> key{};
  // NOLINTNEXTLINE(performance-no-int-to-ptr)
  std::memcpy(key.data(), reinterpret_cast<const void*>(getauxval(AT_RANDOM)), sizeof key);
  return siphash(key, hash);
}

/// `view(piece, scratch)` gives its bytes, or null.
template <class View>
uint64_t hash_in_pieces(Extent all, View view) {
  auto* scratch = static_cast<std::byte*>(take_memory(piece_bytes));
  if (scratch == nullptr) return 0;
  uint64_t hash = 1;
  for (uint64_t at = all.begin; at < all.end; at += piece_bytes) {
    const Extent piece = all.shared_with(Extent::of(at, piece_bytes));
    const std::byte* bytes = view(piece, scratch);
    hash = bytes != nullptr ? XXH3_64bits_withSeed(bytes, piece.bytes(), hash) : 0;
    if (bytes == nullptr) break;
  }
  give_back(scratch, piece_bytes);
  return hash != 0 ? concealed(hash) : 0;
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
