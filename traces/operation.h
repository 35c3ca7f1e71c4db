#pragma once

#include <cstdint>
#include <optional>

#include "engine/address.h"
#include "engine/effect.h"

namespace tofrom {

/// Traces store these numbers: add new kinds at the end.
enum class OperationKind : std::uint8_t {
  allocate,
  free,
  to_device,
  from_device,
  associate,
  disassociate,
  launch,
  /// The runtime changed an entry's counts.
  count,
  /// A routine's result. `bytes` is 1 for yes or success, `device_address` any address it gave.
  answer,
  /// A copy from one place on a device to another, which is `device_address`.
  within_device,
};
inline constexpr OperationKind last_operation_kind = OperationKind::within_device;

/// The kind of effect that the model has for a kind of operation. For a count there are more.
constexpr EffectKind effect_reported_by(OperationKind kind) {
  constexpr EffectKind effects[] = {EffectKind::allocate,  EffectKind::free,
                                    EffectKind::to_device, EffectKind::from_device,
                                    EffectKind::associate, EffectKind::disassociate,
                                    EffectKind::launch,    EffectKind::retain,
                                    EffectKind::answer,    EffectKind::within_device};
  return effects[static_cast<std::size_t>(kind)];
}

/// The inverse of `effect_reported_by`.
constexpr std::optional<OperationKind> operation_reporting(EffectKind kind) {
  for (std::uint8_t i = 0; OperationKind{i} <= last_operation_kind; ++i) {
    if (effect_reported_by(OperationKind{i}) == kind) return OperationKind{i};
  }
  return std::nullopt;
}

/// One thing that the real runtime did: the recorded truth. The engine never sees these.
struct Operation {
  OperationKind kind{};
  std::int32_t device = 0;
  Range host{};
  Address device_address{};
  Counts counts{};
  std::uint64_t begin_us = 0;
  std::uint64_t end_us = 0;

  bool is_timed() const { return kind != OperationKind::count && kind != OperationKind::answer; }
  bool operator==(const Operation&) const = default;
};

/// How much of what the runtime did was recorded.
enum class Truth : std::uint8_t { none, operations, counts };

}  // namespace tofrom
