// Meeting libgomp: whether a call is its own, and which device the call is for.
#pragma once

#include <atomic>
#include <cstdint>

#include "traces/recorder/call.h"
#include "traces/recorder/call_site.h"
#include "traces/recorder/loader.h"

namespace tofrom::recorder::gomp {

/// What the recorder calls in libgomp for its own needs.
struct Library {
  const void* inside = nullptr;
  /// GCC's major version.
  int release = 0;
  /// It found no device.
  bool falls_back = false;
  int (*default_device)() = nullptr;
  void (*set_default_device)(int) = nullptr;
  int (*in_final_task)() = nullptr;
  void (*wait_for_dependences)(void**) = nullptr;

  int (*device_type)() = nullptr;
  int (*device_number)(int) = nullptr;
};
inline constinit Library library;

/// Whether `function` belongs to a libgomp. Other runtimes define the same names.
bool is_libgomps(const void* function);

/// Whether the calls to the libgomp that holds `function` are recorded. Its first use starts the
/// log, and has libgomp look for devices.
bool start_recording(const void* function);
bool has_started();

/// The function that a hook forwards to, and the site to record the call under.
template <class Function>
class Hooked {
 public:
  constexpr explicit Hooked(const char* symbol) : real_(symbol) {}

  Function* real() { return real_.get(); }
  const void* address() { return reinterpret_cast<const void*>(real()); }

  bool is_libgomps() {
    if (owner_ == Owner::unknown) [[unlikely]] {
      owner_ = gomp::is_libgomps(address()) ? Owner::libgomp : Owner::other;
    }
    return owner_ == Owner::libgomp;
  }

  /// `site`, or none if the call is not to be recorded.
  CallSite recorded(const CallSite& site) {
    return is_libgomps() && working_call() == nullptr && start_recording(address()) ? site
                                                                                    : CallSite{};
  }

 private:
  enum class Owner : std::uint8_t { unknown, libgomp, other };

  Real<Function> real_;
  std::atomic<Owner> owner_{Owner::unknown};
};

/// In the hook called `name`, declares `hooked`.
#define TOFROM_HOOKED(name) static constinit Hooked<decltype(name)> hooked(#name)

/// The device that OpenACC calls of this thread go to.
std::int32_t openacc_device();

/// After a call that chooses the device: `type` is its acc_device_t, or 0 if it left that alone.
void openacc_device_chosen(int type);
/// The device that such a call asks for, as far as can be told without starting anything.
std::int32_t device_asked_for(int type, int number);
/// Whether `type` names one kind of device, and the thread has another.
bool is_other_type(int type);
void openacc_type_is_asked_for();

/// Whether a thread's OpenACC calls go to `device`, which is below `bindable_devices`.
bool has_bound_thread(std::int32_t device);
inline constexpr std::int32_t bindable_devices = 64;

/// After `acc_shutdown`.
void openacc_devices_released();

/// While it lasts, this thread's OpenACC calls go to the host, as inside a construct that does.
class OnHost {
 public:
  OnHost();
  OnHost(const OnHost&) = delete;
  ~OnHost();
};

}  // namespace tofrom::recorder::gomp
