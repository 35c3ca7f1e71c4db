// Stands between libgomp and its plugins, whose calls are what the runtime really does.
#include "traces/recorder/gomp/plugins.h"

#include <dlfcn.h>

#include <cstdlib>
#include <string_view>
#include <utility>

#include "traces/recorder/gomp/data_tasks.h"
#include "traces/recorder/gomp/images.h"
#include "traces/recorder/gomp/kernel_tasks.h"
#include "traces/recorder/gomp/runtime.h"
#include "traces/recorder/llvm/plugins.h"
#include "traces/recorder/runtime.h"

namespace tofrom::recorder::gomp {
namespace {

using std::size_t;

struct AddressPair {
  std::uint64_t start;
  std::uint64_t end;
};

/// A device's number up to GCC 16, and then the address of a session. The arguments that follow it
/// change as well, but not in a way that matters to a GPU's plugin, which gets them as they came.
using Launcher = std::uintptr_t;

/// What the functions below forward to. Later releases pass more arguments to some.
struct Plugin {
  int type = 0;
  int devices = 0;
  /// The CPU device takes the place of the first plugin, and of all the others.
  bool is_hidden = false;
  bool runs_host_code = false;
  bool is_cpu_device = false;
  const void* our_can_run = nullptr;
  unsigned (*get_caps)() = nullptr;
  int (*get_type)() = nullptr;
  int (*get_num_devices)(unsigned) = nullptr;
  int (*load_image)(int, unsigned, const void*, AddressPair**, void*, void*) = nullptr;
  void* (*alloc)(int, size_t) = nullptr;
  bool (*free)(int, void*) = nullptr;
  bool (*host2dev)(int, void*, const void*, size_t) = nullptr;
  bool (*dev2host)(int, void*, const void*, size_t) = nullptr;
  bool (*dev2dev)(int, void*, const void*, size_t) = nullptr;
  bool (*openacc_async_host2dev)(int, void*, const void*, size_t, void*) = nullptr;
  bool (*openacc_async_dev2host)(int, void*, const void*, size_t, void*) = nullptr;
  bool (*openacc_async_dev2dev)(int, void*, const void*, size_t, void*) = nullptr;
  bool (*can_run)(void*) = nullptr;
  void (*session_start)(void*, int) = nullptr;
  void (*run)(Launcher, void*, void*, void**) = nullptr;
  void (*async_run)(Launcher, void*, void*, void**, void*) = nullptr;
  void (*openacc_exec)(void*, size_t, void**, void**, unsigned*, void*) = nullptr;
  void (*openacc_async_exec)(void*, size_t, void**, void**, unsigned*, void*, void*) = nullptr;
  bool (*openacc_async_synchronize)(void*) = nullptr;
};

constexpr size_t plugin_limit = 4;
constinit Plugin plugins[plugin_limit];
constinit size_t plugins_met = 0;
constinit bool cpu_device_is_taken = false;

/// Where libgomp is about to upload the settings of the image that it has just loaded.
TOFROM_THREAD_LOCAL std::uint64_t settings_address = 0;

TOFROM_THREAD_LOCAL int session_device = 0;

std::int32_t devices_before(const Plugin& plugin) {
  std::int32_t first = 0;
  for (const Plugin* earlier = plugins; earlier != &plugin; ++earlier) first += earlier->devices;
  return first;
}

const Plugin* plugin_of(std::int32_t device) {
  for (const Plugin& plugin : plugins) {
    if (device >= 0 && device < devices_before(plugin) + plugin.devices) return &plugin;
  }
  return nullptr;
}

bool logs_truth() { return runtime.records_truth && has_started() && is_recording(); }

// A call of its own: a device may start in any call, or in one that is not recorded.
void log_settings(const raw::Operation& upload) {
  if (!start_recording(find_real(tofrom::gomp::telltale_symbol))) return;
  raw::Begin header{};
  header.entry = TOFROM_ENTRY("GOMP_OFFLOAD_load_image");
  header.device = upload.device;
  log_whole_call(header, [&](Appender& log) {
    log.add(raw::Kind::item, raw::Item{upload.host, upload.host, upload.bytes, 0, 0, 0});
    if (runtime.records_truth) log.add(raw::Kind::operation, upload);
  });
}

template <class Forward>
bool transfer(OperationKind kind, std::int32_t device, const void* host, const void* there,
              size_t bytes, Forward forward) {
  DataSubmission::work_is_seen();
  const bool is_settings =
      std::exchange(settings_address, 0) == address_of(there) && there != nullptr;
  if (!is_settings && !logs_truth()) return forward();
  raw::Operation done{kind, device, address_of(host), bytes, address_of(there), 0, 0};
  const WatchedOperation watched(done);
  done.begin_ns = clock_ns();
  const bool succeeded = forward();
  done.end_ns = clock_ns();
  if (is_settings) {
    log_settings(done);
  } else {
    log_operation(done);
  }
  return succeeded;
}

template <class Forward>
void run_kernel(Forward forward) {
  Call* call = working_call();
  if (call != nullptr) call->kernel_starts();
  forward();
  if (call != nullptr) call->kernel_submitted();
}

TOFROM_THREAD_LOCAL void* watched_kernel = nullptr;

void run_watched_kernel(void* arguments) {
  Call* call = current_call;
  auto* kernel = reinterpret_cast<void (*)(void*)>(watched_kernel);
  if (call != nullptr) watcher->kernel_code_runs(*call, true);
  kernel(arguments);
  if (call != nullptr) watcher->kernel_code_runs(*call, false);
}

/// What to give a plugin that will run `kernel` at once, on this thread.
void* code_to_run(const Plugin& plugin, void* kernel) {
  if (watcher == nullptr || !plugin.is_cpu_device) return kernel;
  watched_kernel = kernel;
  return reinterpret_cast<void*>(&run_watched_kernel);
}

/// The functions that libgomp gets for one plugin.
template <size_t index>
struct Forwarder {
  static constexpr Plugin& real = plugins[index];

