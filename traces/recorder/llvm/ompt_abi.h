// The little of OMPT that the recorder uses (OpenMP 5.2, chapter 19), so that building it needs no
// OpenMP headers.
#pragma once

#include <cstddef>
#include <cstdint>

namespace tofrom::ompt {

union Data {
  std::uint64_t value;
  void* pointer;
};

using Function = void (*)();
using Lookup = Function (*)(const char* name);
using SetCallback = int(int event, Function callback);
using GetCallback = int(int event, Function* callback);

struct Tool {
  int (*initialize)(Lookup lookup, int host_device_number, Data* tool_data);
  void (*finalize)(Data* tool_data);
  Data data;
};
using StartTool = Tool*(unsigned openmp_version, const char* runtime_version);

// Events.
inline constexpr int target_data_op = 9;
inline constexpr int target_submit = 10;
inline constexpr int device_initialize = 12;
inline constexpr int target_data_op_emi = 34;
inline constexpr int target_submit_emi = 35;
inline constexpr int event_limit = 64;

// An answer to a registration.
inline constexpr int set_always = 5;

// Endpoints; 3 is both.
inline constexpr int scope_begin = 1;
inline constexpr int scope_end = 2;

// Data operations; 16 more for their asynchronous forms.
inline constexpr int data_alloc = 1;
inline constexpr int data_to_device = 2;
inline constexpr int data_from_device = 3;
inline constexpr int data_delete = 4;
inline constexpr int data_associate = 5;
inline constexpr int data_disassociate = 6;
inline constexpr int data_async = 16;

using DataOpEmi = void(int endpoint, Data* task, Data* target, std::uint64_t* id, int type,
                       void* source, int source_device, void* destination, int destination_device,
                       std::size_t bytes, const void* code);
using DataOp = void(std::uint64_t target_id, std::uint64_t id, int type, void* source,
                    int source_device, void* destination, int destination_device, std::size_t bytes,
                    const void* code);
using SubmitEmi = void(int endpoint, Data* target, std::uint64_t* id, unsigned teams);
using Submit = void(std::uint64_t target_id, std::uint64_t id, unsigned teams);
using DeviceInitialize = void(int device, const char* type, void* handle, Lookup lookup,
                              const char* documentation);

}  // namespace tofrom::ompt
