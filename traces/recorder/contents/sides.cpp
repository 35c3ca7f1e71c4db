#include "traces/recorder/contents/sides.h"

#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

#include <cstdlib>
#include <cstring>

#include "traces/llvm_abi.h"
#include "traces/recorder/gomp/plugins.h"
#include "traces/recorder/guest.h"
#include "traces/recorder/loader.h"
#include "traces/recorder/runtime.h"

namespace tofrom::recorder::contents {
namespace {

using Copy = int(void*, const void*, size_t, size_t, size_t, int, int);
using MappedAddress = void*(const void*, int);
constinit Copy* llvm_copy = nullptr;
constinit MappedAddress* llvm_mapped_address = nullptr;
constinit bool treats_all_as_gpus = false;
constinit bool llvm_prints_copies = false;

int has_no_task_team(int /*thread*/) { return 0; }

}  // namespace

pid_t own_thread() { return known_thread != 0 ? known_thread : known_thread = gettid(); }

size_t read_host(void* to, uint64_t from, size_t bytes) {
  const iovec local{to, bytes};
  const iovec remote{bytes_at(from), bytes};
  const long got = syscall(SYS_process_vm_readv, own_thread(), &local, 1UL, &remote, 1UL, 0UL);
  return static_cast<size_t>(std::max(got, 0L));
}

void meet_devices() {
  treats_all_as_gpus = std::getenv("TOFROM_CONTENTS_AS_ON_GPU") != nullptr;
  if (!runtime.is_llvm) return;
  const void* inside = find_real(llvm::telltale_symbol);
  llvm_copy = reinterpret_cast<Copy*>(find_beside(inside, "omp_target_memcpy"));
  llvm_mapped_address = reinterpret_cast<MappedAddress*>(find_beside(inside, "omp_get_mapped_ptr"));
  if (is_cpu(0)) return;
  // To print a copy the runtime takes its table's lock, which it holds when it allocates.
  constexpr long copies_bit = 0x20;
  const char* info = std::getenv("LIBOMPTARGET_INFO");
  llvm_prints_copies = info != nullptr && (std::strtol(info, nullptr, 0) & copies_bit) != 0;
  // A `nowait` call then returns only when the device has done its work (TaskAsyncInfoWrapperTy).
  redirect_import("libomptarget.so", "__kmpc_omp_has_task_team",
                  reinterpret_cast<void*>(&has_no_task_team));
}

bool is_cpu(int device) {
  return !treats_all_as_gpus &&
         (runtime.is_llvm ? !runtime.has_gpu : !gomp::needs_device_code(device));
}

bool is_reachable(int device) {
  return !runtime.is_llvm || is_cpu(device) || (llvm_copy != nullptr && !llvm_prints_copies);
}

// The CPU device keeps a declared variable somewhere other than at its device address.
const std::byte* view_device(int device, Extent there, bool is_declared, std::byte* scratch) {
  const std::byte* from = bytes_at(there.begin);
  if (is_cpu(device) && (runtime.is_llvm || !is_declared)) return from;
  const bool is_read =
      runtime.is_llvm
          ? llvm_copy(scratch, from, there.bytes(), 0, 0, runtime.device_count, device) == 0
          : gomp::copy_from_device(device, scratch, from, there.bytes());
  return is_read ? scratch : nullptr;
}

void write_device(int device, uint64_t to, const void* from, size_t bytes) {
  if (runtime.is_llvm) {
    llvm_copy(bytes_at(to), from, bytes, 0, 0, device, runtime.device_count);
  } else {
    gomp::copy_to_device(device, bytes_at(to), from, bytes);
  }
}

// Under unified memory a variable may be its own device copy.
uint64_t llvm_address_of(int device, uint64_t variable) {
  if (llvm_mapped_address == nullptr) return 0;
  const uint64_t address = address_of(llvm_mapped_address(bytes_at(variable), device));
  return address != variable ? address : 0;
}

}  // namespace tofrom::recorder::contents
