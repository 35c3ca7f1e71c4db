#include "replay/ompt_host/tracing.h"

#include <bitset>
#include <cstring>
#include <map>
#include <mutex>

#include "replay/ompt_host/runtime.h"

namespace tofrom::ompt {
namespace {

struct Tracer {
  int device = 0;
  std::bitset<event_limit> wanted{};
  bool is_paused = false;
  /// Null while no trace is running.
  BufferRequest* request = nullptr;
  BufferComplete* complete = nullptr;
  char* buffer = nullptr;
  std::size_t capacity = 0;
  std::size_t used = 0;

  // A cursor is a record's address.
  void flush() {
    if (buffer == nullptr) return;
    char* const full = std::exchange(buffer, nullptr);
    complete(device, full, std::exchange(used, 0), reinterpret_cast<std::uint64_t>(full), 1);
  }
};

std::map<int, Tracer> tracers;
/// Tools flush from threads of their own, and from within their callbacks.
std::recursive_mutex tracers_lock;

template <class Change>
int for_each_tracer(void* handle, Change change) {
  const std::lock_guard lock(tracers_lock);
  for (auto& [device, tracer] : tracers) {
    if (handle == nullptr || handle == &tracer) change(tracer);
  }
  return 1;
}

/// Type 0 stands for all.
int set_trace(void* handle, unsigned enables, unsigned type) {
  const std::initializer_list<unsigned> plain{target, target_data_op, target_submit};
  const std::initializer_list<unsigned> emi{target_emi, target_data_op_emi, target_submit_emi};
  std::bitset<event_limit> types;
  for (const unsigned each : plain) types[each] = type == each || type == 0;
  for (const unsigned each : emi) types[each] = type == each || (type == 0 && enables == 0);
  for_each_tracer(handle, [&](Tracer& tracer) {
    tracer.wanted = enables != 0 ? tracer.wanted | types : tracer.wanted & ~types;
  });
  return types.any() ? set_always : set_never;
}

int start_trace(void* handle, BufferRequest* request, BufferComplete* complete) {
  if (request == nullptr || complete == nullptr) return 0;
  return for_each_tracer(handle, [&](Tracer& tracer) {
    tracer.flush();
    tracer.request = request;
    tracer.complete = complete;
  });
}

int pause_trace(void* handle, int pauses) {
  return for_each_tracer(handle, [&](Tracer& tracer) { tracer.is_paused = pauses != 0; });
}

int flush_trace(void* handle) {
  return for_each_tracer(handle, [](Tracer& tracer) { tracer.flush(); });
}

int advance_cursor(void* /*handle*/, void* buffer, std::size_t bytes, std::uint64_t current,
                   std::uint64_t* next) {
  *next = current + sizeof(TraceRecord);
  return *next + sizeof(TraceRecord) <= reinterpret_cast<std::uint64_t>(buffer) + bytes ? 1 : 0;
}

}  // namespace

void* handle_of(int device) {
  const std::lock_guard lock(tracers_lock);
  return &tracers.try_emplace(device, Tracer{device}).first->second;
}

int stop_tracing(void* handle) {
  return for_each_tracer(handle, [](Tracer& tracer) {
    tracer.request = nullptr;
    tracer.flush();
  });
}

Function look_up_for_device(const char* name) {
  static constexpr int record_ompt = 1;
  return find_named(
      name,
      {{"ompt_set_trace_ompt", set_trace},
       {"ompt_set_trace_native", [](void*, int, int) { return set_never; }},
       {"ompt_start_trace", start_trace},
       {"ompt_pause_trace", pause_trace},
       {"ompt_flush_trace", flush_trace},
       {"ompt_stop_trace", stop_tracing},
       {"ompt_advance_buffer_cursor", advance_cursor},
       {"ompt_get_record_type", [](void*, std::uint64_t) { return record_ompt; }},
       {"ompt_get_record_ompt",
        [](void*, std::uint64_t at) { return reinterpret_cast<void*>(at); }},
       {"ompt_get_record_native", [](void*, std::uint64_t, void*) -> void* { return nullptr; }},
       {"ompt_get_record_abstract", [](void*) -> void* { return nullptr; }},
       {"ompt_get_device_num_procs", [](void*) { return 1; }},
       {"ompt_get_device_time", [](void*) { return runtime.now_ns.load(); }},
       {"ompt_translate_time", [](void*, std::uint64_t ns) { return seconds_in(ns); }}});
}

void trace(int device, TraceRecord record, int emi_type) {
  const std::lock_guard lock(tracers_lock);
  Tracer& tracer = tracers.at(device);
  const auto wants = [&](int type) { return tracer.wanted[static_cast<std::size_t>(type)]; };
  if (wants(emi_type)) record.type = emi_type;
  if (tracer.request == nullptr || tracer.is_paused || !wants(record.type)) return;
  if (tracer.buffer == nullptr) {
    void* buffer = nullptr;
    tracer.capacity = 0;
    tracer.request(device, &buffer, &tracer.capacity);
    // A tool that gives no room loses the record.
    if (buffer == nullptr || tracer.capacity == 0) return;
    tracer.buffer = static_cast<char*>(buffer);
  }
  if (tracer.capacity >= sizeof record) {
    std::memcpy(tracer.buffer + tracer.used, &record, sizeof record);
    tracer.used += sizeof record;
  }
  if (tracer.capacity - tracer.used < sizeof record) tracer.flush();
}

}  // namespace tofrom::ompt
