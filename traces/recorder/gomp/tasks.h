// OpenMP calls that libgomp may carry out later, or on another thread, or not on the device at all.
// Each is logged when the work is seen to start, which only the plugin's functions reveal.
#pragma once

#include "traces/recorder/gomp/directive.h"

namespace tofrom::recorder::gomp {

struct Task;

/// Lasts while its directive's hook forwards the call.
class Submission {
 public:
  /// A directive that `may_wait`, for dependences or with `nowait`, must go to libgomp with its
  /// device's number, not as a call for the default device.
  Submission(const Directive& directive, bool may_wait);
  Submission(const Submission&) = delete;
  ~Submission();

  /// What to pass to libgomp for a data directive.
  Items marked_items() const;

 private:
  friend Task* current_task();
  friend void open(Task& task, Phase phases);
  friend void kernel_handed_over();

  const Directive& directive_;
  Task* task_ = nullptr;
  Submission* outer_;
  bool is_tagged_ = false;
  int default_device_ = 0;
  /// The work began within the hook, and ends with it.
  bool runs_here_ = false;
  bool was_seen_ = false;
};

// From the plugin's functions.

/// libgomp is about to map a kernel's items, or to unmap those of an asynchronous one.
void kernel_comes_up();
/// The kernel has been mapped, and will run asynchronously.
void kernel_handed_over();
/// Before a transfer. True if it is a marker, which must go no further.
bool transfer_comes_up(const void* host);
/// libgomp frees host memory.
void runtime_frees_memory();

/// The process is in `exit`, perhaps for an error in a task that had not been seen to start.
void process_exits();

}  // namespace tofrom::recorder::gomp
