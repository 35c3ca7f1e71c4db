// The state of the OpenMP runtime that a tool believes it is attached to. Threads take turns, but a
// tool's own threads may ask for the time or an id at any moment.
#pragma once

#include <array>
#include <atomic>
#include <cstdint>
#include <initializer_list>
#include <string_view>
#include <utility>
#include <vector>

#include "replay/ompt/message.h"
#include "replay/ompt_host/abi.h"

namespace tofrom::ompt {

struct Task {
  int flags = task_initial;
  Data* parallel = nullptr;
  Data data{};
  Frame frame{};
};

/// A target region.
struct Region {
  int device = 0;
  Task task{task_target};
  Data data{};
  std::uint64_t operation_id = 0;
};

struct ThreadState {
  std::uint64_t id = 0;
  Data data{};
  Data parallel{};
  Task initial;
  /// Innermost last.
  std::vector<Task*> tasks;
  std::vector<Region*> regions;
  bool has_ended = false;
};

struct Runtime {
  Tool* tool = nullptr;
  int devices = 0;
  std::array<Function, event_limit> callbacks{};
  /// Where the library of sites is loaded.
  const char* sites = nullptr;
  /// As the trace has it.
  std::atomic<std::uint64_t> now_ns = 0;
  std::atomic<std::uint64_t> last_id = 0;
};

inline Runtime runtime;
/// Null on a thread that the tool started.
inline thread_local ThreadState* this_thread = nullptr;

/// False if the tool has no callback for `event`.
template <class Signature, class... Arguments>
bool call(int event, Arguments... arguments) {
  const Function callback = runtime.callbacks[static_cast<std::size_t>(event)];
  if (callback != nullptr) reinterpret_cast<Signature*>(callback)(arguments...);
  return callback != nullptr;
}

inline bool is_registered(int event) {
  return runtime.callbacks[static_cast<std::size_t>(event)] != nullptr;
}

/// A row of a lookup function's table.
struct Named {
  template <class Callable>
  Named(std::string_view its_name, Callable callable)
      : name(its_name), function(reinterpret_cast<Function>(+callable)) {}

  std::string_view name;
  Function function;
};

inline Function find_named(const char* name, std::initializer_list<Named> table) {
  for (const Named& row : table) {
    if (name != nullptr && row.name == name) return row.function;
  }
  return nullptr;
}

/// The entry points of the callback interface.
Function look_up(const char* name);
/// Makes the calling thread's end callbacks, if it has begun and not yet ended.
void end_this_thread();
/// Ends the calling thread first. Nothing is dispatched afterwards.
void finalize_tool();

/// Makes the callbacks for a message, on the calling thread.
void dispatch(const Message& message);

}  // namespace tofrom::ompt
