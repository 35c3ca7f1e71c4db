// What a tool can ask of the runtime: OpenMP 5.2, 19.6.1.
#include <sched.h>
#include <unistd.h>

#include <algorithm>

#include "replay/ompt_host/runtime.h"
#include "replay/ompt_host/tracing.h"

namespace tofrom::ompt {
namespace {

/// A trace has every call to a device, but of the host's own work only what such calls show.
int how_often(int event) {
  switch (event) {
    case thread_begin:
    case thread_end:
    case device_initialize:
    case device_finalize:
    case device_load:
    case device_unload:
    case target:
    case target_emi:
    case target_data_op:
    case target_data_op_emi:
    case target_submit:
    case target_submit_emi:
      return set_always;
    case implicit_task:
    case parallel_begin:
    case parallel_end:
    case work:
    case sync_region:
    case sync_region_wait:
      return set_sometimes_paired;
    case task_create:
    case task_schedule:
      return set_sometimes;
    default:
      return event > 0 ? set_never : set_error;
  }
}

int set_callback(int event, Function callback) {
  const int answer = how_often(event);
  if (answer > set_never) runtime.callbacks[static_cast<std::size_t>(event)] = callback;
  return answer;
}

int get_callback(int event, Function* callback) {
  if (how_often(event) <= set_never || !is_registered(event)) return 0;
  *callback = runtime.callbacks[static_cast<std::size_t>(event)];
  return 1;
}

template <class Value>
void give(Value* place, std::type_identity_t<Value> value) {
  if (place != nullptr) *place = value;
}

constexpr int is_available = 2;

Task* ancestor(int level) {
  if (this_thread == nullptr || level < 0 || level >= std::ssize(this_thread->tasks))
    return nullptr;
  return this_thread->tasks.rbegin()[level];
}

int get_task_info(int level, int* flags, Data** data, Frame** frame, Data** parallel, int* thread) {
  Task* task = ancestor(level);
  if (task == nullptr) return 0;
  give(flags, task->flags);
  give(data, &task->data);
  give(frame, &task->frame);
  give(parallel, task->parallel);
  give(thread, 0);
  return is_available;
}

int get_parallel_info(int level, Data** parallel, int* team_size) {
  const Task* task = ancestor(0);
  if (task == nullptr) return 0;
  const bool is_in_league = task->parallel != &this_thread->parallel;
  if (level < 0 || level > (is_in_league ? 1 : 0)) return 0;
  give(parallel, level == 0 ? task->parallel : &this_thread->parallel);
  give(team_size, 1);
  return is_available;
}

int get_target_info(std::uint64_t* device, std::uint64_t* target_id, std::uint64_t* operation_id) {
  if (this_thread == nullptr || this_thread->regions.empty()) return 0;
  const Region& region = *this_thread->regions.back();
  give(device, static_cast<std::uint64_t>(region.device));
  give(target_id, region.data.value);
  give(operation_id, region.operation_id);
  return 1;
}

int enumerate_states(int current, int* next, const char** name) {
  if (current != state_undefined) return 0;
  *next = state_work_serial;
  *name = "ompt_state_work_serial";
  return 1;
}

}  // namespace

Function look_up(const char* name) {
  return find_named(
      name,
      {{"ompt_set_callback", set_callback},
       {"ompt_get_callback", get_callback},
       {"ompt_enumerate_states", enumerate_states},
       {"ompt_enumerate_mutex_impls", [](int, int*, const char**) { return 0; }},
       {"ompt_get_state",
        [](std::uint64_t*) {
          return this_thread != nullptr ? state_work_serial : state_undefined;
        }},
       {"ompt_get_thread_data",
        [] { return this_thread != nullptr ? &this_thread->data : nullptr; }},
       {"ompt_get_parallel_info", get_parallel_info},
       {"ompt_get_task_info", get_task_info},
       {"ompt_get_task_memory", [](void**, std::size_t* size, int) { return give(size, 0), 0; }},
       {"ompt_get_target_info", get_target_info},
       {"ompt_get_num_devices", [] { return runtime.devices; }},
       {"ompt_get_unique_id", [] { return ++runtime.last_id; }},
       {"ompt_get_num_procs", [] { return static_cast<int>(sysconf(_SC_NPROCESSORS_ONLN)); }},
       {"ompt_get_proc_id", [] { return sched_getcpu(); }},
       {"ompt_get_num_places", [] { return 0; }},
       {"ompt_get_place_num", [] { return -1; }},
       {"ompt_get_place_proc_ids", [](int, int, int*) { return 0; }},
       {"ompt_get_partition_place_nums", [](int, int*) { return 0; }},
       {"ompt_finalize_tool", finalize_tool}});
}

void finalize_tool() {
  Tool* tool = std::exchange(runtime.tool, nullptr);
  if (tool == nullptr) return;
  end_this_thread();
  stop_tracing(nullptr);
  runtime.callbacks = {};
  if (tool->finalize != nullptr) tool->finalize(&tool->data);
}

// Tools take these from the program's runtime, and are seldom linked with one.
#pragma GCC visibility push(default)
extern "C" {
int omp_get_num_devices() { return runtime.devices; }
int omp_get_initial_device() { return runtime.devices; }
int omp_get_device_num() { return runtime.devices; }
int omp_is_initial_device() { return 1; }
int omp_get_thread_num() { return 0; }
int omp_get_num_threads() { return 1; }
int omp_get_max_threads() { return 1; }
double omp_get_wtime() { return seconds_in(runtime.now_ns); }
}
#pragma GCC visibility pop

}  // namespace tofrom::ompt
