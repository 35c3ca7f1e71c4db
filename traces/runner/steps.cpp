// Carries out a script. Each of its lanes has a thread, and only one of them runs at a time. A
// kernel that lingers goes on with the script from inside the runtime, which is how calls overlap.
#include <semaphore.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <map>
#include <system_error>
#include <thread>
#include <utility>

#include "traces/runner/call.h"

namespace tofrom::runner {
namespace {

using rerun::Action;
using rerun::Manner;
using rerun::Step;
using std::uint32_t;
using std::uint64_t;

std::FILE* script = nullptr;
uint64_t steps_taken = 0;
/// Read already, by a thread that it is not for.
Step handed_over;
bool is_handed_over = false;
std::map<uint32_t, sem_t> turns;
thread_local uint32_t own_lane = 0;

void (*mark)(uint64_t) = nullptr;
void run_lane(Call* kernel);

void run_kernel() {
  Call* call = Call::innermost;
  if (call != nullptr && has(call->step.head.manner, Manner::lingers)) run_lane(call);
}

// The script stops short only if `tofrom` has gone.
void read_step(Step& step) {
  step.transfer([](void* bytes, std::size_t size) {
    if (fread_unlocked(bytes, size, 1, script) != 1) _exit(EXIT_FAILURE);
  });
}

sem_t& add_lane(uint32_t lane) {
  sem_t& turn = turns[lane];
  sem_init(&turn, 0, 0);
  return turn;
}

void start_script(int descriptor) {
  script = fdopen(descriptor, "r");
  steps_taken = 0;
  turns.clear();
  add_lane(own_lane);
}

void hand_over(Step& step) {
  const uint32_t lane = step.head.lane;
  sem_t& own_turn = turns.at(own_lane);
  handed_over = std::move(step);
  is_handed_over = true;
  if (const auto found = turns.find(lane); found != turns.end()) {
    sem_post(&found->second);
  } else {
    add_lane(lane);
    try {
      std::thread([lane] {
        own_lane = lane;
        run_lane(nullptr);
      }).detach();
    } catch (const std::system_error& error) {
      fail(std::string("cannot start a thread: ") + error.what());
    }
  }
  while (sem_wait(&own_turn) != 0) {
  }
}

/// Returns when `kernel` is resumed.
void run_lane(Call* kernel) {
  for (Step step;;) {
    if (std::exchange(is_handed_over, false)) {
      step = std::exchange(handed_over, {});
    } else {
      read_step(step);
    }
    if (step.head.lane != own_lane && step.head.action != Action::end) {
      hand_over(step);
      step = {};
      continue;
    }
    mark(++steps_taken);
    switch (step.head.action) {
      case Action::call:
        Call(step).make();
        break;
      case Action::register_image:
        register_image(step);
        break;
      case Action::unregister_image:
        unregister_image(step);
        break;
      case Action::resume:
        // A runtime that left the kernel to the host has returned already.
        if (kernel == nullptr || kernel->step.head.slot != step.head.slot) break;
        kernel->step.components = std::move(step.components);
        return;
      case Action::fork:
        if (const int steps = fork_server(step.head.slot); steps >= 0) start_script(steps);
        break;
      case Action::end:
        _exit(EXIT_SUCCESS);
    }
  }
}

// libgomp ends a program with `exit`, and its exit handler hangs if the error came with a device's
// lock held. The recorder needs its own handler only to log a task that failed before any work.
void skip_exit_handlers(int status, void* /*data*/) {
  const Call* call = Call::innermost;
  if (call == nullptr || !has(call->step.head.manner, Manner::deferred)) _exit(status);
}

}  // namespace

// Whatever is done here is not done again for each script.
int warm_up() {
  mark = recorded<void(uint64_t)>("tofrom_mark");
  if (mark == nullptr) fail("the recorder is not loaded");
  void* const kernel_id = register_kernel(&run_kernel);
  Call::prepare(kernel_id);
  const int devices = unrecorded<int()>("omp_get_num_devices")();
  confine_runtime();
  if (runtime.is_gcc) {
    if (devices == 0) fail("it does not take the CPU device as a plugin");
    recorded<AnyFunction>("omp_target_free")(nullptr, long{devices});  // Starts the recording.
    return devices;
  }
  const uint64_t none = 0;
  for (long device = 0; device < devices; ++device) {
    recorded<AnyFunction>("__tgt_target_mapper")(none, device, kernel_id, none, none, none, none,
                                                 none, none, none);
  }
  if (devices != 0) find_transfers(devices);
  return devices;
}

void run_steps(int descriptor) {
  on_exit(&skip_exit_handlers, nullptr);
  start_script(descriptor);
  run_lane(nullptr);
  std::abort();
}

}  // namespace tofrom::runner
