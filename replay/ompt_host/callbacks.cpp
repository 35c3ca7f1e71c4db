// Each message's callbacks, with their arguments as LLVM's runtime gives them.
#include <algorithm>
#include <map>
#include <optional>

#include "replay/ompt_host/runtime.h"
#include "replay/ompt_host/tracing.h"
#include "replay/ompt_host/transfer_memory.h"

namespace tofrom::ompt {
namespace {

std::map<std::uint64_t, Region> regions;

// A return address lies just after its call, and tools look up either.
const void* code_of(const Message& message) {
  if (message.site == 0) return nullptr;
  return runtime.sites + first_site_offset + message.site * site_bytes + site_bytes / 2;
}

/// With the EMI callback the tool numbers things itself.
std::uint64_t id_unless(int emi_event) { return is_registered(emi_event) ? 0 : ++runtime.last_id; }

TraceRecord record_of(int type, const Message& message, const Region& region) {
  return {type, message.begin_ns, this_thread->id, region.data.value, {}};
}

void tell_target(const Message& message, int endpoint, Region& region, Task& encountering) {
  const void* code = code_of(message);
  if (!call<TargetEmi>(target_emi, message.type, endpoint, message.device, &encountering.data,
                       &region.task.data, &region.data, code)) {
    call<Target>(target, message.type, endpoint, message.device, &encountering.data,
                 region.data.value, code);
  }
  TraceRecord record = record_of(target, message, region);
  record.target = {message.type,      endpoint, message.device, encountering.data.value,
                   region.data.value, code};
  trace(message.device, record, target_emi);
}

void begin_target(const Message& message) {
  Region& region = regions[message.id];
  region.device = message.device;
  region.data.value = id_unless(target_emi);
  Task& current = *this_thread->tasks.back();
  this_thread->regions.push_back(&region);
  if (message.is_deferred != 0) {
    region.task.parallel = current.parallel;
    call<TaskCreate>(task_create, &this_thread->initial.data, &this_thread->initial.frame,
                     &region.task.data, task_target, 0, code_of(message));
    call<TaskSchedule>(task_schedule, &current.data, task_switch, &region.task.data);
    this_thread->tasks.push_back(&region.task);
  }
  tell_target(message, scope_begin, region, this_thread->initial);
}

// Tasks need not end in the order in which they began.
void end_target(const Message& message) {
  Region& region = regions.at(message.id);
  std::vector<Task*>& tasks = this_thread->tasks;
  if (message.is_deferred != 0 && tasks.back() != &region.task) {
    call<TaskSchedule>(task_schedule, &tasks.back()->data, task_switch, &region.task.data);
  }
  tell_target(message, scope_end, region, this_thread->initial);
  std::erase(this_thread->regions, &region);
  if (std::erase(tasks, &region.task) != 0)
    call<TaskSchedule>(task_schedule, &region.task.data, task_complete, &tasks.back()->data);
  regions.erase(message.id);
}

struct Side {
  void* address;
  int device;
};

void tell_data_operation(const Message& message, Region& region) {
  const int type = message.type;
  Side source{reinterpret_cast<void*>(message.other_address), message.other_device};
  Side destination{reinterpret_cast<void*>(message.device_address), message.device};
  std::optional<TransferMemory> memory;
  if ((type == data_to_device || type == data_from_device) && source.device == runtime.devices)
    source.address = memory.emplace(message.other_address, message.amount, message.stamp).address();
  if (type == data_from_device) std::swap(source, destination);
  if (type == data_delete) source = std::exchange(destination, {nullptr, -1});
  const std::size_t bytes = type == data_delete ? 0 : message.amount;
  void* const known_at_begin = type == data_alloc ? nullptr : destination.address;
  Data* const task = message.id != 0 ? &region.task.data : nullptr;
  const void* const code = code_of(message);

  std::uint64_t& id = region.operation_id = id_unless(target_data_op_emi);
  if (!call<DataOpEmi>(target_data_op_emi, scope_begin, task, &region.data, &id, type,
                       source.address, source.device, known_at_begin, destination.device, bytes,
                       code)) {
    call<DataOp>(target_data_op, region.data.value, id, type, source.address, source.device,
                 known_at_begin, destination.device, bytes, code);
  }
  runtime.now_ns = message.end_ns;
  call<DataOpEmi>(target_data_op_emi, scope_end, task, &region.data, &id, type, source.address,
                  source.device, destination.address, destination.device, bytes, code);
  TraceRecord record = record_of(target_data_op, message, region);
  record.data = {id,
                 type,
                 source.address,
                 source.device,
                 destination.address,
                 destination.device,
                 bytes,
                 message.end_ns,
                 code};
  trace(message.device, record, target_data_op_emi);
}

// The trace has the league's size and its loop's, so the first team is all that can be told of.
void tell_league(const Message& message) {
  const void* const code = code_of(message);
  const unsigned teams = std::max(message.teams, 1U);
  Task& parent = *this_thread->tasks.back();
  Data league{};
  Task first{task_initial, &league};
  call<ParallelBegin>(parallel_begin, &parent.data, &parent.frame, &league, teams,
                      league_by_runtime, code);
  this_thread->tasks.push_back(&first);
  call<ImplicitTask>(implicit_task, scope_begin, &league, &first.data, teams, 0U, task_initial);
  if (message.amount != 0)
    call<Work>(work, work_distribute, scope_begin, &league, &first.data, message.amount, code);
  runtime.now_ns = message.end_ns;
  if (message.amount != 0)
    call<Work>(work, work_distribute, scope_end, &league, &first.data, std::uint64_t{0}, code);
  call<ImplicitTask>(implicit_task, scope_end, nullptr, &first.data, 0U, 0U, task_initial);
  this_thread->tasks.pop_back();
  call<ParallelEnd>(parallel_end, &league, &parent.data, league_by_runtime, code);
}

void tell_submit(const Message& message, Region& region) {
  std::uint64_t& id = region.operation_id = id_unless(target_submit_emi);
  if (!call<SubmitEmi>(target_submit_emi, scope_begin, &region.data, &id, message.teams))
    call<Submit>(target_submit, region.data.value, id, message.teams);
  if (message.type != 0) tell_league(message);
  runtime.now_ns = message.end_ns;
  call<SubmitEmi>(target_submit_emi, scope_end, &region.data, &id, message.teams);
  TraceRecord record = record_of(target_submit, message, region);
  record.kernel = {id, message.teams, std::max(message.teams, 1U), message.end_ns};
  trace(message.device, record, target_submit_emi);
}

void tell_wait(const Message& message) {
  Task& task = *this_thread->tasks.back();
  const auto tell = [&](int event, int endpoint) {
    call<SyncRegion>(event, sync_taskwait, endpoint, task.parallel, &task.data, code_of(message));
  };
  tell(sync_region, scope_begin);
  tell(sync_region_wait, scope_begin);
  runtime.now_ns = message.end_ns;
  tell(sync_region_wait, scope_end);
  tell(sync_region, scope_end);
}

}  // namespace

void dispatch(const Message& message) {
  runtime.now_ns = message.begin_ns;
  void* const no_address = reinterpret_cast<void*>(UINTPTR_MAX);
  Region outside;
  const auto region = [&]() -> Region& {
    return message.id != 0 ? regions.at(message.id) : outside;
  };
  switch (message.step) {
    case Step::device_initialize:
      call<DeviceInitialize>(device_initialize, message.device, "tofrom", handle_of(message.device),
                             &look_up_for_device, nullptr);
      break;
    case Step::device_finalize:
      stop_tracing(handle_of(message.device));
      call<DeviceFinalize>(device_finalize, message.device);
      break;
    case Step::device_load:
      call<DeviceLoad>(device_load, message.device, nullptr, std::int64_t{-1}, no_address,
                       std::size_t{0}, no_address, no_address, message.id);
      break;
    case Step::device_unload:
      call<DeviceUnload>(device_unload, message.device, message.id);
      break;
    case Step::target_begin:
      begin_target(message);
      break;
    case Step::target_end:
      end_target(message);
      break;
    case Step::data_operation:
      tell_data_operation(message, region());
      break;
    case Step::submit:
      tell_submit(message, region());
      break;
    case Step::wait:
      tell_wait(message);
      break;
  }
}

}  // namespace tofrom::ompt
