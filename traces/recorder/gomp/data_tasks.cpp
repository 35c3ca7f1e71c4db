#include "traces/recorder/gomp/data_tasks.h"

#include <mutex>
#include <utility>

namespace tofrom::recorder::gomp {
namespace {

/// The tasks that libgomp holds, by the address of its memory for them.
class HeldTasks {
 public:
  bool empty() const { return count_.load(std::memory_order_acquire) == 0; }

  void add(Task& task, const void* block) {
    const std::scoped_lock hold(lock_);
    task.block = block;
    task.next = std::exchange(bucket_of(block), &task);
    ++count_;
  }

  Task* take(const void* block) {
    const std::scoped_lock hold(lock_);
    Task** link = &bucket_of(block);
    while (*link != nullptr && (*link)->block != block) link = &(*link)->next;
    if (*link == nullptr) return nullptr;
    --count_;
    return std::exchange(*link, (*link)->next);
  }

 private:
  Task*& bucket_of(const void* block) {
    return buckets_[address_of(block) / 16 % std::size(buckets_)];
  }

  SpinLock lock_;
  std::atomic<std::size_t> count_{0};
  Task* buckets_[8191] = {};
};

constinit HeldTasks held_tasks;
TOFROM_THREAD_LOCAL DataSubmission* data_submission = nullptr;

/// The deferred task whose call is open on this thread.
TOFROM_THREAD_LOCAL Task* running = nullptr;

void start_deferred(Task& task, Turn::Taking taking) {
  running = &task;
  task.open(Trait::deferred, taking);
}

Task* waiting_data_task() {
  Task* task = held_tasks.empty() ? nullptr : tagged_task();
  return task != nullptr && task->stage == Task::Stage::waiting && task->kind() != EventKind::kernel
             ? task
             : nullptr;
}

}  // namespace

// The turn is for the case that the directive runs at once, which shows too late to take one.
DataSubmission::DataSubmission(const Directive& directive) : task_(new_task(directive)) {
  if (task_ == nullptr) return;
  directive.have_items_named();
  tagging_.emplace(*task_);
  turn_.take(directive.device, no_items_);
  data_submission = this;
}

DataSubmission::~DataSubmission() {
  if (task_ == nullptr) return;
  data_submission = nullptr;
  if (first_block_ == nullptr) run_here();
  if (runs_here_) release(*task_);
  turn_.give_up();
}

void DataSubmission::run_here() {
  if (std::exchange(runs_here_, true)) return;
  if (first_block_ != nullptr) held_tasks.take(first_block_);
  task_->open(Trait::none, Turn::Taking::never);
}

void DataSubmission::runtime_allocated(void* block) {
  if (DataSubmission* own = data_submission) {
    if (own->first_block_ != nullptr || own->runs_here_) return;
    own->first_block_ = block;
    held_tasks.add(*own->task_, block);
  } else if (Task* task = waiting_data_task()) {
    start_deferred(*task, Turn::Taking::in_order);
  }
}

// Once a task has run, libgomp frees its list of dependent tasks before any of them can start. An
// update that found nothing to copy gives no sign until its own memory goes. Any other task that
// has not started by then was cancelled.
void DataSubmission::runtime_frees(const void* block) {
  if (running != nullptr && tagged_task() != running) std::exchange(running, nullptr)->call.reset();
  if (DataSubmission* own = data_submission) {
    if (block != nullptr && block == own->first_block_) own->run_here();
  } else if (Task* task = held_tasks.empty() ? nullptr : held_tasks.take(block)) {
    if (task->stage == Task::Stage::waiting && task->kind() == EventKind::update) {
      task->open(Trait::deferred, Turn::Taking::never);
    }
    release(*task);
  }
}

// A deferred update has the device's lock by now, and so cannot wait for a turn. It need not, as it
// changes no entry.
void DataSubmission::work_is_seen() {
  if (DataSubmission* own = data_submission) {
    own->run_here();
  } else if (Task* task = waiting_data_task()) {
    start_deferred(*task, Turn::Taking::at_once);
  }
}

}  // namespace tofrom::recorder::gomp