  static std::int32_t number(int device) { return devices_before(real) + device; }

  static unsigned get_caps() {
    constexpr unsigned native_execution = 2;
    const unsigned capabilities = real.get_caps();
    real.runs_host_code = (capabilities & native_execution) != 0;
    return capabilities;
  }

  static int get_type() { return real.type = real.get_type(); }

  static int get_num_devices(unsigned requirements) {
    const int devices = real.is_hidden ? 0 : real.get_num_devices(requirements);
    real.devices = std::max(devices, real.devices);
    return devices;
  }

  // The settings are one more address after the kernels and variables.
  static int load_image(int device, unsigned version, const void* code, AddressPair** table,
                        void* reverse_table, void* indirect_table) {
    const int count = real.load_image(device, version, code, table, reverse_table, indirect_table);
    const bool has_more = count > 0 && static_cast<size_t>(count) > symbols_in_image(code);
    settings_address = has_more ? (*table)[count - 1].start : 0;
    return count;
  }

  static void* alloc(int device, size_t bytes) {
    DataSubmission::work_is_seen();
    if (!logs_truth()) return real.alloc(device, bytes);
    raw::Operation done{OperationKind::allocate, number(device), 0, bytes, 0, 0, 0};
    const WatchedOperation watched(done);
    done.begin_ns = clock_ns();
    void* block = real.alloc(device, bytes);
    done.end_ns = clock_ns();
    done.device_address = address_of(block);
    log_operation(done);
    return block;
  }

  // A free outside a call takes no turn, so it is logged before its address can be used again.
  static bool free(int device, void* block) {
    DataSubmission::work_is_seen();
    if (!logs_truth()) return real.free(device, block);
    raw::Operation operation{OperationKind::free, number(device), 0, 0, address_of(block), 0, 0};
    const WatchedOperation watched(operation);
    operation.begin_ns = operation.end_ns = clock_ns();
    const bool is_in_call = working_call() != nullptr;
    if (!is_in_call) log_operation(operation);
    const bool succeeded = real.free(device, block);
    operation.end_ns = clock_ns();
    if (is_in_call) log_operation(operation);
    return succeeded;
  }

