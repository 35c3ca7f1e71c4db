// Kernels are host code, so they name a declared variable by its host address. That is therefore
// its device address too: each device keeps its value aside, and the two values change places while
// that device runs a kernel.
#pragma once

#include <atomic>
#include <span>

#include "devices/cpu/guest.h"

namespace tofrom::cpu_device {

struct Declaration {
  Range host;
  /// The device holds only a pointer, which libgomp sets when it maps the variable.
  bool is_link = false;
  bool is_writable = false;
};

/// Takes over `storage`, from malloc, which holds the device's value or `link` pointer.
void add_variable(int device, const void* image, const Declaration& declaration,
                  std::byte* storage);
void remove_variables(int device, const void* image);

/// These only ever turn on. They keep programs without such variables off the slow paths.
inline constinit std::atomic<bool> any_declared_variables = false;
inline constinit std::atomic<bool> any_link_variables = false;

/// In place of a device number.
constexpr int host_side = -1;

struct Transfer {
  int to_side = host_side;
  void* to = nullptr;
  int from_side = host_side;
  const void* from = nullptr;
  std::size_t bytes = 0;
  /// The block that the caller had just allocated, in case this sets a `link` pointer.
  Range latest_block = {};
};

/// These act on each side's own value of a variable, wherever that is at the moment.
void transfer_among_variables(const Transfer& transfer);
void fill_among_variables(int device, void* start, int byte, std::size_t bytes);

/// For a block that is about to be freed.
void unlink_variables_in(const void* block);

/// While one lives, the variables' host addresses hold a device's values.
class DeviceView {
 public:
  /// Waits for kernels that need another view. Words of `arguments` that point to a `link` variable
  /// are pointed at its host address meanwhile, so that the kernel and its routines share one copy.
  DeviceView(int device, std::span<std::uintptr_t> arguments);
  DeviceView(const DeviceView&) = delete;
  ~DeviceView();

 private:
  struct Redirection {
    std::uintptr_t* argument;
    std::uintptr_t device_address;
    std::uintptr_t host_address;
  };

  Array<Redirection> redirections_;
};

}  // namespace tofrom::cpu_device
