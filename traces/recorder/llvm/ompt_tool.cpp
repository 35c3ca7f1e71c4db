// The OMPT tool that logs what the runtime really does, and tells calls when their kernel starts.
#include "traces/recorder/llvm/ompt_tool.h"

#include <optional>

#include "traces/recorder/call.h"
#include "traces/recorder/llvm/users_tool.h"
#include "traces/recorder/loader.h"
#include "traces/recorder/runtime.h"

namespace tofrom::recorder {
namespace {

constinit ompt::Tool* users_tool = nullptr;
TOFROM_THREAD_LOCAL std::uint64_t operation_began_ns = 0;

// For a user's tool with the plain callbacks. The runtime numbers its regions from 1, so these
// start far away.
std::uint64_t new_operation_id() {
  static constinit std::atomic<std::uint64_t> next{std::uint64_t{1} << 62};
  return next++;
}

std::optional<raw::Operation> reported(int type, void* source, int source_device, void* destination,
                                       int destination_device, std::size_t bytes) {
  raw::Operation operation{
      {}, destination_device, address_of(source), bytes, address_of(destination), 0, 0};
  const auto from_source = [&](OperationKind kind) {
    operation.kind = kind;
    operation.device = source_device;
    std::swap(operation.host, operation.device_address);
  };
  switch (type % ompt::data_async) {
    case ompt::data_alloc:
      operation.kind = OperationKind::allocate;
      break;
    case ompt::data_to_device:
      operation.kind = OperationKind::to_device;
      break;
    case ompt::data_from_device:
      from_source(OperationKind::from_device);
      break;
    case ompt::data_delete:
      from_source(OperationKind::free);
      break;
    case ompt::data_associate:
      operation.kind = OperationKind::associate;
      break;
    case ompt::data_disassociate:
      operation.kind = OperationKind::disassociate;
      break;
    default:
      return std::nullopt;
  }
  return operation;
}

// The user's tool runs outside the times that we take.
void on_data_operation(int endpoint, ompt::Data* task, ompt::Data* target, std::uint64_t* id,
                       int type, void* source, int source_device, void* destination,
                       int destination_device, std::size_t bytes, const void* code) {
  if (is_watchers_work) return;
  const bool records = runtime.is_llvm && runtime.records_truth && is_recording();
  std::optional<raw::Operation> operation;
  if (records)
    operation = reported(type, source, source_device, destination, destination_device, bytes);
  if (operation && endpoint != ompt::scope_begin) {
    operation->end_ns = clock_ns();
    operation->begin_ns = endpoint == ompt::scope_end ? operation_began_ns : operation->end_ns;
    log_operation(*operation);
    if (watcher != nullptr) watcher->after(*operation);
  }
  if (auto* emi = users_callback<ompt::DataOpEmi>(ompt::target_data_op_emi)) {
    emi(endpoint, task, target, id, type, source, source_device, destination, destination_device,
        bytes, code);
  } else if (auto* plain = users_callback<ompt::DataOp>(ompt::target_data_op);
             plain != nullptr && endpoint != ompt::scope_end) {
    plain(target->value, new_operation_id(), type, source, source_device, destination,
          destination_device, bytes, code);
  }
  if (!operation || endpoint != ompt::scope_begin) return;
  if (watcher != nullptr) watcher->before(*operation);
  operation_began_ns = clock_ns();
}

void on_submit(int endpoint, ompt::Data* target, std::uint64_t* id, unsigned teams) {
  Call* call = current_call;
  if (endpoint == ompt::scope_end && call != nullptr && call->runs_kernel()) {
    call->kernel_submitted();
  }
  if (auto* emi = users_callback<ompt::SubmitEmi>(ompt::target_submit_emi)) {
    emi(endpoint, target, id, teams);
  } else if (auto* plain = users_callback<ompt::Submit>(ompt::target_submit);
             plain != nullptr && endpoint != ompt::scope_end) {
    plain(target->value, new_operation_id(), teams);
  }
  if (endpoint == ompt::scope_begin && working_call() != nullptr) call->kernel_starts();
}

void on_device(int device, const char* type, void* handle, ompt::Lookup lookup,
               const char* documentation) {
  runtime.reports_devices = true;
  runtime.has_gpu |= std::strcmp(type, "generic-64bit") != 0;
  if (auto* users = users_callback<ompt::DeviceInitialize>(ompt::device_initialize)) {
    users(device, type, handle, lookup, documentation);
  }
}

int initialize(ompt::Lookup lookup, int host_device_number, ompt::Data* /*tool_data*/) {
  if (users_tool != nullptr) initialize_users_tool(*users_tool, lookup, host_device_number);
  auto* set = reinterpret_cast<ompt::SetCallback*>(lookup("ompt_set_callback"));
  set(ompt::device_initialize, reinterpret_cast<ompt::Function>(&on_device));
  set(ompt::target_submit_emi, reinterpret_cast<ompt::Function>(&on_submit));
  if (request().truth != Truth::none || users_tool != nullptr) {
    set(ompt::target_data_op_emi, reinterpret_cast<ompt::Function>(&on_data_operation));
  }
  return 1;
}

void finalize(ompt::Data* /*tool_data*/) {
  if (users_tool != nullptr) finalize_users_tool(*users_tool);
}

ompt::Tool* start_tool(unsigned openmp_version, const char* runtime_version) {
  static constinit ompt::Tool ours{&initialize, &finalize, {}};
  // A tool ahead of the recorder may pass the question on to it.
  static constinit bool searching = false;
  if (searching) {
    auto* next = reinterpret_cast<ompt::StartTool*>(find_real("ompt_start_tool"));
    return next != nullptr ? next(openmp_version, runtime_version) : nullptr;
  }
  const KeepErrno keep;
  searching = true;
  users_tool = start_users_tool(openmp_version, runtime_version);
  searching = false;
  return request().folder[0] != '\0' ? &ours : users_tool;
}

}  // namespace

TOFROM_HOOK ompt::Tool* ompt_start_tool(unsigned openmp_version, const char* runtime_version) {
  return start_tool(openmp_version, runtime_version);
}

void claim_ompt() {
  redirect_import("libomp.", "ompt_start_tool", reinterpret_cast<void*>(&start_tool));
}

}  // namespace tofrom::recorder
