#pragma once

#include <algorithm>
#include <cstdint>

#include "traces/recorder/guest.h"

namespace tofrom::recorder {

/// CLOCK_MONOTONIC at less than half its cost, which would be most of the recorder's. It reads the
/// processor's counter, and goes back to the system's clock every 100 µs, or at once if the counter
/// jumps. With no counter it always does.
class Clock {
 public:
  std::uint64_t now_ns() {
    const std::uint64_t elapsed = ticks() - anchor_.ticks;
    const std::uint64_t ns =
        elapsed < window_ticks_ ? anchor_.ns + (elapsed * scale_ >> scale_bits) : synchronise();
    return latest_ns_ = std::max(latest_ns_, ns);
  }

 private:
  struct Reading {
    std::uint64_t ticks = 0;
    std::uint64_t ns = 0;
  };

  static constexpr int scale_bits = 24;
  static constexpr std::uint64_t window_ns = 100'000;
  static constexpr std::uint64_t shortest_baseline_ns = 1'000'000;
  static constexpr std::uint64_t longest_baseline_ns = 1'000'000'000;

  static std::uint64_t ticks() {
#if defined(__x86_64__)
    return __builtin_ia32_rdtsc();
#elif defined(__aarch64__)
    std::uint64_t count = 0;
    asm volatile("mrs %0, cntvct_el0" : "=r"(count));
    return count;
#else
    return 0;
#endif
  }

  // The counter's rate comes from two readings at least a millisecond apart. A reading is dropped
  // if the thread was interrupted in the middle of it.
  std::uint64_t synchronise() {
    constexpr std::uint64_t uninterrupted_ns = 500;
    const std::uint64_t before_ns = system_clock_ns(CLOCK_MONOTONIC);
    const Reading now{ticks(), system_clock_ns(CLOCK_MONOTONIC)};
    if (now.ns - before_ns > uninterrupted_ns) return now.ns;
    anchor_ = now;
    const std::uint64_t baseline_ns = now.ns - baseline_.ns;
    if (baseline_ns < shortest_baseline_ns) return now.ns;
    const bool is_usable = baseline_ns < longest_baseline_ns && now.ticks > baseline_.ticks;
    scale_ = is_usable ? (baseline_ns << scale_bits) / (now.ticks - baseline_.ticks) : 0;
    window_ticks_ = scale_ != 0 ? (window_ns << scale_bits) / scale_ : 0;
    baseline_ = now;
    return now.ns;
  }

  Reading anchor_;
  Reading baseline_;
  /// Nanoseconds a tick, in fixed point.
  std::uint64_t scale_ = 0;
  std::uint64_t window_ticks_ = 0;
  std::uint64_t latest_ns_ = 0;
};

inline TOFROM_THREAD_LOCAL Clock thread_clock;

inline std::uint64_t clock_ns() { return thread_clock.now_ns(); }

}  // namespace tofrom::recorder
