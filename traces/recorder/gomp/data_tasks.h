// A data directive with `nowait` and `depend` runs at once if its dependences are met, and
// otherwise later as a task. It may call no plugin function, so libgomp's own use of memory has to
// tell.
//
// The first block that libgomp allocates for the call is its task, or scratch space. It frees that
// within the call unless the task is deferred, and then just after the task has run. A deferred
// `enter data` or `exit data` begins with an allocation too, before it takes the device's lock.
#pragma once

#include "traces/recorder/gomp/task_pool.h"

namespace tofrom::recorder::gomp {

/// Lasts while the directive's hook forwards the call, which must name its device. That must have
/// started, and no other task may run meanwhile.
class DataSubmission {
 public:
  explicit DataSubmission(const Directive& directive);
  DataSubmission(const DataSubmission&) = delete;
  ~DataSubmission();

  static void runtime_allocated(void* block);
  static void runtime_frees(const void* block);
  /// Before a plugin's function, and before libgomp ends the process for an error.
  static void work_is_seen();

 private:
  void run_here();

  Task* task_;
  std::optional<Tagging> tagging_;
  Turn turn_;
  ItemArrays no_items_;
  const void* first_block_ = nullptr;
  bool runs_here_ = false;
};

}  // namespace tofrom::recorder::gomp
