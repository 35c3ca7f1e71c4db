// The program that stands in for the application. It runs under the recorder, loads a runtime once,
// and forks a process for each script of steps.
#pragma once

#include <dlfcn.h>

#include <cstdint>
#include <string>

#include "traces/rerun/script.h"

namespace tofrom::runner {

struct Runtime {
  void* library = nullptr;
  /// libgomp's device.
  void* plugin = nullptr;
  bool is_gcc = false;
  int release = 0;
};
inline constinit Runtime runtime;

/// What a program would call, which is the recorder's hook if there is one.
template <class Function>
Function* recorded(const char* symbol) {
  return reinterpret_cast<Function*>(dlsym(RTLD_DEFAULT, symbol));
}

/// The runtime's own function, for a call that is no part of the trace.
template <class Function>
Function* unrecorded(const char* symbol) {
  return reinterpret_cast<Function*>(dlsym(runtime.library, symbol));
}

// main.cpp

/// Ends the process, and tells `tofrom` why.
[[noreturn]] void fail(const std::string& cause);
/// Forks. The child serves `channel`, unless that is 0. Returns the descriptor to read steps from
/// in each process that the child starts, and -1 in the caller.
int fork_server(std::uint32_t channel);

// memory.cpp

/// Reserves the synthetic host memory, unless the process has inherited it.
void reserve_host_memory(std::uint64_t bytes);
std::uint64_t host_address(std::uint64_t offset);
bool holds_host_word(std::uint64_t address);
void store_word(std::uint64_t offset, std::uint64_t value);
/// Keeps the loaded runtime from moving any of the trace's bytes, and from needing memory for them.
void confine_runtime();
/// Finds the copies that are libomptarget's transfers, by making one each way.
void find_transfers(int host_number);

// images.cpp

/// Registers the image that holds the kernel, and returns what the runtime knows the kernel by.
void* register_kernel(void (*kernel)());
void register_image(const rerun::Step& step);
void unregister_image(const rerun::Step& step);

// sightings.cpp

/// Without that file in `folder`, the functions below do nothing.
void open_sightings(const std::string& folder);
void see_call_begin(const rerun::Step& step);
void see_call_end(const rerun::Step& step, std::uint64_t result);
void see_upload(const void* device, const void* host, std::size_t bytes);
void see_download(const void* host, const void* device, std::size_t bytes);
/// A copy of the runtime's own, which is no transfer.
void see_write_to_host(const void* host, std::size_t bytes);

// steps.cpp

/// Brings the runtime to where every script starts, and returns how many devices it has.
int warm_up();
[[noreturn]] void run_steps(int descriptor);

}  // namespace tofrom::runner
