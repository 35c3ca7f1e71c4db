#include "traces/recorder/contents/digest.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

#include "traces/recorder/contents/poison.h"
#include "traces/recorder/contents/pool.h"
#include "traces/recorder/contents/sides.h"

namespace tofrom::recorder::contents {
namespace {

/// `view(piece, scratch)` gives its bytes, or null.
template <class View>
uint64_t hash_in_pieces(Extent all, View view) {
  auto* scratch = static_cast<std::byte*>(take_memory(piece_bytes));
  uint64_t hash = 0;
  for (uint64_t at = all.begin; at < all.end && scratch != nullptr; at += piece_bytes) {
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

Digest digest_of_host(Extent host, uint64_t source) {
  Digest digest;
  digest.hash = hash_in_pieces(host, [&](Extent piece, std::byte* scratch) -> const std::byte* {
    if (read_host(scratch, piece.begin, piece.bytes()) != piece.bytes()) return nullptr;
    if (source == 0) return scratch;
    for_each_poisoned(scratch, source, piece.bytes(), [&](size_t at) {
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
