// Stands between libomptarget and its plugins, in the releases that tell an OMPT tool nothing.
#include "traces/recorder/llvm/plugins.h"

#include <dlfcn.h>

#include <array>
#include <span>
#include <string_view>
#include <utility>

#include "traces/llvm_abi.h"
#include "traces/recorder/call.h"
#include "traces/recorder/loader.h"
#include "traces/recorder/runtime.h"

namespace tofrom::recorder {
namespace rtl {
namespace {

using std::int32_t;
using std::int64_t;

constexpr int last_release = 16;
/// `llvm::sys::DynamicLibrary::getAddressOfSymbol`, which release 16 uses in place of dlsym.
constexpr const char* wrapped_dlsym = "_ZN4llvm3sys14DynamicLibrary18getAddressOfSymbolEPKc";

struct EntryTable {
  const llvm::OldEntry* begin;
  const llvm::OldEntry* end;
};

template <class... Queue>
using Copy = int32_t(int32_t, void*, void*, int64_t, Queue...);
template <class... Queue>
using Exchange = int32_t(int32_t, void*, int32_t, void*, int64_t, Queue...);
template <class... More>
using Run = int32_t(int32_t, void*, void*, void*, More...);

/// What the functions below forward to.
struct Plugin {
  void* handle = nullptr;
  int32_t devices = 0;
  /// The runtime numbers a plugin's devices when it first accepts an image.
  int32_t first_device = 0;
  bool is_used = false;
  int32_t (*number_of_devices)() = nullptr;
  int32_t (*is_valid_binary)(void*) = nullptr;
  int32_t (*is_valid_binary_info)(void*, void*) = nullptr;
  int32_t (*is_data_exchangable)(int32_t, int32_t) = nullptr;
  EntryTable* (*load_binary)(int32_t, void*) = nullptr;
  void* (*data_alloc)(int32_t, int64_t, void*, int32_t) = nullptr;
  /// Only release 16 passes the kind of memory.
  int32_t (*data_delete)(int32_t, void*, int32_t) = nullptr;
  Copy<>*data_submit = nullptr, *data_retrieve = nullptr;
  Copy<void*>*data_submit_async = nullptr, *data_retrieve_async = nullptr;
  Exchange<>* data_exchange = nullptr;
  Exchange<void*>* data_exchange_async = nullptr;
  Run<int32_t>* run_target_region = nullptr;
  Run<int32_t, void*>* run_target_region_async = nullptr;
  Run<int32_t, int32_t, int32_t, std::uint64_t>* run_target_team_region = nullptr;
  Run<int32_t, int32_t, int32_t, std::uint64_t, void*>* run_target_team_region_async = nullptr;
  Run<void*, void*>* launch_kernel = nullptr;
};

constexpr std::size_t plugin_limit = 6;
constinit Plugin plugins[plugin_limit];
constinit int32_t devices_numbered = 0;

/// The images that this thread has loaded since its last kernel. Their constructors are launched
/// like kernels, within whichever call first uses the device.
constexpr std::size_t remembered_images = 32;
TOFROM_THREAD_LOCAL EntryTable new_images[remembered_images]{};
TOFROM_THREAD_LOCAL std::size_t new_image_count = 0;

bool is_constructor(const llvm::OldEntry& entry) {
  return (entry.flags & llvm::entry_constructor) != 0;
}

bool constructs_variables(const void* kernel) {
  for (const EntryTable& table : std::span(new_images, new_image_count)) {
    for (const llvm::OldEntry& entry : std::span(table.begin, table.end)) {
      if (entry.address == kernel && is_constructor(entry)) return true;
    }
  }
  new_image_count = 0;
  return false;
}

/// `forward` may fill in the operation's device address.
template <class Forward>
auto logged(raw::Operation& operation, Forward forward) {
  if (!runtime.is_llvm || !runtime.records_truth || !is_recording() || is_watchers_work)
    return forward();
  const WatchedOperation watched(operation);
  operation.begin_ns = clock_ns();
  const auto result = forward();
  operation.end_ns = clock_ns();
  log_operation(operation);
  return result;
}

/// The functions that libomptarget gets for one plugin.
template <std::size_t index>
struct Forwarder {
  static constexpr Plugin& real = plugins[index];

  static raw::Operation operation(OperationKind kind, int32_t device, const void* host,
                                  int64_t bytes, const void* there) {
    return {kind,
            real.first_device + device,
            address_of(host),
            static_cast<std::uint64_t>(bytes),
            address_of(there),
            0,
            0};
  }

  static int32_t number_of_devices() { return real.devices = real.number_of_devices(); }

  template <auto function, class... Image>
  static int32_t accepts(Image... image) {
    const int32_t is_valid = (real.*function)(image...);
    if (is_valid != 0 && !std::exchange(real.is_used, true)) {
      real.first_device = std::exchange(devices_numbered, devices_numbered + real.devices);
      runtime.reports_devices = true;
      runtime.has_gpu |= real.is_data_exchangable != nullptr && real.is_data_exchangable(0, 0) != 0;
    }
    return is_valid;
  }

  static EntryTable* load_binary(int32_t device, void* image) {
    EntryTable* table = real.load_binary(device, image);
    if (table != nullptr && new_image_count < remembered_images &&
        std::any_of(table->begin, table->end, is_constructor)) {
      new_images[new_image_count++] = *table;
    }
    return table;
  }

