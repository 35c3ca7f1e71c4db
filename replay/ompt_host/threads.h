#pragma once

#include <condition_variable>
#include <cstdint>
#include <functional>
#include <map>
#include <mutex>
#include <thread>

#include "replay/ompt_host/runtime.h"

namespace tofrom::ompt {

/// A real thread for each of the trace's, since tools keep state in thread-local variables. One
/// runs at a time. The trace's thread 0 is the caller's.
class Threads {
 public:
  /// Returns when `job` has. A thread's first job comes after its begin callbacks.
  void run(std::uint32_t number, const std::function<void()>& job);
  /// Makes the end callbacks, thread 0's last.
  void end_all();

 private:
  struct Thread {
    ThreadState state;
    const std::function<void()>* job = nullptr;
    bool has_ended = false;
    std::condition_variable wakes;
    std::thread real;
  };

  void serve(Thread& thread);

  std::map<std::uint32_t, Thread> threads_;
  std::mutex lock_;
};

}  // namespace tofrom::ompt
