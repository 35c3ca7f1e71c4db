// What the recorder keeps of a call until libgomp carries it out.
//
// A task inherits its creator's default device, and libgomp shows that value while it runs the
// task. So a number that no device has, set just while the task is made, tells later which task is
// running. That is its tag.
#pragma once

#include <atomic>
#include <optional>

#include "traces/recorder/gomp/directive.h"

namespace tofrom::recorder::gomp {

/// The copies of its items' arrays follow it in memory.
struct Task {
  enum class Stage : std::uint8_t { unused, waiting, started, handed_over };

  std::uint32_t size_bits;
  std::uint32_t slot;
  /// For whichever list it is in.
  Task* next = nullptr;
  /// The memory in which libgomp keeps a data directive's task.
  const void* block = nullptr;
  std::atomic<int> tag{0};
  std::atomic<Stage> stage{Stage::unused};
  Directive directive{};
  std::optional<Call> call{};

  EventKind kind() const { return row_of(directive.entry).kind; }

  /// Logs the start of the call, or of its second half.
  void open(Trait traits, Turn::Taking taking, Phase phases = Phase::all);
};

/// Null, with the recording stopped, if there is no memory or a million tasks are waiting.
Task* new_task(const Directive& directive);
/// Ends its call, if that is open.
void release(Task& task);

/// The task that libgomp is running or making on this thread, or null.
Task* tagged_task();

/// While it lasts, new tasks of this thread get the tag of `task`. They must name their device.
class Tagging {
 public:
  explicit Tagging(const Task& task);
  Tagging(const Tagging&) = delete;
  ~Tagging();

 private:
  int default_device_;
};

}  // namespace tofrom::recorder::gomp
