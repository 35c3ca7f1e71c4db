#include "devices/cpu/declared_variables.h"

#include <mutex>

#include "devices/cpu/settings.h"

namespace tofrom::cpu_device {
namespace {

struct Variable : Declaration {
  const void* image = nullptr;
  /// Null for a device that has not loaded the image.
  std::byte* storage[max_devices] = {};
  /// Whose value the host address holds.
  int shown = host_side;
  /// Where the host's value is while a device's is shown.
  std::byte* host_value = nullptr;

  // The rest is for `link` variables.
  Range block[max_devices] = {};
  /// The device memory that is shown, where it is shown, and what it held at first.
  Range window = {};
  std::byte* window_on_host = nullptr;
  std::byte* window_before = nullptr;

  std::uintptr_t link_pointer(int device) const {
    std::uintptr_t pointer = 0;
    std::memcpy(&pointer, storage[device], sizeof pointer);
    return pointer;
  }
  // libgomp does not say how much of the variable it mapped, so this may take in neighbours.
  Range linked_range(int device) const {
    if (!is_link || !is_writable || storage[device] == nullptr) return {};
    return block[device].shared_with({link_pointer(device), link_pointer(device) + host.bytes()});
  }
};

// Guards all below. It is not held while a kernel runs.
constinit Monitor variables_monitor;
// In order of host address.
constinit Array<Variable> variables;
constinit int viewers = 0;
constinit int viewed_device = host_side;
constinit bool view_is_exclusive = false;

Variable* first_ending_after(std::uintptr_t address) {
  return std::ranges::upper_bound(variables, address, {},
                                  [](const Variable& variable) { return variable.host.end; });
}

// Equal pieces are left alone, which is faster, and keeps untouched zero pages unallocated.
void exchange(std::byte* one, std::byte* other, std::size_t bytes) {
  std::byte spare[4096];
  for (std::size_t done = 0; done < bytes; done += sizeof spare) {
    const std::size_t piece = std::min(sizeof spare, bytes - done);
    if (std::memcmp(one + done, other + done, piece) == 0) continue;
    std::memcpy(spare, one + done, piece);
    std::memcpy(one + done, other + done, piece);
    std::memcpy(other + done, spare, piece);
  }
}

std::byte* duplicate(Range range) {
  auto* copy = allocate_zeroed<std::byte>(range.bytes());
  std::memcpy(copy, pointer_to(range.begin), range.bytes());
  return copy;
}

void show(Variable& variable, int device) {
  if (variable.shown == device || !variable.is_writable || variable.storage[device] == nullptr) {
    return;
  }
  if (variable.is_link) {
    const Range window = variable.linked_range(device);
    if (window.empty()) return;
    variable.host_value = duplicate(variable.host);
    variable.window = window;
    variable.window_on_host =
        pointer_to(variable.host.begin + (window.begin - variable.link_pointer(device)));
    variable.window_before = duplicate(window);
    std::memcpy(variable.window_on_host, variable.window_before, window.bytes());
  } else {
    variable.host_value = variable.storage[device];
    exchange(pointer_to(variable.host.begin), variable.host_value, variable.host.bytes());
  }
  variable.shown = device;
}

void hide(Variable& variable) {
  if (variable.shown == host_side) return;
  if (variable.is_link) {
    // Only what changed goes back, as the kernel may also have written the block itself.
    for (std::size_t i = 0; i < variable.window.bytes(); ++i) {
      const std::byte now = variable.window_on_host[i];
      if (now != variable.window_before[i]) *pointer_to(variable.window.begin + i) = now;
    }
    std::memcpy(pointer_to(variable.host.begin), variable.host_value, variable.host.bytes());
    std::free(variable.host_value);
    std::free(variable.window_before);
    variable.window = {};
  } else {
    exchange(pointer_to(variable.host.begin), variable.host_value, variable.host.bytes());
  }
  variable.shown = host_side;
}

/// Where `side` has the bytes at `start` now, as far as they are contiguous.
std::span<std::byte> locate(int side, const void* start, std::size_t bytes) {
  const std::uintptr_t address = address_of(start);
  const Variable* variable = first_ending_after(address);
  if (variable == variables.end()) return {pointer_to(address), bytes};
  if (address < variable->host.begin) {
    return {pointer_to(address), std::min(bytes, variable->host.begin - address)};
  }
  std::byte* value = nullptr;
  if (side != variable->shown) {
    if (side == host_side) {
      value = variable->host_value;
    } else if (!variable->is_link) {
      value = variable->storage[side];
    }
  }
  return {value != nullptr ? value + (address - variable->host.begin) : pointer_to(address),
          std::min(bytes, variable->host.end - address)};
}

void note_link_pointer(const Transfer& transfer) {
  if (transfer.to_side == host_side || transfer.bytes != sizeof(void*)) return;
  for (Variable& variable : variables) {
    if (variable.is_link && variable.storage[transfer.to_side] == transfer.to) {
      variable.block[transfer.to_side] = transfer.latest_block;
    }
  }
}

bool any_linked_on(int device) {
  return any_link_variables && std::ranges::any_of(variables, [&](const Variable& variable) {
           return !variable.linked_range(device).empty();
         });
}

}  // namespace

void add_variable(int device, const void* image, const Declaration& declaration,
                  std::byte* storage) {
  if (declaration.host.empty()) return;
  const std::lock_guard lock(variables_monitor);
  Variable* variable = first_ending_after(declaration.host.begin);
  if (variable == variables.end() || variable->host.begin != declaration.host.begin) {
    variable = variables.insert(variable, {declaration, image});
  }
  variable->storage[device] = storage;
  any_declared_variables = true;
  if (declaration.is_link) any_link_variables = true;
}

void remove_variables(int device, const void* image) {
  const std::lock_guard lock(variables_monitor);
  for (Variable& variable : variables) {
    if (variable.image != image) continue;
    if (variable.shown == device) hide(variable);
    std::free(variable.storage[device]);
    variable.storage[device] = nullptr;
    variable.block[device] = {};
  }
  const auto unused = [](const Variable& variable) {
    return std::ranges::count(variable.storage, nullptr) == max_devices;
  };
  variables.erase(std::remove_if(variables.begin(), variables.end(), unused), variables.end());
}

void transfer_among_variables(const Transfer& transfer) {
  const std::lock_guard lock(variables_monitor);
  if (any_link_variables) note_link_pointer(transfer);
  for (std::size_t done = 0; done < transfer.bytes;) {
    const auto to = locate(transfer.to_side, static_cast<std::byte*>(transfer.to) + done,
                           transfer.bytes - done);
    const auto from =
        locate(transfer.from_side, static_cast<const std::byte*>(transfer.from) + done, to.size());
    std::memmove(to.data(), from.data(), from.size());
    done += from.size();
  }
}

void fill_among_variables(int device, void* start, int byte, std::size_t bytes) {
  const std::lock_guard lock(variables_monitor);
  for (std::size_t done = 0; done < bytes;) {
    const auto piece = locate(device, static_cast<std::byte*>(start) + done, bytes - done);
    std::memset(piece.data(), byte, piece.size());
    done += piece.size();
  }
}

// libgomp leaves the pointer dangling when it unmaps the variable.
void unlink_variables_in(const void* block) {
  const std::lock_guard lock(variables_monitor);
  for (Variable& variable : variables) {
    if (!variable.is_link) continue;
    for (Range& linked : variable.block) {
      if (linked.begin != address_of(block)) continue;
      if (linked.overlaps(variable.window)) variable.window = {};
      linked = {};
    }
  }
}

DeviceView::DeviceView(int device, std::span<std::uintptr_t> arguments) {
  const std::lock_guard lock(variables_monitor);
  // A `link` variable may be mapped anew for each kernel, so those kernels cannot share a view.
  while (viewers > 0 && (viewed_device != device || view_is_exclusive || any_linked_on(device))) {
    variables_monitor.wait();
  }
  ++viewers;
  viewed_device = device;
  view_is_exclusive = any_linked_on(device);
  for (Variable& variable : variables) show(variable, device);
  // Only now, as a window may take in the arguments themselves.
  for (const Variable& variable : variables) {
    if (variable.window.empty()) continue;
    // No other word is known to point to the variable rather than to a neighbour.
    const std::uintptr_t pointer = variable.link_pointer(device);
    if (pointer != variable.window.begin) continue;
    for (std::uintptr_t& argument : arguments) {
      if (argument != pointer) continue;
      redirections_.push_back({&argument, pointer, variable.host.begin});
      argument = variable.host.begin;
    }
  }
}

DeviceView::~DeviceView() {
  const std::lock_guard lock(variables_monitor);
  for (const auto& [argument, device_address, host_address] : redirections_) {
    if (*argument == host_address) *argument = device_address;
  }
  redirections_.release();
  if (--viewers > 0) return;
  for (Variable& variable : variables) hide(variable);
  variables_monitor.notify_all();
}

}  // namespace tofrom::cpu_device
