#include "devices/cpu/queues.h"

#include <dlfcn.h>
#include <malloc.h>

#include <mutex>

#include "devices/cpu/kernels.h"
#include "devices/cpu/memory.h"
#include "devices/cpu/settings.h"

namespace tofrom::cpu_device {

struct Work {
  enum class Kind { transfer, kernel, callback, wait };

  Kind kind;
  Transfer transfer = {};
  void (*function)(void*) = nullptr;
  void* data = nullptr;
  std::size_t argument_count = 0;
  Queue* awaited = nullptr;
  /// A copy of input that would not last.
  void* saved = nullptr;

  /// Orders the work of all queues. Work waits only for lower tickets, so never in a cycle.
  std::uint64_t ticket = 0;
  Work* next = nullptr;
  Work* next_download = nullptr;

  bool is_download() const { return kind == Kind::transfer && transfer.to_side == host_side; }
};

template <Work* Work::* next>
struct WorkList {
  Work* first = nullptr;
  Work* last = nullptr;

  void push(Work* work) {
    (first != nullptr ? last->*next : first) = work;
    last = work;
  }
  void pop() { first = first->*next; }
};

struct Queue {
  int device = 0;
  /// Work stays listed until it is done.
  WorkList<&Work::next> pending;
  WorkList<&Work::next_download> downloads;
  bool is_running = false;
  Queue* next = nullptr;
};

namespace {

// GCC passes firstprivate values and descriptors as uploads from temporaries, which work on a GPU
// only because CUDA stages pageable memory during the call.
constexpr std::size_t largest_staged_bytes = 512;
// Past this, a free waits for the device, as cuMemFree always does.
constexpr std::size_t most_retired_bytes = std::size_t{1} << 30;

struct RetiredBlock {
  void* block;
  std::uint64_t ticket;
};

struct DeviceQueues {
  Queue* first = nullptr;
  Array<RetiredBlock> retired;
  std::size_t retired_bytes = 0;
};

// Guards all below, and every Queue. It is not held while work runs.
constinit Monitor queues_monitor;
constinit DeviceQueues queues_of[max_devices];
constinit std::uint64_t latest_ticket = 0;
constinit bool has_exit_handler = false;

constinit std::atomic<bool> is_exiting = false;
constinit thread_local bool is_doing_work = false;

// Runs before libgomp's handler, which needs a lock that acc_wait_all holds while work runs. So a
// kernel that exits must skip that handler, and with it all that remain.
void at_exit(int status, void* /*data*/) {
  is_exiting = true;
  if (!is_doing_work) return;
  using FlushUnit = void (*)(const int* unit);
  if (const auto flush = reinterpret_cast<FlushUnit>(dlsym(RTLD_DEFAULT, "_gfortran_flush_i4"))) {
    flush(nullptr);
  }
  std::fflush(nullptr);
  std::_Exit(status);
}

void do_work(int device, const Work& work) {
  is_doing_work = true;
  if (work.kind == Work::Kind::kernel) {
    run_openacc_kernel(device, work.function, static_cast<void**>(work.data), work.argument_count);
  } else if (work.kind == Work::Kind::callback) {
    work.function(work.data);
  } else if (!(work.is_download() && is_exiting)) {  // It could land in a frame that has returned.
    perform(work.transfer);
  }
  is_doing_work = false;
}

Queue* queue_with_work(int device, std::uint64_t up_to_ticket) {
  for (Queue* queue = queues_of[device].first; queue != nullptr; queue = queue->next) {
    const Work* work = queue->pending.first;
    if (work != nullptr && work->ticket <= up_to_ticket) return queue;
  }
  return nullptr;
}

void free_retired_blocks(int device) {
  DeviceQueues& queues = queues_of[device];
  RetiredBlock* kept = queues.retired.begin();
  for (; kept != queues.retired.end() && queue_with_work(device, kept->ticket) == nullptr; ++kept) {
    queues.retired_bytes -= malloc_usable_size(kept->block);
    free_block(device, kept->block);
  }
  queues.retired.erase(queues.retired.begin(), kept);
}

void advance(Queue& queue, std::uint64_t up_to_ticket) {
  while (queue.pending.first != nullptr && queue.pending.first->ticket <= up_to_ticket) {
    if (queue.is_running) {
      queues_monitor.wait();
      continue;
    }
    Work* work = queue.pending.first;
    queue.is_running = true;
    if (work->kind == Work::Kind::wait) {
      advance(*work->awaited, work->ticket);
    } else {
      queues_monitor.unlock();
      do_work(queue.device, *work);
      queues_monitor.lock();
    }
    queue.is_running = false;
    queue.pending.pop();
    if (work->is_download()) queue.downloads.pop();
    std::free(work->saved);
    std::free(work);
    queues_monitor.notify_all();
  }
}

void advance_all(int device) {
  const std::uint64_t ticket = latest_ticket;
  while (Queue* queue = queue_with_work(device, ticket)) advance(*queue, ticket);
  free_retired_blocks(device);
}

void push(Queue& queue, const Work& work) {
  Work* queued = allocate_zeroed<Work>();
  *queued = work;
  const std::lock_guard lock(queues_monitor);
  queued->ticket = ++latest_ticket;
  queue.pending.push(queued);
  if (work.is_download()) queue.downloads.push(queued);
}

bool awaits_download(int device, Range host) {
  const std::lock_guard lock(queues_monitor);
  for (const Queue* queue = queues_of[device].first; queue != nullptr; queue = queue->next) {
    for (const Work* work = queue->downloads.first; work != nullptr; work = work->next_download) {
      if (host.overlaps(Range::of(work->transfer.to, work->transfer.bytes))) return true;
    }
  }
  return false;
}

void* save(const void* input, std::size_t bytes) {
  void* copy = allocate_zeroed<std::byte>(bytes);
  perform({.to = copy, .from = input, .bytes = bytes});
  return copy;
}

}  // namespace

Queue* create_queue(int device) {
  auto* queue = allocate_zeroed<Queue>();
  const std::lock_guard lock(queues_monitor);
  if (settings.late_async && !has_exit_handler) has_exit_handler = on_exit(at_exit, nullptr) == 0;
  queue->device = device;
  queue->next = queues_of[device].first;
  return queues_of[device].first = queue;
}

void destroy_queue(Queue* queue) {
  const std::lock_guard lock(queues_monitor);
  advance_all(queue->device);  // Other queues may wait for this one.
  Queue** link = &queues_of[queue->device].first;
  while (*link != queue) link = &(*link)->next;
  *link = queue->next;
  std::free(queue);
}

void enqueue_transfer(Queue& queue, const Transfer& transfer) {
  if (!settings.late_async) return perform(transfer);
  Work work{.kind = Work::Kind::transfer, .transfer = transfer};
  if (transfer.from_side == host_side && transfer.bytes <= largest_staged_bytes &&
      !awaits_download(queue.device, Range::of(transfer.from, transfer.bytes))) {
    work.transfer.from = work.saved = save(transfer.from, transfer.bytes);
  }
  push(queue, work);
}

void enqueue_kernel(Queue& queue, KernelFunction kernel, void** arguments, std::size_t count) {
  if (!settings.late_async) return run_openacc_kernel(queue.device, kernel, arguments, count);
  Work work{
      .kind = Work::Kind::kernel, .function = kernel, .data = arguments, .argument_count = count};
  // GCC 12 has the arguments on its stack. Later releases queue their upload to a device block.
  if (libgomp.interface_version == 1 && count > 0) {
    work.data = work.saved = save(arguments, count * sizeof(void*));
  }
  push(queue, work);
}

void enqueue_callback(Queue& queue, void (*callback)(void*), void* data) {
  if (!settings.late_async) return callback(data);
  push(queue, {.kind = Work::Kind::callback, .function = callback, .data = data});
}

void enqueue_wait(Queue& queue, Queue& other) {
  if (!settings.late_async || &queue == &other) return;
  push(queue, {.kind = Work::Kind::wait, .awaited = &other});
}

void finish_queue(Queue& queue) {
  if (!settings.late_async) return;
  const std::lock_guard lock(queues_monitor);
  advance(queue, latest_ticket);
  free_retired_blocks(queue.device);
}

void finish_queues(int device) {
  const std::lock_guard lock(queues_monitor);
  advance_all(device);
}

void retire_block(int device, void* block) {
  const std::lock_guard lock(queues_monitor);
  if (queue_with_work(device, latest_ticket) == nullptr) return free_block(device, block);
  DeviceQueues& queues = queues_of[device];
  queues.retired.push_back({block, latest_ticket});
  queues.retired_bytes += malloc_usable_size(block);
  // A callback that frees would be waiting for itself.
  if (queues.retired_bytes > most_retired_bytes && !is_doing_work) advance_all(device);
}

}  // namespace tofrom::cpu_device
