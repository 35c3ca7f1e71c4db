// Hashes of what is transferred.
#pragma once

#include "traces/recorder/contents/poison.h"

namespace tofrom::recorder::contents {

uint64_t hash_of(const std::byte* bytes, size_t count);

struct Digest {
  /// 0 if the memory is not all readable.
  uint64_t hash = 0;
  Spot poison;
};
/// Looks for poison only if told where on a device the bytes came from.
Digest digest_of_host(Extent host, uint64_t source = 0, Filled whole = {});
uint64_t hash_of_device(int device, Extent there, bool is_declared);

}  // namespace tofrom::recorder::contents
