// The rest of OMPT that a replay needs (OpenMP 5.2, chapter 19).
#pragma once

#include "traces/recorder/llvm/ompt_abi.h"

namespace tofrom::ompt {

inline constexpr unsigned openmp_5_2 = 202111;

// Events.
inline constexpr int thread_begin = 1;
inline constexpr int thread_end = 2;
inline constexpr int parallel_begin = 3;
inline constexpr int parallel_end = 4;
inline constexpr int task_create = 5;
inline constexpr int task_schedule = 6;
inline constexpr int implicit_task = 7;
inline constexpr int target = 8;
inline constexpr int device_finalize = 13;
inline constexpr int device_load = 14;
inline constexpr int device_unload = 15;
inline constexpr int sync_region_wait = 16;
inline constexpr int work = 20;
inline constexpr int sync_region = 23;
inline constexpr int target_emi = 33;

// Answers to a registration, besides `set_always`.
inline constexpr int set_error = 0;
inline constexpr int set_never = 1;
inline constexpr int set_sometimes = 3;
inline constexpr int set_sometimes_paired = 4;

inline constexpr int thread_initial = 1;
inline constexpr int task_initial = 0x1;
inline constexpr int task_target = 0x8;
inline constexpr int task_complete = 1;
inline constexpr int task_switch = 7;
inline constexpr int league_by_runtime = 0x40000002;
inline constexpr int work_distribute = 6;
inline constexpr int sync_taskwait = 5;
inline constexpr int state_work_serial = 0;
inline constexpr int state_undefined = 0x102;

struct Frame {
  Data exit, enter;
  int exit_flags, enter_flags;
};

using ThreadBegin = void(int type, Data* thread);
using ThreadEnd = void(Data* thread);
using ParallelBegin = void(Data* task, const Frame*, Data* parallel, unsigned requested, int flags,
                           const void* code);
using ParallelEnd = void(Data* parallel, Data* task, int flags, const void* code);
using TaskCreate = void(Data* parent, const Frame*, Data* task, int flags, int has_dependences,
                        const void* code);
using TaskSchedule = void(Data* prior, int status, Data* next);
using ImplicitTask = void(int endpoint, Data* parallel, Data* task, unsigned size, unsigned index,
                          int flags);
using Work = void(int type, int endpoint, Data* parallel, Data* task, std::uint64_t count,
                  const void* code);
using SyncRegion = void(int kind, int endpoint, Data* parallel, Data* task, const void* code);
using Target = void(int kind, int endpoint, int device, Data* task, std::uint64_t id,
                    const void* code);
using TargetEmi = void(int kind, int endpoint, int device, Data* task, Data* target_task,
                       Data* target, const void* code);
using DeviceFinalize = void(int device);
using DeviceLoad = void(int device, const char* file, std::int64_t offset, void* address_in_file,
                        std::size_t bytes, void* on_host, void* on_device, std::uint64_t module);
using DeviceUnload = void(int device, std::uint64_t module);
using BufferRequest = void(int device, void** buffer, std::size_t* bytes);
using BufferComplete = void(int device, void* buffer, std::size_t bytes, std::uint64_t begin,
                            int is_owned);

struct TargetRecord {
  int kind, endpoint, device;
  std::uint64_t task_id, target_id;
  const void* code;
};

struct DataRecord {
  std::uint64_t id;
  int type;
  void* source;
  int source_device;
  void* destination;
  int destination_device;
  std::size_t bytes;
  std::uint64_t end_time;
  const void* code;
};

struct KernelRecord {
  std::uint64_t id;
  unsigned requested_teams, granted_teams;
  std::uint64_t end_time;
};

/// `ompt_record_ompt_t`. Of the kinds that it can hold, none is larger than DataRecord.
struct TraceRecord {
  int type;
  std::uint64_t time, thread_id, target_id;
  union {
    DataRecord data;
    TargetRecord target;
    KernelRecord kernel;
  };
};

}  // namespace tofrom::ompt
