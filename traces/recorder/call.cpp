#include "traces/recorder/call.h"

#include "traces/recorder/definitions.h"
#include "traces/recorder/runtime.h"

namespace tofrom::recorder {

// A kernel on the host device runs in the calling thread, and what it calls is the program's.
Call::Call(EntryPoint entry, const void* caller)
    : active_(caller != nullptr && is_recording() && working_call() == nullptr) {
  if (!active_) return;
  current_call = this;
  // What the recorder does from here on must not pass for the program's own work.
  header.time_ns = clock_ns();
  header.entry = entry;
  header.caller = address_of(caller);
  if (watcher != nullptr) watcher->call_opens(*this);
  define_caller(caller);
}

void Call::hand_back(std::int32_t index, const void* device_address) {
  if (!active_) return;
  Appender().add(raw::Kind::result,
                 raw::Value{address_of(device_address), static_cast<std::uint64_t>(index)});
}

void Call::answer(bool yes, const void* device_address) {
  if (!active_ || !runtime.records_truth) return;
  Appender().add(raw::Kind::operation, raw::Operation{OperationKind::answer, header.device, 0, yes,
                                                      address_of(device_address), 0, 0});
}

// The record comes before the turn ends, so that the log's order is the order of the turns.
void Call::suspend(std::uint32_t task) {
  if (!active_) return;
  if (watcher != nullptr) watcher->call_ends(*this);
  const raw::Value time{clock_ns(), task};
  Appender().add(raw::Kind::end, time);
  turn_.give_up();
  current_call = outer_;
  active_ = false;
}

void Call::kernel_starts() {
  if (watcher != nullptr) watcher->kernel_starts(*this);
  const raw::Value time{clock_ns(), 0};
  Appender().add(raw::Kind::launch, time);
  turn_.give_up();
  runs_kernel_ = true;
}

void Call::kernel_submitted() {
  const raw::Value time{clock_ns(), 0};
  runs_kernel_ = false;
  go_on();
  Appender().add(raw::Kind::resume, time);
  if (watcher != nullptr) watcher->kernel_is_submitted(*this);
}

}  // namespace tofrom::recorder
