// Hooks for OpenACC's routines.
#include <cstdlib>
#include <new>
#include <utility>

#include "traces/recorder/gomp/directive.h"
#include "traces/recorder/gomp/runtime.h"
#include "traces/recorder/routine.h"

namespace tofrom::recorder::gomp {
namespace {

using std::size_t;
using DevicePointer = void*;

/// The Fortran routines are functions of libgomp's that call the C ones. This is who called them.
TOFROM_THREAD_LOCAL const CallSite* fortran_caller = nullptr;

template <class Function>
CallSite routine_site(Hooked<Function>& hooked, const CallSite& own) {
  return hooked.recorded(fortran_caller != nullptr ? *std::exchange(fortran_caller, nullptr) : own);
}

std::int32_t device_for(const CallSite& site) {
  return site.return_address != nullptr ? openacc_device() : host_device;
}

/// A routine that does what a directive with one item would.
class ClauseCall : public Call {
 public:
  ClauseCall(EntryPoint entry, const CallSite& site, abi::Kind kind, void* host, size_t bytes,
             int async)
      : Call(entry, site.return_address) {
    if (!*this) return;
    auto word = static_cast<unsigned short>(kind);
    Directive directive{entry, site, openacc_device(), {1, &host, &bytes, &word}};
    directive.queue = queue_numbered(async);
    directive.have_items_named();
    directive.begin(*this);
  }
};

/// Logs a call that only waits. `awaited` may be Queue::all.
class WaitCall : public DirectiveCall {
 public:
  WaitCall(EntryPoint entry, const CallSite& site, Queue awaited, int async = abi::synchronous)
      : DirectiveCall({.entry = entry,
                       .site = site,
                       .device = device_for(site),
                       .queue = queue_numbered(async),
                       .waits = {&awaited, 1}}) {}
};

/// What the thread is asking for, while the runtime chooses its device.
TOFROM_THREAD_LOCAL const Directive* pending_choice = nullptr;

// The call stays open, as does any that ends the process.
void log_failed_choice(int /*status*/, void* /*data*/) {
  alignas(DirectiveCall) static char call[sizeof(DirectiveCall)];
  if (pending_choice != nullptr) new (call) DirectiveCall(*pending_choice);
}

/// Logged afterwards, when the device is known. A negative `number` keeps the one in use.
template <class Forward>
void choose_device(EntryPoint entry, const CallSite& site, int type, int number, Forward forward) {
  if (site.return_address == nullptr) return forward();
  static constinit pthread_once_t once = PTHREAD_ONCE_INIT;
  pthread_once(&once, [] { on_exit(&log_failed_choice, nullptr); });
  const Directive asked{entry, site, device_asked_for(type, number)};
  pending_choice = &asked;
  forward();
  pending_choice = nullptr;
  openacc_device_chosen(type);
  // A thread that has a device keeps it when `acc_init` starts one of another type.
  if (entry == TOFROM_ENTRY("acc_init") && is_other_type(type))
    entry = TOFROM_ENTRY("acc_set_device_type");
  DirectiveCall({entry, site, openacc_device()}).end();
}

}  // namespace

/// Declares `hooked`, and the `entry` and `site` of the call.
#define OPENACC_ROUTINE(name)                            \
  TOFROM_HOOKED(name);                                   \
  constexpr EntryPoint entry = entry_point_named(#name); \
  const CallSite site = routine_site(hooked, TOFROM_CALLER)

#define CLAUSE_ASYNC_HOOK(name, kind)                                        \
  TOFROM_HOOK void name(void* host, size_t bytes, int async) {               \
    OPENACC_ROUTINE(name);                                                   \
    const ClauseCall call(entry, site, abi::Kind::kind, host, bytes, async); \
    hooked.real()(host, bytes, async);                                       \
  }

#define CLAUSE_HOOKS(name, kind)                                                        \
  CLAUSE_ASYNC_HOOK(name##_async, kind)                                                 \
  TOFROM_HOOK void name(void* host, size_t bytes) {                                     \
    OPENACC_ROUTINE(name);                                                              \
    const ClauseCall call(entry, site, abi::Kind::kind, host, bytes, abi::synchronous); \
    hooked.real()(host, bytes);                                                         \
  }

#define ENTER_HOOK(name, kind)                                                    \
  TOFROM_HOOK DevicePointer name(void* host, size_t bytes) {                      \
    OPENACC_ROUTINE(name);                                                        \
    ClauseCall call(entry, site, abi::Kind::kind, host, bytes, abi::synchronous); \
    void* address = hooked.real()(host, bytes);                                   \
    call.hand_back(0, address);                                                   \
    return address;                                                               \
  }

#define POINTER_HOOKS(name, kind)                                                      \
  TOFROM_HOOK void name(void* pointer) {                                               \
    OPENACC_ROUTINE(name);                                                             \
    const ClauseCall call(entry, site, abi::Kind::kind, pointer, 0, abi::synchronous); \
    hooked.real()(pointer);                                                            \
  }                                                                                    \
  TOFROM_HOOK void name##_async(void* pointer, int async) {                            \
    OPENACC_ROUTINE(name##_async);                                                     \
    const ClauseCall call(entry, site, abi::Kind::kind, pointer, 0, async);            \
    hooked.real()(pointer, async);                                                     \
  }

ENTER_HOOK(acc_copyin, to)
ENTER_HOOK(acc_pcopyin, to)
ENTER_HOOK(acc_present_or_copyin, to)
ENTER_HOOK(acc_create, alloc)
ENTER_HOOK(acc_pcreate, alloc)
ENTER_HOOK(acc_present_or_create, alloc)
CLAUSE_ASYNC_HOOK(acc_copyin_async, to)
CLAUSE_ASYNC_HOOK(acc_create_async, alloc)
CLAUSE_HOOKS(acc_copyout, from)
CLAUSE_HOOKS(acc_copyout_finalize, force_from)
CLAUSE_HOOKS(acc_delete, release)
CLAUSE_HOOKS(acc_delete_finalize, delete_)
CLAUSE_HOOKS(acc_update_device, force_to)
CLAUSE_HOOKS(acc_update_self, force_from)
POINTER_HOOKS(acc_attach, attach)
POINTER_HOOKS(acc_detach, detach)
POINTER_HOOKS(acc_detach_finalize, force_detach)

#define COPY_HOOK(name, to_device, from_device, async, more_parameters, more)               \
  TOFROM_HOOK void name(void* to, void* from, size_t bytes TOFROM_UNWRAP more_parameters) { \
    OPENACC_ROUTINE(name);                                                                  \
    const std::int32_t device = device_for(site);                                           \
    Call call(entry, site.return_address);                                                  \
    call.header.queue = queue_numbered(async);                                              \
    log_copy(call, site, {to, to_device}, {from, from_device}, bytes);                      \
    hooked.real()(to, from, bytes TOFROM_UNWRAP more);                                      \
  }
#define COPY_HOOKS(name, to_device, from_device)                    \
  COPY_HOOK(name, to_device, from_device, abi::synchronous, (), ()) \
  COPY_HOOK(name##_async, to_device, from_device, async, (, int async), (, async))

COPY_HOOKS(acc_memcpy_to_device, device, host_device)
COPY_HOOKS(acc_memcpy_from_device, host_device, device)
COPY_HOOKS(acc_memcpy_device, device, device)

TOFROM_HOOK void* acc_malloc(size_t bytes) {
  OPENACC_ROUTINE(acc_malloc);
  Routine call(entry, site, device_for(site), nullptr, bytes);
  void* block = hooked.real()(bytes);
  call.hand_back(0, block);
  return block;
}

TOFROM_HOOK void acc_free(void* block) {
  OPENACC_ROUTINE(acc_free);
  const Routine call(entry, site, device_for(site), nullptr, 0, block);
  hooked.real()(block);
}

TOFROM_HOOK void acc_map_data(void* host, void* block, size_t bytes) {
  OPENACC_ROUTINE(acc_map_data);
  Routine call(entry, site, device_for(site), host, bytes, block);
  hooked.real()(host, block, bytes);
  call.answer(true);
}

TOFROM_HOOK void acc_unmap_data(void* host) {
  OPENACC_ROUTINE(acc_unmap_data);
  Routine call(entry, site, device_for(site), host, 0);
  hooked.real()(host);
  call.answer(true);
}

TOFROM_HOOK int acc_is_present(void* host, size_t bytes) {
  OPENACC_ROUTINE(acc_is_present);
  Routine call(entry, site, device_for(site), host, bytes);
  const int present = hooked.real()(host, bytes);
  call.answer(present != 0);
  return present;
}

TOFROM_HOOK void* acc_deviceptr(void* host) {
  OPENACC_ROUTINE(acc_deviceptr);
  Routine call(entry, site, device_for(site), host, 0);
  void* address = hooked.real()(host);
  call.hand_back(0, address);
  call.answer(address != nullptr, address);
  return address;
}

TOFROM_HOOK void* acc_hostptr(void* address) {
  OPENACC_ROUTINE(acc_hostptr);
  Routine call(entry, site, device_for(site), nullptr, 0, address);
  void* host = hooked.real()(address);
  call.answer(host != nullptr, host);
  return host;
}

#define WAIT_HOOK(name, parameters, arguments, ...) \
  TOFROM_HOOK void name parameters {                \
    OPENACC_ROUTINE(name);                          \
    const WaitCall call(entry, site, __VA_ARGS__);  \
    hooked.real() arguments;                        \
  }

WAIT_HOOK(acc_wait, (int queue), (queue), queue_numbered(queue))
WAIT_HOOK(acc_async_wait, (int queue), (queue), queue_numbered(queue))
WAIT_HOOK(acc_wait_async, (int queue, int async), (queue, async), queue_numbered(queue), async)
WAIT_HOOK(acc_wait_all, (), (), Queue::all)
WAIT_HOOK(acc_async_wait_all, (), (), Queue::all)
WAIT_HOOK(acc_wait_all_async, (int async), (async), Queue::all, async)

// A test that finds the work done is as good as a wait. The others change nothing, and a program
// may make millions.
#define TEST_HOOK(name, parameters, arguments, awaited)         \
  TOFROM_HOOK int name parameters {                             \
    OPENACC_ROUTINE(name);                                      \
    const int is_done = hooked.real()(TOFROM_UNWRAP arguments); \
    if (is_done != 0) WaitCall(entry, site, awaited).end();     \
    return is_done;                                             \
  }

TEST_HOOK(acc_async_test, (int queue), (queue), queue_numbered(queue))
TEST_HOOK(acc_async_test_all, (), (), Queue::all)

TOFROM_HOOK int acc_get_device_type() {
  openacc_type_is_asked_for();
  return TOFROM_REAL(acc_get_device_type)();
}

TOFROM_HOOK void acc_init(int type) {
  OPENACC_ROUTINE(acc_init);
  choose_device(entry, site, type, -1, [&] { hooked.real()(type); });
}

TOFROM_HOOK void acc_set_device_type(int type) {
  OPENACC_ROUTINE(acc_set_device_type);
  choose_device(entry, site, type, -1, [&] { hooked.real()(type); });
}

TOFROM_HOOK void acc_set_device_num(int number, int type) {
  OPENACC_ROUTINE(acc_set_device_num);
  choose_device(entry, site, type, number, [&] { hooked.real()(number, type); });
}

// These give the thread a device if it has none, as a directive does.
#define PROPERTY_HOOK(name)                                                                    \
  TOFROM_HOOK size_t name(int number, int type, int property) {                                \
    TOFROM_HOOKED(name);                                                                       \
    size_t value = 0;                                                                          \
    choose_device(TOFROM_ENTRY("acc_get_property"), hooked.recorded(TOFROM_CALLER), 0, number, \
                  [&] { value = hooked.real()(number, type, property); });                     \
    return value;                                                                              \
  }

PROPERTY_HOOK(acc_get_property)
PROPERTY_HOOK(acc_get_property_string)

TOFROM_HOOK void acc_shutdown(int type) {
  OPENACC_ROUTINE(acc_shutdown);
  const std::int32_t own = device_for(site);
  // The runtime empties every device that some thread uses. Their frees may come in any order.
  for (std::int32_t device = 0; device < bindable_devices; ++device) {
    if (device != own && has_bound_thread(device)) DirectiveCall({entry, site, device}).end();
  }
  const DirectiveCall call({entry, site, own});
  hooked.real()(type);
  openacc_devices_released();
}

// None has more than four arguments, and all are addresses.
#define FORTRAN_HOOK(name)                                      \
  TOFROM_HOOK size_t name(void* a, void* b, void* c, void* d) { \
    const CallSite site = TOFROM_CALLER;                        \
    fortran_caller = &site;                                     \
    const size_t result = TOFROM_REAL(name)(a, b, c, d);        \
    fortran_caller = nullptr;                                   \
    return result;                                              \
  }
#define FORTRAN_RANGE_HOOKS(name) \
  FORTRAN_HOOK(name##_32_h_) FORTRAN_HOOK(name##_64_h_) FORTRAN_HOOK(name##_array_h_)
#define FORTRAN_CLAUSE_HOOKS(name) FORTRAN_RANGE_HOOKS(name) FORTRAN_RANGE_HOOKS(name##_async)

FORTRAN_CLAUSE_HOOKS(acc_copyin)
FORTRAN_CLAUSE_HOOKS(acc_create)
FORTRAN_CLAUSE_HOOKS(acc_copyout)
FORTRAN_CLAUSE_HOOKS(acc_delete)
FORTRAN_CLAUSE_HOOKS(acc_update_device)
FORTRAN_CLAUSE_HOOKS(acc_update_self)
FORTRAN_CLAUSE_HOOKS(acc_copyout_finalize)
FORTRAN_CLAUSE_HOOKS(acc_delete_finalize)
FORTRAN_RANGE_HOOKS(acc_present_or_copyin)
FORTRAN_RANGE_HOOKS(acc_present_or_create)
FORTRAN_RANGE_HOOKS(acc_is_present)
FORTRAN_HOOK(acc_wait_h_)
FORTRAN_HOOK(acc_wait_async_h_)
FORTRAN_HOOK(acc_wait_all_h_)
FORTRAN_HOOK(acc_wait_all_async_h_)
FORTRAN_HOOK(acc_async_test_h_)
FORTRAN_HOOK(acc_async_test_all_h_)
FORTRAN_HOOK(acc_init_h_)
FORTRAN_HOOK(acc_shutdown_h_)
FORTRAN_HOOK(acc_set_device_type_h_)
FORTRAN_HOOK(acc_set_device_num_h_)

}  // namespace tofrom::recorder::gomp
