// Hooks for the calls that GCC makes for OpenMP's directives.
#include <utility>

#include "traces/recorder/gomp/data_tasks.h"
#include "traces/recorder/gomp/kernel_tasks.h"
#include "traces/recorder/gomp/runtime.h"
#include "traces/recorder/runtime.h"

namespace tofrom::recorder::gomp {
namespace {

using std::size_t;
using Kernel = void(void*);

// A construct that `if` keeps on the host must not have libgomp start its plugins.
template <class Function>
Directive directive_of(Hooked<Function>& hooked, EntryPoint entry, const CallSite& site, int device,
                       const Items& items, unsigned flags = 0) {
  if (device == abi::host_fallback && !has_started()) return {};
  Directive directive{entry, hooked.recorded(site), host_device, items};
  if (directive.site.return_address == nullptr) return directive;
  const bool by_default = device == abi::default_device;
  if (device != abi::host_fallback) {
    directive.device = runtime.device_named(by_default ? library.default_device() : device);
  }
  directive.traits = flag_if(by_default, Trait::default_device) |
                     flag_if((flags & abi::nowait) != 0, Trait::nowait);
  return directive;
}

bool reaches_a_plugin(const Directive& directive) {
  return directive.site.return_address != nullptr && !library.falls_back && directive.device >= 0 &&
         directive.device < runtime.device_count;
}

/// Other calls that reach no plugin end in the log before the host runs their kernel or other
/// tasks.
bool is_refused(const Directive& directive) {
  return (runtime.is_mandatory && directive.device != host_device) ||
         (directive.device == abi::invalid_device && library.release >= 13);
}

// Each word names a value for all devices or for one kind, and holds it or is followed by it.
void read_launch_sizes(void* const* words, Directive& kernel) {
  constexpr std::intptr_t value_follows = 0x80;
  constexpr std::intptr_t teams_for_all = 0x100;
  constexpr std::intptr_t thread_limit_for_all = 0x200;
  for (; words != nullptr && *words != nullptr; ++words) {
    const auto word = reinterpret_cast<std::intptr_t>(*words);
    const auto value = static_cast<std::int32_t>(
        (word & value_follows) != 0 ? reinterpret_cast<std::intptr_t>(*++words) : word >> 16);
    const std::intptr_t name = word & 0xffff & ~value_follows;
    if (name == teams_for_all) kernel.teams = value;
    if (name == thread_limit_for_all) kernel.thread_limit = value;
  }
}

/// `forward(device)` makes the real call.
template <class Forward>
void launch(Directive kernel, int device, bool may_wait, Forward forward) {
  if (!reaches_a_plugin(kernel)) {
    DirectiveCall call(kernel);
    if (!is_refused(kernel)) call.end();
    forward(device);
    return;
  }
  // The tag of a task that may wait takes the place of the default device. From release 13 it
  // matters whether a kernel that then runs here has named its device.
  if (may_wait && library.release >= 13 && !has(kernel.traits, Trait::nowait)) {
    kernel.traits = Trait::none;
  }
  const KernelSubmission submission(kernel, may_wait);
  forward(may_wait ? kernel.device : device);
}

/// `forward(device, items, dependences)` makes the real call.
template <class Forward>
void move_data(const Directive& directive, int device, const Items& items, void** dependences,
               Forward forward) {
  const bool waits = dependences != nullptr && directive.site.return_address != nullptr;
  if (waits && !reaches_a_plugin(directive)) {
    DirectiveCall call(directive);
    if (!is_refused(directive)) call.end();
    forward(device, items, dependences);
  } else if (waits && has(directive.traits, Trait::nowait) && library.in_final_task() == 0) {
    forward(directive.device, Items{}, nullptr);  // Starts the device.
    const DataSubmission submission(directive);
    forward(directive.device, items, dependences);
  } else {
    // Other tasks run during the wait, so it must come before the turn.
    if (waits && library.wait_for_dependences != nullptr)
      library.wait_for_dependences(std::exchange(dependences, nullptr));
    const DirectiveCall call(directive);
    forward(device, items, dependences);
  }
}

}  // namespace

TOFROM_HOOK void GOMP_target_ext(int device, Kernel* code, TOFROM_LIST_PARAMETERS, unsigned flags,
                                 void** dependences, void** launch_sizes) {
  TOFROM_HOOKED(GOMP_target_ext);
  Directive kernel = directive_of(hooked, TOFROM_ENTRY("GOMP_target_ext"), TOFROM_CALLER, device,
                                  {TOFROM_LIST}, flags);
  kernel.kernel = reinterpret_cast<const void*>(code);
  read_launch_sizes(launch_sizes, kernel);
  launch(kernel, device, (flags & abi::nowait) != 0 || dependences != nullptr, [&](int number) {
    hooked.real()(number, code, TOFROM_LIST, flags, dependences, launch_sizes);
  });
}

TOFROM_HOOK void GOMP_target_data_ext(int device, TOFROM_LIST_PARAMETERS) {
  TOFROM_HOOKED(GOMP_target_data_ext);
  const Directive start = directive_of(hooked, TOFROM_ENTRY("GOMP_target_data_ext"), TOFROM_CALLER,
                                       device, {TOFROM_LIST});
  DirectiveCall call(start);
  hooked.real()(device, TOFROM_LIST);
  enter_region(call, start);
}

TOFROM_HOOK void GOMP_target_end_data() {
  TOFROM_HOOKED(GOMP_target_end_data);
  const DirectiveCall call(leave_region(TOFROM_ENTRY("GOMP_target_end_data"), TOFROM_CALLER));
  hooked.real()();
}

TOFROM_HOOK void GOMP_target_enter_exit_data(int device, TOFROM_LIST_PARAMETERS, unsigned flags,
                                             void** dependences) {
  TOFROM_HOOKED(GOMP_target_enter_exit_data);
  const EntryPoint entry = (flags & abi::exit_data) != 0
                               ? TOFROM_ENTRY("GOMP_target_enter_exit_data", EventKind::exit)
                               : TOFROM_ENTRY("GOMP_target_enter_exit_data", EventKind::enter);
  move_data(directive_of(hooked, entry, TOFROM_CALLER, device, {TOFROM_LIST}, flags), device,
            {TOFROM_LIST}, dependences, [&](int number, const Items& items, void** awaited) {
              hooked.real()(number, items.count, items.addresses, items.sizes, items.kinds, flags,
                            awaited);
            });
}

TOFROM_HOOK void GOMP_target_update_ext(int device, TOFROM_LIST_PARAMETERS, unsigned flags,
                                        void** dependences) {
  TOFROM_HOOKED(GOMP_target_update_ext);
  move_data(directive_of(hooked, TOFROM_ENTRY("GOMP_target_update_ext"), TOFROM_CALLER, device,
                         {TOFROM_LIST}, flags),
            device, {TOFROM_LIST}, dependences,
            [&](int number, const Items& items, void** awaited) {
              hooked.real()(number, items.count, items.addresses, items.sizes, items.kinds, flags,
                            awaited);
            });
}

// The calls of GCC 5 and before.
#define OLD_LIST_PARAMETERS \
  const void *unused, size_t n, void **addresses, size_t *sizes, unsigned char *kinds
#define OLD_LIST n, addresses, sizes, nullptr, kinds

// This one alone does not ask the plugin whether it can run the kernel.
TOFROM_HOOK void GOMP_target(int device, Kernel* code, OLD_LIST_PARAMETERS) {
  TOFROM_HOOKED(GOMP_target);
  Directive kernel =
      directive_of(hooked, TOFROM_ENTRY("GOMP_target"), TOFROM_CALLER, device, {OLD_LIST});
  kernel.kernel = reinterpret_cast<const void*>(code);
  DirectiveCall call(kernel);
  if (!reaches_a_plugin(kernel) && !is_refused(kernel)) call.end();
  hooked.real()(device, code, unused, TOFROM_LIST);
}

TOFROM_HOOK void GOMP_target_data(int device, OLD_LIST_PARAMETERS) {
  TOFROM_HOOKED(GOMP_target_data);
  const Directive start =
      directive_of(hooked, TOFROM_ENTRY("GOMP_target_data"), TOFROM_CALLER, device, {OLD_LIST});
  DirectiveCall call(start);
  hooked.real()(device, unused, TOFROM_LIST);
  enter_region(call, start);
}

TOFROM_HOOK void GOMP_target_update(int device, OLD_LIST_PARAMETERS) {
  TOFROM_HOOKED(GOMP_target_update);
  const DirectiveCall call(
      directive_of(hooked, TOFROM_ENTRY("GOMP_target_update"), TOFROM_CALLER, device, {OLD_LIST}));
  hooked.real()(device, unused, TOFROM_LIST);
}

}  // namespace tofrom::recorder::gomp