  static void* data_alloc(int32_t device, int64_t bytes, void* host, int32_t kind) {
    raw::Operation done = operation(OperationKind::allocate, device, host, bytes, nullptr);
    return logged(done, [&] {
      void* block = real.data_alloc(device, bytes, host, kind);
      done.device_address = address_of(block);
      return block;
    });
  }

  static int32_t data_delete(int32_t device, void* block, int32_t kind) {
    raw::Operation done = operation(OperationKind::free, device, nullptr, 0, block);
    return logged(done, [&] { return real.data_delete(device, block, kind); });
  }

  template <OperationKind kind, auto function, class... Queue>
  static int32_t copy(int32_t device, void* to, void* from, int64_t bytes, Queue... queue) {
    raw::Operation done = kind == OperationKind::to_device
                              ? operation(kind, device, from, bytes, to)
                              : operation(kind, device, to, bytes, from);
    return logged(done, [&] { return (real.*function)(device, to, from, bytes, queue...); });
  }

  // One transfer from its source, as later releases report it.
  template <auto function, class... Queue>
  static int32_t exchange(int32_t source, void* from, int32_t destination, void* to, int64_t bytes,
                          Queue... queue) {
    raw::Operation done = operation(OperationKind::from_device, source, to, bytes, from);
    return logged(done,
                  [&] { return (real.*function)(source, from, destination, to, bytes, queue...); });
  }

  template <auto function, class... More>
  static int32_t run(int32_t device, void* kernel, void* values, void* offsets, More... more) {
    Call* call = constructs_variables(kernel) ? nullptr : working_call();
    if (call != nullptr) call->kernel_starts();
    const int32_t result = (real.*function)(device, kernel, values, offsets, more...);
    if (call != nullptr) call->kernel_submitted();
    return result;
  }

  /// What libomptarget gets in place of `found`, the plugin's function of this name.
  static void* stand_in(std::string_view name, void* found) {
    void* result = found;
    const auto offer = [&]<class Function>(std::string_view its_name, Function*& slot,
                                           std::type_identity_t<Function>* forwarder) {
      if (name != its_name) return;
      slot = reinterpret_cast<Function*>(found);
      if (forwarder != nullptr) result = reinterpret_cast<void*>(forwarder);
    };
#define STAND_IN(function, ...) offer(#function, real.function, __VA_ARGS__)
#define STAND_IN_WITH(function, forwarder, ...) \
  STAND_IN(function, &forwarder<__VA_ARGS__ __VA_OPT__(, ) & Plugin::function>)
    STAND_IN(number_of_devices, &number_of_devices);
    STAND_IN(is_data_exchangable, nullptr);
    STAND_IN(load_binary, &load_binary);
    STAND_IN(data_alloc, &data_alloc);
    STAND_IN(data_delete, &data_delete);
    STAND_IN_WITH(is_valid_binary, accepts);
    STAND_IN_WITH(is_valid_binary_info, accepts);
    STAND_IN_WITH(data_submit, copy, OperationKind::to_device);
    STAND_IN_WITH(data_submit_async, copy, OperationKind::to_device);
    STAND_IN_WITH(data_retrieve, copy, OperationKind::from_device);
    STAND_IN_WITH(data_retrieve_async, copy, OperationKind::from_device);
    STAND_IN_WITH(data_exchange, exchange);
    STAND_IN_WITH(data_exchange_async, exchange);
    STAND_IN_WITH(run_target_region, run);
    STAND_IN_WITH(run_target_region_async, run);
    STAND_IN_WITH(run_target_team_region, run);
    STAND_IN_WITH(run_target_team_region_async, run);
    STAND_IN_WITH(launch_kernel, run);
    return result;
  }
};

template <std::size_t... index>
constexpr auto stand_ins(std::index_sequence<index...> /*plugins*/) {
  return std::array{&Forwarder<index>::stand_in...};
}

void* look_up(void* handle, const char* symbol) {
  constexpr std::string_view prefix = "__tgt_rtl_";
  void* found = dlsym(handle, symbol);
  constexpr auto for_plugin = stand_ins(std::make_index_sequence<plugin_limit>());
  if (found == nullptr || !std::string_view(symbol).starts_with(prefix)) return found;
  for (std::size_t i = 0; i < plugin_limit; ++i) {
    if (plugins[i].handle == nullptr) plugins[i].handle = handle;
    if (plugins[i].handle == handle) return for_plugin[i](symbol + prefix.size(), found);
  }
  return found;
}

// A DynamicLibrary is only the handle.
void* look_up_in(void** library, const char* symbol) { return look_up(*library, symbol); }

}  // namespace
}  // namespace rtl

void watch_llvm_plugin(const char* file) {
  if (!std::string_view(file).starts_with("libomptarget.rtl.")) return;
  const int release = llvm_release(find_real(llvm::telltale_symbol));
  if (release == 0 || release > rtl::last_release) return;
  redirect_import("libomptarget.so", "dlsym", reinterpret_cast<void*>(&rtl::look_up));
  redirect_import("libomptarget.so", rtl::wrapped_dlsym, reinterpret_cast<void*>(&rtl::look_up_in));
}

int llvm_release(const void* function) {
  return llvm::release_of(own_name_of(function), [&](const char* symbol) {
    return find_beside(function, symbol) != nullptr;
  });
}

}  // namespace tofrom::recorder
