#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

#include "engine/effect.h"

namespace tofrom {

/// How much memory one process holds on each of its devices.
class SimulatedMemory {
 public:
  void apply(const Effect& effect) {
    if (effect.kind == EffectKind::allocate && effect.reason != Reason::allocation_failed) {
      std::uint64_t& bytes = held(effect.device);
      bytes += effect.host.bytes;
      peak_bytes_ = std::max(peak_bytes_, bytes);
    } else if (effect.kind == EffectKind::free) {
      held(effect.device) -= effect.host.bytes;
    } else if (effect.kind == EffectKind::reset) {
      held_bytes_.clear();
    }
  }

  /// The most that any one device held.
  std::uint64_t peak_bytes() const { return peak_bytes_; }

 private:
  std::uint64_t& held(std::int32_t device) {
    const auto index = static_cast<std::size_t>(device);
    if (index >= held_bytes_.size()) held_bytes_.resize(index + 1);
    return held_bytes_[index];
  }

  std::vector<std::uint64_t> held_bytes_;
  std::uint64_t peak_bytes_ = 0;
};

}  // namespace tofrom
