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

void end_thread(ThreadState& state) {
  call<ImplicitTask>(implicit_task, scope_end, &state.parallel, &state.initial.data, 0U, 1U,
                     task_initial);
  call<ThreadEnd>(thread_end, &state.data);
}

}  // namespace

void Threads::run(std::uint32_t number, const std::function<void()>& job) {
  const auto [found, is_new] = threads_.try_emplace(number);
  Thread& thread = found->second;
  if (number == 0) {
    if (is_new) begin_thread(thread.state);
    job();
    return;
  }
  std::unique_lock lock(lock_);
  thread.job = &job;
  if (is_new) thread.real = std::thread([this, &thread] { serve(thread); });
  thread.wakes.notify_one();
  thread.wakes.wait(lock, [&] { return thread.job == nullptr; });
}

void Threads::serve(Thread& thread) {
  std::unique_lock lock(lock_);
  begin_thread(thread.state);
  while (!thread.has_ended) {
    thread.wakes.wait(lock, [&] { return thread.job != nullptr; });
    (*thread.job)();
    thread.job = nullptr;
    thread.wakes.notify_one();
  }
}

void Threads::end_all() {
  for (auto& each : std::views::reverse(threads_)) {
    Thread& thread = each.second;
    run(each.first, [&] {
      end_thread(thread.state);
      thread.has_ended = true;
    });
    if (thread.real.joinable()) thread.real.join();
  }
}

}  // namespace tofrom::ompt
