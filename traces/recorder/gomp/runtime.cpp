#include "traces/recorder/gomp/runtime.h"

#include "traces/gomp_abi.h"
#include "traces/recorder/gomp/images.h"
#include "traces/recorder/gomp/plugins.h"
#include "traces/recorder/runtime.h"

namespace tofrom::recorder::gomp {
namespace {

using tofrom::gomp::host_type;

constinit std::atomic<const void*> first_function{nullptr};
constinit std::atomic<bool> is_recorded{false};

/// The type that threads get when they first use OpenACC, or 0 for libgomp's default.
constinit std::atomic<int> chosen_type{0};
constinit std::atomic<bool> type_was_asked_for{false};
constinit std::atomic<std::uint32_t> shutdowns{0};
constinit std::atomic<int> bound_threads[bindable_devices];
/// Its destructor unbinds a thread that ends.
constinit pthread_key_t binding_key{};

struct Binding {
  /// One more than `shutdowns` was when `device` was found.
  std::uint32_t era = 0;
  std::int32_t device = 0;
  int host_constructs = 0;
};
TOFROM_THREAD_LOCAL Binding binding;

void count_binding(int change) {
  if (binding.era == shutdowns + 1 && binding.device >= 0 && binding.device < bindable_devices) {
    bound_threads[binding.device] += change;
  }
}

template <class Function>
void find(Function*& function, const char* symbol) {
  function = reinterpret_cast<Function*>(find_beside(library.inside, symbol));
}

void meet_library() {
  const KeepErrno keep;
  if (request().folder[0] == '\0') return;
  if (has_log()) {
    report_second_runtime("libgomp");
    return;
  }
  pthread_key_create(&binding_key, [](void* /*value*/) { count_binding(-1); });
  library.inside = first_function;
  library.release = tofrom::gomp::release_of(
      [](const char* symbol) { return find_beside(library.inside, symbol) != nullptr; });
  find(library.default_device, "omp_get_default_device");
  find(library.set_default_device, "omp_set_default_device");
  find(library.in_final_task, "omp_in_final");
  find(library.wait_for_dependences, "GOMP_taskwait_depend");
  find(library.device_type, "acc_get_device_type");
  find(library.device_number, "acc_get_device_num");
  int (*count_devices)() = nullptr;
  find(count_devices, "omp_get_num_devices");
  const int devices = count_devices();

  library.falls_back = devices == 0;
  runtime.device_count = library.falls_back ? device_limit : devices;
  runtime.minus_one_is_host = library.release >= 13;
  runtime.minus_five_is_default = library.release >= 16;
  runtime.default_device = library.default_device;
  runtime.read_offload_setting();
  runtime.turns = library.falls_back ? Turns::none : Turns::by_device;
  runtime.records_truth = !library.falls_back && request().truth != Truth::none;
  start_log(module_holding(library.inside).path,
            {raw::Family::gcc, runtime.records_truth ? Truth::operations : Truth::none,
             library.falls_back, static_cast<std::uint8_t>(library.release)});
  log_images_so_far();
  is_recorded = true;
}

void bind(int type) {
  count_binding(-1);
  binding.era = shutdowns + 1;
  if (library.falls_back) {
    binding.device = chosen_type == host_type ? host_device : 0;
  } else {
    binding.device =
        type == host_type ? host_device : first_device_of(type) + library.device_number(type);
  }
  count_binding(1);
  pthread_setspecific(binding_key, &binding);
}

}  // namespace

bool is_libgomps(const void* function) {
  return function != nullptr && find_beside(function, tofrom::gomp::telltale_symbol) != nullptr;
}

bool has_started() { return is_recorded; }

bool start_recording(const void* function) {
  if (is_recorded) [[likely]]
    return true;
  static constinit pthread_once_t once = PTHREAD_ONCE_INIT;
  first_function = function;
  pthread_once(&once, &meet_library);
  return is_recorded;
}

// A thread keeps the device that it first gets, until it chooses another. Before that,
// acc_get_device_type gives the default even if another thread has chosen.
std::int32_t openacc_device() {
  if (binding.host_constructs != 0) return host_device;
  if (binding.era != shutdowns + 1) [[unlikely]] {
    const int type = chosen_type;
    bind(type != 0 || library.falls_back ? type : library.device_type());
  }
  return binding.device;
}

void openacc_device_chosen(int type) {
  const int actual = library.device_type();
  // With no device the runtime gives the host as the default and as the current type. A program
  // that only chooses one of those would have gone to a device.
  const bool is_echo = library.falls_back && type_was_asked_for;
  if (type != 0 && !is_echo) chosen_type = library.falls_back ? type : actual;
  bind(actual);
}

std::int32_t device_asked_for(int type, int number) {
  if (type == host_type) return host_device;
  return number >= 0 ? first_device_of(type) + number : std::max(binding.device, 0);
}

bool is_other_type(int type) {
  return (type == host_type || type >= tofrom::gomp::nvidia_type) && type != library.device_type();
}

void openacc_type_is_asked_for() { type_was_asked_for = true; }

bool has_bound_thread(std::int32_t device) { return bound_threads[device] > 0; }

void openacc_devices_released() {
  ++shutdowns;
  for (std::atomic<int>& count : bound_threads) count = 0;
}

OnHost::OnHost() { ++binding.host_constructs; }
OnHost::~OnHost() { --binding.host_constructs; }

}  // namespace tofrom::recorder::gomp
