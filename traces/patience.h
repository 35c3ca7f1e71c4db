#pragma once

#include <algorithm>
#include <chrono>
#include <thread>

namespace tofrom {

/// Whether `is_so` came true in time. It is asked ever more seldom, to spare a shared file system.
template <class Condition>
bool wait_until(std::chrono::duration<double> patience, Condition is_so) {
  using Seconds = std::chrono::duration<double>;
  const auto start = std::chrono::steady_clock::now();
  while (!is_so()) {
    const Seconds waited = std::chrono::steady_clock::now() - start;
    if (waited >= patience) return false;
    std::this_thread::sleep_for(std::clamp(waited / 8, Seconds(0.002), Seconds(1)));
  }
  return true;
}

}  // namespace tofrom
