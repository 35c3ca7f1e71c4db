// Hooks for OpenMP's device memory routines. Programs that use neither runtime can reach these too:
// their calls go on unrecorded, or fail if no library has the routine.
#include "traces/llvm_abi.h"
#include "traces/recorder/gomp/runtime.h"
#include "traces/recorder/loader.h"
#include "traces/recorder/routine.h"
#include "traces/recorder/runtime.h"

namespace tofrom::recorder {
namespace {

using std::size_t;
using std::uint64_t;
using Block = void*;

/// Where a call would have gone without the recorder. One process may hold both runtimes, so that
/// depends on who calls.
struct Route {
  const void* caller = nullptr;
  const char* symbol = nullptr;
  void* function = nullptr;
  bool is_llvms = false;
  bool is_libgomps = false;

  /// `site`, or none if the call is not to be recorded.
  CallSite recorded(const CallSite& site) const {
    const bool records =
        is_libgomps ? gomp::start_recording(function) : is_llvms && runtime.is_llvm;
    return records ? site : CallSite{};
  }
};

Route route_of(const void* caller, const char* symbol) {
  constexpr std::size_t route_count = 61;
  static TOFROM_THREAD_LOCAL Route routes[route_count];
  Route& route = routes[address_of(caller) % route_count];
  if (route.caller != caller || route.symbol != symbol) [[unlikely]] {
    void* function = find_beside(caller, symbol);
    if (function == nullptr) function = find_real(symbol);
    route = {caller, symbol, function, find_beside(function, llvm::telltale_symbol) != nullptr,
             gomp::is_libgomps(function)};
  }
  return route;
}

/// In the hook called `name`, declares `real`, the function to forward to, and `entry` and
/// `site` for its Call.
#define TOFROM_ROUTE(name)                                              \
  constexpr EntryPoint entry = entry_point_named(#name);                \
  const Route route = route_of(__builtin_return_address(0), #name);     \
  auto* const real = reinterpret_cast<decltype(name)*>(route.function); \
  const CallSite site = route.recorded(TOFROM_CALLER)

template <class Result, class... Parameters, class... Arguments>
Result forward(Result (*real)(Parameters...), Arguments... arguments) {
  if (real != nullptr) return real(arguments...);
  if constexpr (std::is_same_v<Result, int>) return -1;
  return Result();
}

std::int32_t numbered(int device) { return runtime.device_named(device); }

/// With no device, the host's number is also that of the device which the program would use.
class CopyCall : public Call {
 public:
  CopyCall(EntryPoint entry, const CallSite& site) : Call(entry, site.return_address) {
    header.traits = flag_if(gomp::library.falls_back, Trait::sides_unknown);
  }
};

// The runtime refuses a malformed rectangle, which is logged as one with no rows. One dimension
// past the limit is enough for a reader to refuse the rest.
void log_rectangle(Call& call, const CallSite& site, Side destination, Side source,
                   size_t element_bytes, int dimensions, const size_t* volume) {
  const auto is_whole = [](const Side& side) {
    return side.start != nullptr && side.offsets != nullptr && side.extents != nullptr;
  };
  const bool valid =
      is_whole(destination) && is_whole(source) && volume != nullptr && dimensions > 0;
  if (valid) {
    return log_copy(call, site, destination, source, element_bytes,
                    std::min(dimensions, dimension_limit + 1), volume);
  }
  constexpr size_t zeros[2] = {};
  for (Side* side : {&destination, &source}) side->offsets = side->extents = zeros;
  log_copy(call, site, destination, source, 0, 2, zeros);
}

}  // namespace

#define ALLOCATE_HOOK(name)                                      \
  TOFROM_HOOK Block name(size_t bytes, int device) {             \
    TOFROM_ROUTE(name);                                          \
    Routine call(entry, site, numbered(device), nullptr, bytes); \
    void* block = forward(real, bytes, device);                  \
    call.hand_back(0, block);                                    \
    return block;                                                \
  }

#define FREE_HOOK(name)                                                   \
  TOFROM_HOOK void name(void* block, int device) {                        \
    TOFROM_ROUTE(name);                                                   \
    const Routine call(entry, site, numbered(device), nullptr, 0, block); \
    forward(real, block, device);                                         \
  }

ALLOCATE_HOOK(omp_target_alloc)
ALLOCATE_HOOK(llvm_omp_target_alloc_device)
ALLOCATE_HOOK(llvm_omp_target_alloc_host)
ALLOCATE_HOOK(llvm_omp_target_alloc_shared)
FREE_HOOK(omp_target_free)
FREE_HOOK(llvm_omp_target_free_device)
FREE_HOOK(llvm_omp_target_free_host)
FREE_HOOK(llvm_omp_target_free_shared)

TOFROM_HOOK int omp_target_is_present(const void* host, int device) {
  TOFROM_ROUTE(omp_target_is_present);
  Routine call(entry, site, numbered(device), host, 0);
  const int present = real != nullptr ? real(host, device) : 0;
  call.answer(present != 0);
  return present;
}

TOFROM_HOOK int omp_target_is_accessible(const void* host, size_t bytes, int device) {
  TOFROM_ROUTE(omp_target_is_accessible);
  const Routine call(entry, site, numbered(device), host, bytes);
  return real != nullptr ? real(host, bytes, device) : 0;
}

TOFROM_HOOK void* omp_get_mapped_ptr(const void* host, int device) {
  TOFROM_ROUTE(omp_get_mapped_ptr);
  Routine call(entry, site, numbered(device), host, 0);
  void* mapped = forward(real, host, device);
  call.hand_back(0, mapped);
  call.answer(mapped != nullptr, mapped);
  return mapped;
}

TOFROM_HOOK int omp_target_associate_ptr(const void* host, const void* block, size_t bytes,
                                         size_t offset, int device) {
  TOFROM_ROUTE(omp_target_associate_ptr);
  Routine call(entry, site, numbered(device), host, bytes, block, offset);
  const int status = forward(real, host, block, bytes, offset, device);
  call.answer(status == 0);
  return status;
}

TOFROM_HOOK int omp_target_disassociate_ptr(const void* host, int device) {
  TOFROM_ROUTE(omp_target_disassociate_ptr);
  Routine call(entry, site, numbered(device), host, 0);
  const int status = forward(real, host, device);
  call.answer(status == 0);
  return status;
}

// Each directive logs its device, so this need not start a log.
TOFROM_HOOK void omp_set_default_device(int device) {
  const Route route = route_of(__builtin_return_address(0), "omp_set_default_device");
  const bool records = route.is_libgomps && gomp::has_started();
  Call call(TOFROM_ENTRY("omp_set_default_device"), records ? route.caller : nullptr);
  call.header.device = numbered(device);
  if (call) call.begin(host_device, [](Appender& /*log*/) {});
  forward(reinterpret_cast<void (*)(int)>(route.function), device);
}

// An asynchronous routine only creates a task. Its call ends in the log before that task can run,
// and the task's operations are logged as background work.

TOFROM_HOOK void* omp_target_memset(void* start, int value, size_t bytes, int device) {
  TOFROM_ROUTE(omp_target_memset);
  const Routine call(entry, site, numbered(device), start, bytes);
  return forward(real, start, value, bytes, device);
}

TOFROM_HOOK void* omp_target_memset_async(void* start, int value, size_t bytes, int device,
                                          int depends, void* depend_list) {
  TOFROM_ROUTE(omp_target_memset_async);
  Routine(entry, site, numbered(device), start, bytes).end();
  return forward(real, start, value, bytes, device, depends, depend_list);
}

#define COPY_PARAMETERS                                                                          \
  void *to, const void *from, size_t bytes, size_t to_offset, size_t from_offset, int to_device, \
      int from_device
#define COPY to, from, bytes, to_offset, from_offset, to_device, from_device

TOFROM_HOOK int omp_target_memcpy(COPY_PARAMETERS) {
  TOFROM_ROUTE(omp_target_memcpy);
  CopyCall call(entry, site);
  log_copy(call, site, {to, numbered(to_device), to_offset},
           {from, numbered(from_device), from_offset}, bytes);
  return forward(real, COPY);
}

TOFROM_HOOK int omp_target_memcpy_async(COPY_PARAMETERS, int depends, void* depend_list) {
  TOFROM_ROUTE(omp_target_memcpy_async);
  CopyCall call(entry, site);
  log_copy(call, site, {to, numbered(to_device), to_offset},
           {from, numbered(from_device), from_offset}, bytes);
  call.end();
  return forward(real, COPY, depends, depend_list);
}

#define RECTANGLE_PARAMETERS                                                              \
  void *to, const void *from, size_t element_bytes, int dimensions, const size_t *volume, \
      const size_t *to_offsets, const size_t *from_offsets, const size_t *to_extents,     \
      const size_t *from_extents, int to_device, int from_device
#define RECTANGLE                                                                                  \
  to, from, element_bytes, dimensions, volume, to_offsets, from_offsets, to_extents, from_extents, \
      to_device, from_device

TOFROM_HOOK int omp_target_memcpy_rect(RECTANGLE_PARAMETERS) {
  TOFROM_ROUTE(omp_target_memcpy_rect);
  CopyCall call(entry, site);
  log_rectangle(call, site, {to, numbered(to_device), 0, to_offsets, to_extents},
                {from, numbered(from_device), 0, from_offsets, from_extents}, element_bytes,
                dimensions, volume);
  return forward(real, RECTANGLE);
}

TOFROM_HOOK int omp_target_memcpy_rect_async(RECTANGLE_PARAMETERS, int depends, void* depend_list) {
  TOFROM_ROUTE(omp_target_memcpy_rect_async);
  CopyCall call(entry, site);
  log_rectangle(call, site, {to, numbered(to_device), 0, to_offsets, to_extents},
                {from, numbered(from_device), 0, from_offsets, from_extents}, element_bytes,
                dimensions, volume);
  call.end();
  return forward(real, RECTANGLE, depends, depend_list);
}

}  // namespace tofrom::recorder