  // The watcher looks at what work has done. To finish it at once is one of the legal schedules.
  template <class... Queued>
  static void finish_if_watched([[maybe_unused]] Queued... queue) {
    if (watcher != nullptr) (real.openacc_async_synchronize(queue), ...);
  }

  template <OperationKind kind, auto function, class... Queued>
  static bool copy(int device, void* to, const void* from, size_t bytes, Queued... queue) {
    const void* host = kind == OperationKind::to_device ? from : nullptr;
    constexpr bool downloads = kind == OperationKind::from_device;
    return transfer(kind, number(device), downloads ? to : host, downloads ? from : to, bytes, [&] {
      const bool succeeded = (real.*function)(device, to, from, bytes, queue...);
      finish_if_watched(queue...);
      return succeeded;
    });
  }

  static bool can_run(void* kernel) {
    if (real.can_run != nullptr && !real.can_run(kernel)) return false;
    KernelSubmission::kernel_comes_up();
    return true;
  }

  static void session_start(void* session, int device) {
    real.session_start(session, session_device = device);
  }

  static void run(Launcher launcher, void* kernel, void* table, void** launch) {
    run_kernel([&] { real.run(launcher, code_to_run(real, kernel), table, launch); });
  }

  static void async_run(Launcher launcher, void* kernel, void* table, void** launch, void* task) {
    if (watcher != nullptr) {
      if (Call* call = working_call()) watcher->kernel_starts(*call);
      watcher->runtime_is_busy(true);
    }
    if (logs_truth()) {
      const int device =
          real.session_start != nullptr ? session_device : static_cast<int>(launcher);
      const std::uint64_t now_ns = clock_ns();
      log_operation({OperationKind::launch, number(device), 0, 0, 0, now_ns, now_ns});
    }
    KernelSubmission::kernel_handed_over();
    real.async_run(launcher, kernel, table, launch, task);
    if (watcher != nullptr) watcher->runtime_is_busy(false);
  }

  template <auto function, class... Queued>
  static void exec(void* kernel, size_t count, void** hosts, void** devices, unsigned* sizes,
                   void* block, Queued... queue) {
    run_kernel([&] {
      if (watcher != nullptr && real.is_cpu_device) {
        finish_if_watched(queue...);
        return real.openacc_exec(code_to_run(real, kernel), count, hosts, devices, sizes, block);
      }
      (real.*function)(kernel, count, hosts, devices, sizes, block, queue...);
      finish_if_watched(queue...);
    });
  }

  static bool synchronize(void* queue) {
    Call* call = working_call();
    if (call != nullptr) call->pause();
    const bool succeeded = real.openacc_async_synchronize(queue);
    if (call != nullptr) call->go_on();
    return succeeded;
  }

