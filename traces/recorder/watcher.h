// What the recorder tells the part of it that serves `record --contents`.
#pragma once

#include <cstddef>
#include <cstdint>

#include "traces/evidence.h"
#include "traces/raw_log.h"
#include "traces/recorder/guest.h"

namespace tofrom::recorder {

class Call;

class Watcher {
 public:
  virtual Contents abilities() = 0;
  /// Safe under the log's lock.
  virtual void recording_stops() = 0;
  virtual void process_ends() = 0;

  virtual void variable_is_declared(std::uint64_t address, std::uint64_t bytes) = 0;
  virtual void image_goes() = 0;
  /// `text` is that of a `raw::Kind::item_names`.
  virtual void item_is_named(const void* caller, const char* text) = 0;

  // The steps of a call. Its items and waits come under the log's lock, and a mapper's components
  // after `call_begins`.
  virtual void call_opens(Call& call) = 0;
  virtual void call_has_item(const raw::Item& item, std::size_t index) = 0;
  virtual void call_waits_for(Queue queue) = 0;
  virtual void call_begins(Call& call) = 0;
  virtual void kernel_starts(Call& call) = 0;
  /// Just around the kernel's own code, on the CPU device, which moves variables on its way there.
  virtual void kernel_code_runs(Call& call, bool is_running) = 0;
  virtual void kernel_is_submitted(Call& call) = 0;
  virtual void call_ends(Call& call) = 0;
  /// The runtime starts, or ends, work that lies in no call.
  virtual void runtime_is_busy(bool is_busy) = 0;

  virtual void before(const raw::Operation& operation) = 0;
  virtual void after(const raw::Operation& operation) = 0;
  virtual void libgomp_allocated(void* memory, std::size_t bytes) = 0;

 protected:
  ~Watcher() = default;
};

/// Null in the library that plain `record` preloads.
// NOLINTNEXTLINE(bugprone-dynamic-static-initializers): both definitions are constinit.
extern Watcher* const watcher;

/// What this thread does meanwhile, in the runtime or in libc, is not the program's.
inline TOFROM_THREAD_LOCAL bool is_watchers_work = false;

/// Shows the watcher an operation of the runtime's, as it is on construction and on destruction.
class WatchedOperation {
 public:
  explicit WatchedOperation(const raw::Operation& operation) : operation_(operation) {
    if (watcher != nullptr) watcher->before(operation_);
  }
  WatchedOperation(const WatchedOperation&) = delete;
  ~WatchedOperation() {
    if (watcher != nullptr) watcher->after(operation_);
  }

 private:
  const raw::Operation& operation_;
};

}  // namespace tofrom::recorder
