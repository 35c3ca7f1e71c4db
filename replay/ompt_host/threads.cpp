#include "replay/ompt_host/threads.h"

#include <ranges>

namespace tofrom::ompt {
namespace {

// A trace does not say which threads formed a team, so each is an initial thread of its own.
void begin_thread(ThreadState& state) {
  this_thread = &state;
  state.id = ++runtime.last_id;
  state.initial.parallel = &state.parallel;
  state.tasks = {&state.initial};
  call<ThreadBegin>(thread_begin, thread_initial, &state.data);
  call<ImplicitTask>(implicit_task, scope_begin, &state.parallel, &state.initial.data, 1U, 1U,
                     task_initial);
}

}  // namespace

void end_this_thread() {
  if (this_thread == nullptr || std::exchange(this_thread->has_ended, true)) return;
  ThreadState& state = *this_thread;
  call<ImplicitTask>(implicit_task, scope_end, &state.parallel, &state.initial.data, 0U, 1U,
                     task_initial);
  call<ThreadEnd>(thread_end, &state.data);
}

// The thread that runs also reads, so that threads change only where the trace's do.
void Threads::read_next() {
  const bool is_over = std::fread(&message_, sizeof message_, 1, messages_) != 1;
  Thread& next = threads_[is_over ? 0 : message_.thread];
  turn_ = is_over ? nullptr : &next;
  if (&next != &threads_[0] && !next.real.joinable())
    next.real = std::thread([this, &next] { serve(next); });
  next.wakes.notify_one();
}

void Threads::serve(Thread& thread) {
  std::unique_lock lock(lock_);
  const bool is_first = thread.real.get_id() == std::thread::id();
  if (is_first) read_next();
  for (;;) {
    thread.wakes.wait(lock, [&] {
      return turn_ == &thread || (is_first ? turn_ == nullptr : ending_ == &thread);
    });
    if (turn_ == nullptr) break;
    if (this_thread == nullptr) begin_thread(thread.state);
    dispatch(message_);
    read_next();
  }
  if (!is_first) end_this_thread();
}

void Threads::run_all() {
  serve(threads_[0]);
  for (Thread& thread : threads_ | std::views::values | std::views::reverse) {
    if (!thread.real.joinable()) continue;
    std::unique_lock lock(lock_);
    ending_ = &thread;
    lock.unlock();
    thread.wakes.notify_one();
    thread.real.join();
  }
  end_this_thread();
}

}  // namespace tofrom::ompt
