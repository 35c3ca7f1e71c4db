#include "traces/recorder/gomp/task_pool.h"

#include <sys/mman.h>

#include <bit>
#include <mutex>
#include <span>
#include <utility>

#include "traces/recorder/gomp/runtime.h"

namespace tofrom::recorder::gomp {
namespace {

// A tag is a slot, a count of the slot's uses, and a high bit.
constexpr int slot_count = 1 << 20;
constexpr int tag_bit = 1 << 30;

constinit SpinLock pool_lock;
constinit Task* tasks[slot_count];
constinit std::uint32_t slots_used = 0;
/// By the logarithm of their size.
constinit Task* unused_tasks[64];
/// What is left of the memory that was mapped last.
constinit std::span<char> spare;

Task* take_task(std::size_t bytes) {
  constexpr std::size_t slab_bytes = std::size_t{1} << 20;
  const auto size_bits = static_cast<std::uint32_t>(std::bit_width(bytes));
  bytes = std::size_t{1} << size_bits;
  const std::scoped_lock hold(pool_lock);
  if (Task*& unused = unused_tasks[size_bits]; unused != nullptr)
    return std::exchange(unused, unused->next);
  errno = ENOMEM;
  if (slots_used == slot_count) return nullptr;
  if (spare.size() < bytes) {
    const std::size_t mapped = std::max(bytes, slab_bytes);
    void* memory =
        mmap(nullptr, mapped, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (memory == MAP_FAILED) return nullptr;
    spare = {static_cast<char*>(memory), mapped};
  }
  tasks[slots_used] = new (spare.data()) Task{size_bits, slots_used};
  spare = spare.subspan(bytes);
  return tasks[slots_used++];
}

}  // namespace

void Task::open(Trait traits, Turn::Taking taking, Phase phases) {
  Directive logged = directive;
  call.emplace(logged.entry, logged.site.return_address);
  call->header.traits = traits;
  call->turn_taking = taking;
  if (phases != Phase::all) {
    call->header.phases = phases;
    call->header.task = slot + 1;
    logged.items = {};
  }
  stage = Stage::started;
  logged.begin(*call);
}

Task* new_task(const Directive& directive) {
  const KeepErrno keep;
  const Items& given = directive.items;
  Task* task = take_task(sizeof(Task) + given.count * (sizeof *given.addresses +
                                                       sizeof *given.sizes + sizeof *given.kinds));
  if (task == nullptr) {
    stop_log();
    return nullptr;
  }
  task->directive = directive;
  Items& kept = task->directive.items;
  kept.addresses = reinterpret_cast<void**>(task + 1);
  kept.sizes =
      reinterpret_cast<std::size_t*>(std::copy_n(given.addresses, given.count, kept.addresses));
  kept.kinds = reinterpret_cast<unsigned short*>(std::copy_n(given.sizes, given.count, kept.sizes));
  std::copy_n(given.kinds, given.count, kept.kinds);
  task->tag = (((task->tag & ~tag_bit) + slot_count) & (tag_bit - slot_count)) | tag_bit |
              static_cast<int>(task->slot);
  task->stage = Task::Stage::waiting;
  return task;
}

void release(Task& task) {
  task.call.reset();
  task.stage = Task::Stage::unused;
  const std::scoped_lock hold(pool_lock);
  task.next = std::exchange(unused_tasks[task.size_bits], &task);
}

Task* tagged_task() {
  if (!has_started()) return nullptr;
  const int tag = library.default_device();
  Task* task = tag >= tag_bit ? tasks[tag % slot_count] : nullptr;
  return task != nullptr && task->tag == tag && task->stage != Task::Stage::unused ? task : nullptr;
}

Tagging::Tagging(const Task& task) : default_device_(library.default_device()) {
  library.set_default_device(task.tag);
}

Tagging::~Tagging() { library.set_default_device(default_device_); }

}  // namespace tofrom::recorder::gomp
