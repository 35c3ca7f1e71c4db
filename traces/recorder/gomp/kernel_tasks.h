// libgomp may start an OpenMP kernel later, on another thread, or not on the device at all. So each
// is logged when libgomp asks the plugin whether it can run it, which it does before it maps the
// items and again before it unmaps those of an asynchronous kernel.
#pragma once

#include "traces/recorder/gomp/task_pool.h"

namespace tofrom::recorder::gomp {

/// Lasts while the kernel's hook forwards the call.
class KernelSubmission {
 public:
  /// A kernel that `may_wait`, for dependences or with `nowait`, must go to libgomp with its
  /// device's number.
  KernelSubmission(const Directive& directive, bool may_wait);
  KernelSubmission(const KernelSubmission&) = delete;
  ~KernelSubmission();

  // From the plugin's functions.
  static void kernel_comes_up();
  /// The kernel has been mapped, and will run asynchronously.
  static void kernel_handed_over();

  static void runtime_frees_memory();

 private:
  static Task* current_task();

  const Directive& directive_;
  Task* task_;
  KernelSubmission* outer_;
  std::optional<Tagging> tagging_;
  bool was_seen_ = false;
  /// The call began within the hook, and ends with it.
  bool runs_here_ = false;
};

}  // namespace tofrom::recorder::gomp
