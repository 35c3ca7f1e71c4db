#pragma once

#include <cstdint>

#include "engine/effect.h"

namespace tofrom {

struct Transfers {
  std::uint64_t count = 0;
  std::uint64_t bytes = 0;

  void add(Transfers other) {
    count += other.count;
    bytes += other.bytes;
  }
  bool operator==(const Transfers&) const = default;
};

/// What a runtime asks of its devices.
struct Totals {
  /// For ranking: a small operation costs about as much time as this many bytes.
  static constexpr std::uint64_t bytes_per_operation = 64 << 10;

  Transfers allocated;
  std::uint64_t frees = 0;
  Transfers to_device;
  Transfers from_device;

  /// A request that fails is still a request, as it is to OMPT.
  static Transfers amount_of(const Effect& effect) {
    return {1, effect.reason == Reason::allocation_failed ? 0 : effect.host.bytes};
  }

  void add(const Effect& effect) {
    const Transfers one = amount_of(effect);
    if (effect.kind == EffectKind::allocate) allocated.add(one);
    if (effect.kind == EffectKind::free) ++frees;
    if (effect.kind == EffectKind::to_device) to_device.add(one);
    if (effect.kind == EffectKind::from_device) from_device.add(one);
  }

  void add(const Totals& other) {
    allocated.add(other.allocated);
    frees += other.frees;
    to_device.add(other.to_device);
    from_device.add(other.from_device);
  }

  std::uint64_t moved_bytes() const { return to_device.bytes + from_device.bytes; }
  bool operator==(const Totals&) const = default;
};

}  // namespace tofrom
