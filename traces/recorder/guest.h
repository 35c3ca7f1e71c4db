// Small tools for code that runs inside someone else's process, on libc alone.
#pragma once

#include <pthread.h>
#include <sched.h>

#include <atomic>
#include <cerrno>
#include <cstdint>
#include <ctime>

/// The recorder exports these and nothing else.
#define TOFROM_HOOK extern "C" __attribute__((visibility("default")))
/// Takes the parentheses off a macro's argument that is a list.
#define TOFROM_UNWRAP(...) __VA_ARGS__
#define TOFROM_THREAD_LOCAL constinit thread_local __attribute__((tls_model("initial-exec")))

namespace tofrom::recorder {

inline std::uint64_t system_clock_ns(clockid_t clock) {
  timespec time;
  clock_gettime(clock, &time);
  return static_cast<std::uint64_t>(time.tv_sec) * 1'000'000'000 +
         static_cast<std::uint64_t>(time.tv_nsec);
}

template <class T>
std::uint64_t address_of(T* pointer) {
  return reinterpret_cast<std::uintptr_t>(pointer);
}

/// Hides the recorder's own system calls from the program.
class KeepErrno {
 public:
  KeepErrno() = default;
  KeepErrno(const KeepErrno&) = delete;
  ~KeepErrno() { errno = saved_; }

 private:
  int saved_ = errno;
};

/// Keeps a system call of the recorder's from being the place where its thread is cancelled.
class NoCancellation {
 public:
  NoCancellation() { pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &saved_); }
  NoCancellation(const NoCancellation&) = delete;
  ~NoCancellation() { pthread_setcancelstate(saved_, nullptr); }

 private:
  int saved_ = 0;
};

/// For sections of a few instructions. Unlike a mutex, it is free in a forked child.
class SpinLock {
 public:
  static void free_all_in_child() { ++generation_; }

  void lock() {
    while (held_in_.exchange(generation_, std::memory_order_acquire) == generation_) {
      for (int spins = 0; held_in_.load(std::memory_order_relaxed) != 0; ++spins) {
        if (spins > 200) sched_yield();
      }
    }
  }
  void unlock() { held_in_.store(0, std::memory_order_release); }

 private:
  /// One more than the forks that led to this process.
  static inline constinit std::uint32_t generation_ = 1;

  std::atomic<std::uint32_t> held_in_{0};
};

}  // namespace tofrom::recorder