  /// What libgomp gets in place of `found`, the plugin's function of this name.
  static void* stand_in(std::string_view name, void* found) {
    real.our_can_run = reinterpret_cast<const void*>(&can_run);
    void* result = found;
    const auto offer = [&]<class Function>(std::string_view its_name, Function*& slot,
                                           std::type_identity_t<Function>* forwarder) {
      if (name != its_name) return;
      slot = reinterpret_cast<Function*>(found);
      if (found != nullptr || name == "can_run") result = reinterpret_cast<void*>(forwarder);
    };
#define OFFER(function, ...) offer(#function, real.function, __VA_ARGS__)
#define OFFER_COPY(function, kind)                                \
  OFFER(function, &copy<OperationKind::kind, &Plugin::function>); \
  OFFER(openacc_async_##function,                                 \
        &copy<OperationKind::kind, &Plugin::openacc_async_##function, void*>)
    OFFER(get_caps, &get_caps);
    OFFER(get_type, &get_type);
    OFFER(get_num_devices, &get_num_devices);
    OFFER(load_image, &load_image);
    OFFER(alloc, &alloc);
    OFFER(free, &free);
    OFFER_COPY(host2dev, to_device);
    OFFER_COPY(dev2host, from_device);
    OFFER_COPY(dev2dev, within_device);
    OFFER(can_run, &can_run);
    OFFER(session_start, &session_start);
    OFFER(run, &run);
    OFFER(async_run, &async_run);
    OFFER(openacc_exec, &exec<&Plugin::openacc_exec>);
    OFFER(openacc_async_exec, &exec<&Plugin::openacc_async_exec, void*>);
    OFFER(openacc_async_synchronize, &synchronize);
    return result;
  }
};

// libgomp loads its plugins one after another, and asks each for its version first.
void* look_up_for_libgomp(void* handle, const char* symbol) {
  constexpr std::string_view prefix = "GOMP_OFFLOAD_";
  constexpr decltype(&Forwarder<0>::stand_in) stand_ins[plugin_limit] = {
      &Forwarder<0>::stand_in, &Forwarder<1>::stand_in, &Forwarder<2>::stand_in,
      &Forwarder<3>::stand_in};
  void* found = dlsym(handle, symbol);
  std::string_view name = symbol;
  if (!name.starts_with(prefix)) return found;
  name.remove_prefix(prefix.size());
  // Without these libgomp copies a rectangle row by row, which is what a trace can hold.
  if ((name == "memcpy2d" || name == "memcpy3d") && request().truth != Truth::none) return nullptr;
  if (name == "version" && ++plugins_met <= plugin_limit) {
    plugins[plugins_met - 1].is_cpu_device =
        find_beside(found, "tofrom_declared_variables") != nullptr;
    plugins[plugins_met - 1].is_hidden = request().uses_cpu_device && plugins_met > 1;
  }
  return plugins_met - 1 < plugin_limit ? stand_ins[plugins_met - 1](name, found) : found;
}

void* allocate_for_libgomp(size_t bytes) {
  void* memory = std::malloc(bytes);
  if (watcher != nullptr) watcher->libgomp_allocated(memory, bytes);
  DataSubmission::runtime_allocated(memory);
  return memory;
}

void free_for_libgomp(void* memory) {
  KernelSubmission::runtime_frees_memory();
  DataSubmission::runtime_frees(memory);
  std::free(memory);
}

[[gnu::noinline]] const char* file_to_open(const char* file) {
  if (file == nullptr || request().folder[0] == '\0') return file;
  watch_llvm_plugin(file);
  if (!std::string_view(file).starts_with("libgomp-plugin-")) return file;
  redirect_import("libgomp", "dlsym", reinterpret_cast<void*>(&look_up_for_libgomp));
  redirect_import("libgomp", "malloc", reinterpret_cast<void*>(&allocate_for_libgomp));
  redirect_import("libgomp", "free", reinterpret_cast<void*>(&free_for_libgomp));
  const bool is_first = !std::exchange(cpu_device_is_taken, true);
  return request().uses_cpu_device && is_first ? request().cpu_device : file;
}

}  // namespace

bool needs_device_code(std::int32_t device) {
  const Plugin* plugin = plugin_of(device);
  return plugin != nullptr && !plugin->runs_host_code;
}

bool copy_to_device(std::int32_t device, void* to, const void* from, size_t bytes) {
  const Plugin* plugin = plugin_of(device);
  return plugin != nullptr && plugin->host2dev(device - devices_before(*plugin), to, from, bytes);
}

bool copy_from_device(std::int32_t device, void* to, const void* from, size_t bytes) {
  const Plugin* plugin = plugin_of(device);
  return plugin != nullptr && plugin->dev2host(device - devices_before(*plugin), to, from, bytes);
}

Landmark landmark_of(std::int32_t device) {
  const Plugin* plugin = plugin_of(device);
  return plugin != nullptr ? Landmark{plugin->our_can_run, device - devices_before(*plugin)}
                           : Landmark{};
}

std::int32_t first_device_of(int type) {
  for (const Plugin& plugin : plugins) {
    if (plugin.type == type) return devices_before(plugin);
  }
  return 0;
}

// libgomp may be loaded at any time, and look for its plugins in a dozen routines. The call goes on
// as a jump, as the loader searches the folders of whichever module it returns to.
// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name): libc's names are reserved.
TOFROM_HOOK void* dlopen(const char* file, int flags) noexcept {
  static constinit Real<void*(const char*, int)> real{"dlopen"};
  return real.get()(file_to_open(file), flags);
}

}  // namespace tofrom::recorder::gomp
