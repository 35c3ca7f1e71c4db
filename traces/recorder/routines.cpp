// Hooks for the device memory routines. Programs that do not use libomptarget can reach these too:
// their calls go on unrecorded, or fail if no library has the routine.
#include "traces/llvm_abi.h"
#include "traces/recorder/call.h"
#include "traces/recorder/loader.h"
#include "traces/recorder/runtime.h"

namespace tofrom::recorder {
namespace {

using std::size_t;
using std::uint64_t;
using Block = void*;

/// Where a call would have gone without the recorder. libgomp has these routines too, and one
/// process may hold both runtimes, so that depends on who calls.
struct Route {
  const void* caller = nullptr;
  const char* symbol = nullptr;
  void* function = nullptr;
  /// `caller` if the call goes to libomptarget, else null.
  const void* recorded_caller = nullptr;
};

Route route_of(const void* caller, const char* symbol) {
  constexpr std::size_t route_count = 61;
  static TOFROM_THREAD_LOCAL Route routes[route_count];
  Route& route = routes[address_of(caller) % route_count];
  if (route.caller != caller || route.symbol != symbol) [[unlikely]] {
    void* function = find_beside(caller, symbol);
    if (function == nullptr) function = find_real(symbol);
    const bool is_llvms = find_beside(function, llvm::telltale_symbol) != nullptr;
    route = {caller, symbol, function, is_llvms ? caller : nullptr};
  }
  return route;
}

/// In the hook called `name`, declares `real`, the function to forward to, and `entry` and
/// `caller` for its Call.
#define TOFROM_ROUTE(name)                                              \
  constexpr EntryPoint entry = entry_point_named(#name);                \
  const Route route = route_of(__builtin_return_address(0), #name);     \
  auto* const real = reinterpret_cast<decltype(name)*>(route.function); \
  const void* const caller = route.recorded_caller

template <class Result, class... Parameters, class... Arguments>
Result forward(Result (*real)(Parameters...), Arguments... arguments) {
  if (real != nullptr) return real(arguments...);
  if constexpr (std::is_same_v<Result, int>) return -1;
  return Result();
}

/// A call with one item, logged on construction.
class Routine : public Call {
 public:
  Routine(EntryPoint entry, const void* caller, int device, const void* host, size_t bytes,
          const void* device_address = nullptr, uint64_t offset = 0)
      : Call(entry, caller),
        host_(const_cast<void*>(host)),
        size_(static_cast<std::int64_t>(bytes)) {
    if (!*this) return;
    header.device = runtime.device_named(device);
    if (host != nullptr) items = {1, &host_, &host_, &size_, &type_};
    begin(header.device, [&](Appender& log) {
      log.add(raw::Kind::item, raw::Item{address_of(host), address_of(host), bytes, 0, 0,
                                         address_of(device_address)});
      if (offset != 0) log.add_words(&offset, sizeof offset);
    });
  }
  Routine(const Routine&) = delete;
  // Other threads read `items` until the turn ends.
  ~Routine() { end(); }

 private:
  void* host_;
  std::int64_t size_;
  std::int64_t type_ = 0;
};

struct Side {
  const void* start;
  int device;
  size_t offset = 0;
  // For a rectangle.
  const size_t* offsets = nullptr;
  const size_t* extents = nullptr;
};

void log_copy(Call& call, Side destination, Side source, size_t bytes, int dimensions = 0,
              const size_t* volume = nullptr) {
  if (!call) return;
  call.header.device = runtime.device_named(destination.device);
  call.header.other = runtime.device_named(source.device);
  const int device = call.header.device != host_device ? call.header.device : call.header.other;
  call.begin(device, [&](Appender& log) {
    for (const Side& side : {destination, source}) {
      log.add(raw::Kind::item, raw::Item{address_of(side.start),
                                         address_of(side.start) + side.offset, bytes, 0, 0, 0});
      for (int d = 0; d < dimensions; ++d) {
        const uint64_t words[] = {side.offsets[d], volume[d], side.extents[d]};
        log.add_words(words, sizeof words);
      }
    }
  });
}

// The runtime refuses a malformed rectangle, which is logged as a copy of nothing.
void log_rectangle(Call& call, Side destination, Side source, size_t element_bytes, int dimensions,
                   const size_t* volume) {
  const auto is_whole = [](const Side& side) {
    return side.start != nullptr && side.offsets != nullptr && side.extents != nullptr;
  };
  const bool valid = is_whole(destination) && is_whole(source) && volume != nullptr &&
                     dimensions > 0 && dimensions <= dimension_limit;
  log_copy(call, destination, source, valid ? element_bytes : 0, valid ? dimensions : 0, volume);
}

}  // namespace

#define ALLOCATE_HOOK(name)                              \
  TOFROM_HOOK Block name(size_t bytes, int device) {     \
    TOFROM_ROUTE(name);                                  \
    Routine call(entry, caller, device, nullptr, bytes); \
    void* block = forward(real, bytes, device);          \
    call.hand_back(0, block);                            \
    return block;                                        \
  }

#define FREE_HOOK(name)                                           \
  TOFROM_HOOK void name(void* block, int device) {                \
    TOFROM_ROUTE(name);                                           \
    const Routine call(entry, caller, device, nullptr, 0, block); \
    forward(real, block, device);                                 \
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
  Routine call(entry, caller, device, host, 0);
  const int present = real != nullptr ? real(host, device) : 0;
  call.answer(present != 0);
  return present;
}

TOFROM_HOOK int omp_target_is_accessible(const void* host, size_t bytes, int device) {
  TOFROM_ROUTE(omp_target_is_accessible);
  const Routine call(entry, caller, device, host, bytes);
  return real != nullptr ? real(host, bytes, device) : 0;
}

TOFROM_HOOK void* omp_get_mapped_ptr(const void* host, int device) {
  TOFROM_ROUTE(omp_get_mapped_ptr);
  Routine call(entry, caller, device, host, 0);
  void* mapped = forward(real, host, device);
  call.hand_back(0, mapped);
  call.answer(mapped != nullptr, mapped);
  return mapped;
}

TOFROM_HOOK int omp_target_associate_ptr(const void* host, const void* block, size_t bytes,
                                         size_t offset, int device) {
  TOFROM_ROUTE(omp_target_associate_ptr);
  Routine call(entry, caller, device, host, bytes, block, offset);
  const int status = forward(real, host, block, bytes, offset, device);
  call.answer(status == 0);
  return status;
}

TOFROM_HOOK int omp_target_disassociate_ptr(const void* host, int device) {
  TOFROM_ROUTE(omp_target_disassociate_ptr);
  Routine call(entry, caller, device, host, 0);
  const int status = forward(real, host, device);
  call.answer(status == 0);
  return status;
}

// An asynchronous routine only creates a task. Its call ends in the log before that task can run,
// and the task's operations are logged as background work.

TOFROM_HOOK void* omp_target_memset(void* start, int value, size_t bytes, int device) {
  TOFROM_ROUTE(omp_target_memset);
  const Routine call(entry, caller, device, start, bytes);
  return forward(real, start, value, bytes, device);
}

TOFROM_HOOK void* omp_target_memset_async(void* start, int value, size_t bytes, int device,
                                          int depends, void* depend_list) {
  TOFROM_ROUTE(omp_target_memset_async);
  Routine(entry, caller, device, start, bytes).end();
  return forward(real, start, value, bytes, device, depends, depend_list);
}

#define COPY_PARAMETERS                                                                          \
  void *to, const void *from, size_t bytes, size_t to_offset, size_t from_offset, int to_device, \
      int from_device
#define COPY to, from, bytes, to_offset, from_offset, to_device, from_device

TOFROM_HOOK int omp_target_memcpy(COPY_PARAMETERS) {
  TOFROM_ROUTE(omp_target_memcpy);
  Call call(entry, caller);
  log_copy(call, {to, to_device, to_offset}, {from, from_device, from_offset}, bytes);
  return forward(real, COPY);
}

TOFROM_HOOK int omp_target_memcpy_async(COPY_PARAMETERS, int depends, void* depend_list) {
  TOFROM_ROUTE(omp_target_memcpy_async);
  Call call(entry, caller);
  log_copy(call, {to, to_device, to_offset}, {from, from_device, from_offset}, bytes);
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
  Call call(entry, caller);
  log_rectangle(call, {to, to_device, 0, to_offsets, to_extents},
                {from, from_device, 0, from_offsets, from_extents}, element_bytes, dimensions,
                volume);
  return forward(real, RECTANGLE);
}

TOFROM_HOOK int omp_target_memcpy_rect_async(RECTANGLE_PARAMETERS, int depends, void* depend_list) {
  TOFROM_ROUTE(omp_target_memcpy_rect_async);
  Call call(entry, caller);
  log_rectangle(call, {to, to_device, 0, to_offsets, to_extents},
                {from, from_device, 0, from_offsets, from_extents}, element_bytes, dimensions,
                volume);
  call.end();
  return forward(real, RECTANGLE, depends, depend_list);
}

}  // namespace tofrom::recorder
