#include "traces/recorder/gomp/kernel_tasks.h"

#include <utility>

namespace tofrom::recorder::gomp {
namespace {

TOFROM_THREAD_LOCAL KernelSubmission* kernel_submission = nullptr;
/// A task whose unmapping has begun, and may not have the device's lock yet.
TOFROM_THREAD_LOCAL Task* unmapping = nullptr;

}  // namespace

KernelSubmission::KernelSubmission(const Directive& directive, bool may_wait)
    : directive_(directive),
      task_(new_task(directive)),
      outer_(std::exchange(kernel_submission, this)) {
  directive.have_items_named();
  if (task_ != nullptr && may_wait) tagging_.emplace(*task_);
}

// A kernel that the device has no code for runs on the host, with no word to the plugin.
KernelSubmission::~KernelSubmission() {
  kernel_submission = outer_;
  if (task_ == nullptr) return;
  const bool ran_on_host = !was_seen_ && !has(directive_.traits, Trait::nowait);
  if (runs_here_ || ran_on_host) release(*task_);
  if (!ran_on_host) return;
  Directive on_host = directive_;
  on_host.device = host_device;
  const DirectiveCall call(on_host);
}

Task* KernelSubmission::current_task() {
  const KernelSubmission* own = kernel_submission;
  return own != nullptr && !own->tagging_ && !own->was_seen_ ? own->task_ : tagged_task();
}

void KernelSubmission::kernel_comes_up() {
  Task* task = current_task();
  if (task == nullptr) return;
  if (task->stage == Task::Stage::handed_over) {
    task->open(Trait::deferred, Turn::Taking::in_order, Phase::unmap | Phase::settle);
    unmapping = task;
  } else if (task->stage == Task::Stage::waiting) {
    const bool is_own = kernel_submission != nullptr && kernel_submission->task_ == task &&
                        !kernel_submission->was_seen_;
    if (is_own) kernel_submission->runs_here_ = kernel_submission->was_seen_ = true;
    task->open(flag_if(!is_own, Trait::deferred), Turn::Taking::in_order);
  }
}

void KernelSubmission::kernel_handed_over() {
  Task* task = current_task();
  if (task == nullptr || !task->call) return;
  if (kernel_submission != nullptr && kernel_submission->task_ == task)
    kernel_submission->runs_here_ = false;
  task->call->suspend(task->slot + 1);
  task->call.reset();
  task->stage = Task::Stage::handed_over;
}

// Nothing marks the end of an unmapping. But libgomp frees memory only once it has the device's
// lock, and always does; from then on the order of the calls is settled.
void KernelSubmission::runtime_frees_memory() {
  if (unmapping != nullptr) release(*std::exchange(unmapping, nullptr));
}

}  // namespace tofrom::recorder::gomp
