// A task inherits its creator's default device, and libgomp shows that value while it runs the
// task. So a number that no device has, set just while the task is made, tells later which task a
// plugin function is called for.
//
// A data directive that only changes counts calls no plugin function. It gets a marker before and
// after its items: a transfer of a byte of the recorder's, which never reaches the device.
#include "traces/recorder/gomp/tasks.h"

#include <sys/mman.h>

#include <algorithm>
#include <mutex>
#include <optional>
#include <utility>

#include "traces/recorder/gomp/runtime.h"
#include "traces/recorder/runtime.h"

namespace tofrom::recorder::gomp {

/// The copies of its items' arrays follow it in memory, with room for the markers.
struct Task {
  enum class Stage : std::uint8_t { unused, waiting, started, handed_over };

  std::size_t mapped_bytes;
  std::uint32_t slot;
  Task* next_unused = nullptr;
  std::atomic<int> tag{0};
  std::atomic<Stage> stage{Stage::unused};
  int markers_seen = 0;
  Directive directive{};
  Items marked{};
  std::optional<Call> call{};
};

namespace {

using tofrom::gomp::Kind;

// A tag is a slot, a count of the slot's uses, and a high bit.
constexpr int slot_count = 1 << 20;
constexpr int tag_bit = 1 << 30;

/// A marker arrives with the device's lock held, which the holder of the turn may be waiting for.
constexpr std::uint64_t patience_under_lock_ns = 20'000'000;

constinit SpinLock tasks_lock;
constinit Task* tasks[slot_count];
constinit std::uint32_t slots_used = 0;
constinit Task* unused_tasks = nullptr;
constinit char marker = 0;

TOFROM_THREAD_LOCAL Submission* submission = nullptr;
/// A task whose unmapping has begun, and may not have the device's lock yet.
TOFROM_THREAD_LOCAL Task* unmapping = nullptr;

Task* take_task(std::size_t bytes) {
  const std::lock_guard hold(tasks_lock);
  for (Task** link = &unused_tasks; *link != nullptr; link = &(*link)->next_unused) {
    if ((*link)->mapped_bytes >= bytes) return std::exchange(*link, (*link)->next_unused);
  }
  errno = ENOMEM;
  if (slots_used == slot_count) return nullptr;
  bytes = (bytes | 4095) + 1;
  void* memory = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (memory == MAP_FAILED) return nullptr;
  tasks[slots_used] = new (memory) Task{bytes, slots_used};
  return tasks[slots_used++];
}

void release(Task& task) {
  task.call.reset();
  task.stage = Task::Stage::unused;
  const std::lock_guard hold(tasks_lock);
  task.next_unused = std::exchange(unused_tasks, &task);
}

Task* new_task(const Directive& directive) {
  const KeepErrno keep;
  const Items& items = directive.items;
  const std::size_t count = items.count + 2;
  Task* task = take_task(sizeof(Task) +
                         count * (sizeof(void*) + sizeof(std::size_t) + sizeof(unsigned short)));
  if (task == nullptr) {
    stop_log();
    return nullptr;
  }
  Items& marked = task->marked;
  marked.count = count;
  marked.addresses = reinterpret_cast<void**>(task + 1);
  marked.sizes = reinterpret_cast<std::size_t*>(marked.addresses + count);
  marked.kinds = reinterpret_cast<unsigned short*>(marked.sizes + count);
  const EventKind call = row_of(directive.entry).kind;
  const Kind transfer = call == EventKind::exit ? Kind::always_from : Kind::always_to;
  for (std::size_t i = 0; i < count; ++i) {
    const bool is_marker = i == 0 || i == count - 1;
    marked.addresses[i] = is_marker ? &marker : items.addresses[i - 1];
    marked.sizes[i] = is_marker ? 1 : items.sizes[i - 1];
    marked.kinds[i] = static_cast<unsigned short>(is_marker ? static_cast<std::uint64_t>(transfer)
                                                            : items.word(i - 1));
  }
  task->directive = directive;
  task->directive.items = marked.part(1, count - 1);
  task->markers_seen = 0;
  task->tag =
      ((task->tag + slot_count) & (tag_bit - slot_count)) | tag_bit | static_cast<int>(task->slot);
  task->stage = Task::Stage::waiting;
  return task;
}

bool is_kernel(const Directive& directive) {
  return row_of(directive.entry).kind == EventKind::kernel;
}

}  // namespace

Task* current_task() {
  if (submission != nullptr && !submission->is_tagged_ && !submission->was_seen_) {
    return submission->task_;
  }
  if (!has_started()) return nullptr;
  const int tag = library.default_device();
  Task* task = tag >= tag_bit ? tasks[tag % slot_count] : nullptr;
  return task != nullptr && task->tag == tag && task->stage != Task::Stage::unused ? task : nullptr;
}

void open(Task& task, Phase phases) {
  const bool is_submitting = submission != nullptr && submission->task_ == &task;
  if (is_submitting) submission->runs_here_ = submission->was_seen_ = true;
  Directive directive = task.directive;
  Call& call = task.call.emplace(directive.entry, directive.site.return_address);
  call.header.traits = flag_if(!is_submitting, Trait::deferred);
  if (phases != Phase::all) {
    call.header.phases = phases;
    call.header.task = task.slot + 1;
    directive.items = {};
  }
  if (!is_kernel(directive)) call.patience_ns = patience_under_lock_ns;
  task.stage = Task::Stage::started;
  directive.begin(call);
}

Submission::Submission(const Directive& directive, bool may_wait)
    : directive_(directive), outer_(std::exchange(submission, this)) {
  directive.have_items_named();
  task_ = new_task(directive);
  if (task_ == nullptr || !may_wait) return;
  if (!is_kernel(directive)) library.associate(&marker, &marker, 1, 0, directive.device);
  is_tagged_ = true;
  default_device_ = library.default_device();
  library.set_default_device(task_->tag);
}

// A kernel that the device has no code for runs on the host, with no word to the plugin.
Submission::~Submission() {
  submission = outer_;
  if (is_tagged_) library.set_default_device(default_device_);
  if (task_ == nullptr) return;
  const bool ran_on_host = !was_seen_ && !has(directive_.traits, Trait::nowait);
  if (runs_here_ || ran_on_host) release(*task_);
  if (!ran_on_host) return;
  Directive on_host = directive_;
  on_host.device = host_device;
  const DirectiveCall call(on_host);
}

Items Submission::marked_items() const {
  return task_ != nullptr ? task_->marked : directive_.items;
}

void kernel_comes_up() {
  Task* task = current_task();
  if (task == nullptr) return;
  if (task->stage == Task::Stage::waiting) {
    open(*task, Phase::all);
  } else if (task->stage == Task::Stage::handed_over) {
    open(*task, Phase::unmap | Phase::settle);
    unmapping = task;
  }
}

void kernel_handed_over() {
  Task* task = current_task();
  if (task == nullptr || !task->call) return;
  if (submission != nullptr && submission->task_ == task) {
    submission->runs_here_ = false;
  }
  task->call->suspend(task->slot + 1);
  task->call.reset();
  task->stage = Task::Stage::handed_over;
}

// `exit data` detaches pointers before it comes to the first marker.
bool transfer_comes_up(const void* host) {
  const bool is_marker = host == &marker;
  if (!is_marker && working_call() != nullptr) return false;
  Task* task = current_task();
  if (task == nullptr || is_kernel(task->directive)) return is_marker;
  if (task->stage == Task::Stage::waiting) open(*task, Phase::all);
  if (is_marker && ++task->markers_seen == 2 && has(task->call->header.traits, Trait::deferred)) {
    release(*task);
  }
  return is_marker;
}

// Nothing marks the end of an unmapping. But libgomp frees memory only once it has the device's
// lock, and always does; from then on the order of the calls is settled.
void runtime_frees_memory() {
  if (unmapping != nullptr) release(*std::exchange(unmapping, nullptr));
}

// A detach can fail before the first marker. With no task waiting, libgomp may have been unloaded.
void process_exits() {
  const auto is_waiting = [](const Task* task) {
    return task != nullptr && task->stage == Task::Stage::waiting && !is_kernel(task->directive);
  };
  if (std::none_of(tasks, tasks + slots_used, is_waiting)) return;
  if (Task* task = current_task(); is_waiting(task)) open(*task, Phase::all);
}

}  // namespace tofrom::recorder::gomp
