#pragma once

#include <cstdint>
#include <type_traits>

#include "traces/raw_log.h"
#include "traces/recorder/clock.h"
#include "traces/recorder/guest.h"
#include "traces/recorder/log.h"
#include "traces/recorder/turn.h"
#include "traces/recorder/watcher.h"

namespace tofrom::recorder {

/// `entry_point_named`, worked out by the compiler, which refuses an unknown name.
#define TOFROM_ENTRY(...) std::integral_constant<EntryPoint, entry_point_named(__VA_ARGS__)>::value

/// The first two arguments of a Call, in the hook called `name`.
#define TOFROM_CALL_SITE(name) TOFROM_ENTRY(#name), __builtin_return_address(0)

namespace contents {
struct Visit;
}

class Call;
inline TOFROM_THREAD_LOCAL Call* current_call = nullptr;

/// One interposed call, from just before it is forwarded until it has returned.
class Call {
 public:
  /// With no `caller`, the call is not recorded.
  Call(EntryPoint entry, const void* caller);
  Call(const Call&) = delete;
  ~Call() { end(); }

  /// False for the calls that the runtime makes to itself, and when nothing is being recorded.
  explicit operator bool() const { return active_; }

  /// Waits for a turn on `device`, then logs `header` and calls `log_items(Appender&)`.
  template <class LogItems>
  void begin(std::int32_t device, LogItems log_items) {
    turn_device_ = device;
    go_on();
    {
      Appender log;
      log.add(raw::Kind::begin, header);
      log_items(log);
    }
    if (watcher != nullptr) watcher->call_begins(*this);
  }

  /// Logs the device address that the program got for an item.
  void hand_back(std::int32_t index, const void* device_address);
  /// Logs a routine's result as truth.
  void answer(bool yes, const void* device_address = nullptr);
  void end() { suspend(0); }
  /// Ends the first half of a kernel's call. The other half will name `task`.
  void suspend(std::uint32_t task);

  /// Gives up the turn while the runtime waits for a device.
  void pause() { turn_.give_up(); }
  void go_on() { turn_.take(turn_device_, items, turn_taking); }

  // From the OMPT tool or the plugin, on this call's thread.
  void kernel_starts();
  void kernel_submitted();
  bool runs_kernel() const { return runs_kernel_; }

  raw::Begin header{};
  /// What the call may touch in the table.
  ItemArrays items;
  /// Of an association, into its block.
  std::uint64_t device_offset = 0;
  Turn::Taking turn_taking = Turn::Taking::in_order;
  /// Where the search for the next mapper to run goes on: upwards on entry, downwards on exit.
  std::int32_t next_entry_mapper = 0;
  std::int32_t last_exit_mapper = 0;
  /// The watcher's own.
  contents::Visit* visit = nullptr;

 private:
  Call* outer_ = current_call;
  bool active_;
  bool runs_kernel_ = false;
  std::int32_t turn_device_ = host_device;
  Turn turn_;
};

/// Logs something that takes no turn and no time, even in the middle of a Call.
template <class LogItems>
void log_whole_call(raw::Begin header, LogItems log_items) {
  header.time_ns = clock_ns();
  Appender log;
  log.add(raw::Kind::begin, header);
  log_items(log);
  log.add(raw::Kind::end, raw::Value{header.time_ns, 0});
}

/// The call that the runtime is working on in this thread, or null.
inline Call* working_call() {
  return current_call != nullptr && !current_call->runs_kernel() ? current_call : nullptr;
}

/// Logs what the runtime did, as part of the call that it is working on, if any.
inline void log_operation(const raw::Operation& operation) {
  Appender().add(working_call() != nullptr ? raw::Kind::operation : raw::Kind::background,
                 operation);
}

}  // namespace tofrom::recorder
