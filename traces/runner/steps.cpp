// Carries out a script. Each of its lanes has a thread, and only one of them runs at a time. A
// kernel that lingers goes on with the script from inside the runtime, which is how calls overlap.
#include <semaphore.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdio>
#include <cstdlib>
#include <map>
#include <span>
#include <system_error>
#include <thread>
#include <utility>

#include "traces/llvm_abi.h"
#include "traces/recorder/guest.h"
#include "traces/runner/runner.h"

namespace tofrom::runner {
namespace {

using recorder::address_of;
using rerun::Action;
using rerun::ListItem;
using rerun::Manner;
using rerun::Operand;
using rerun::Space;
using rerun::Step;
using std::uint32_t;
using std::uint64_t;

/// Every entry point takes only integers and pointers, and ignores any that are left over.
using AnyFunction = uint64_t(...);

/// A call in progress, with the arrays that the runtime is given.
class Call {
 public:
  explicit Call(Step& its_step);
  Call(const Call&) = delete;
  ~Call() { innermost = outer_; }

  void make();
  void push_components(void* handle, const char* name) const;

  static inline thread_local Call* innermost = nullptr;
  Step& step;

 private:
  /// The name tells a mapper which item it is called for.
  using Name = std::array<char, 24>;

  uint64_t resolve(const Operand& operand) const;
  std::span<const ListItem> components_of(uint64_t index) const;
  uint64_t add_iterator();
  void forward();
  void forward_as_task();

  Call* outer_ = std::exchange(innermost, this);
  std::vector<uint64_t> bases_, begins_, sizes_, types_, names_, mappers_;
  std::vector<Name> name_texts_;
  std::vector<std::vector<uint64_t>> iterators_;
  std::vector<std::uint16_t> kinds_;
  std::vector<std::uint8_t> narrow_kinds_;
  /// With room for the fields that later releases have.
  struct {
    llvm::KernelArguments common;
    uint32_t teams[3], threads[3], later[10];
  } kernel_arguments_{};
};

std::FILE* script = nullptr;
uint64_t steps_taken = 0;
/// Read already, by a thread that it is not for.
Step handed_over;
std::map<uint32_t, sem_t> turns;
thread_local uint32_t own_lane = 0;

void* kernel_id = nullptr;
void (*mark)(uint64_t) = nullptr;
std::array<AnyFunction*, entry_points.size()> functions;
std::vector<uint64_t> results(1);
/// One `out` dependence, in libgomp's first form.
const void* const dependences[] = {reinterpret_cast<void*>(1), reinterpret_cast<void*>(1), &script};

void run_lane(Call* kernel);

void run_kernel() {
  Call* call = Call::innermost;
  if (call != nullptr && has(call->step.head.manner, Manner::lingers)) run_lane(call);
}

void run_mapper(void* handle, void* /*base*/, void* /*begin*/, std::int64_t /*size*/,
                std::int64_t /*type*/, const char* name) {
  Call::innermost->push_components(handle, name);
}

void keep_result(uint32_t slot, uint64_t address) {
  if (slot == rerun::no_slot) return;
  if (slot >= results.size()) results.resize(std::size_t{slot} + 1);
  results[slot] = address;
}

Call::Call(Step& its_step) : step(its_step) {
  bases_.reserve(step.items.size());  // An item may point into it.
  for (const ListItem& item : step.items) {
    bases_.push_back(item.base.space == Space::iterator ? add_iterator() : resolve(item.base));
    sizes_.push_back(item.size);
    if (runtime.is_gcc) {
      kinds_.push_back(static_cast<std::uint16_t>(item.type));
      narrow_kinds_.push_back(static_cast<std::uint8_t>(item.type | item.type >> 5));
    } else {
      begins_.push_back(resolve(item.begin));
      types_.push_back(item.type);
    }
  }
  if (std::ranges::any_of(step.items, &ListItem::mapper)) {
    name_texts_.assign(step.items.size(), {";unknown;unknown;0;0;;"});
    for (const Name& name : name_texts_) names_.push_back(address_of(name.data()));
    for (const ListItem& item : step.items) {
      mappers_.push_back(item.mapper != 0 ? address_of(&run_mapper) : 0);
    }
  }
  for (const Operand& argument : step.arguments) {
    if (argument.space != Space::kernel_arguments) continue;
    const uint64_t* words = &step.words[argument.value];
    kernel_arguments_.common = {static_cast<uint32_t>(words[rerun::version_word]),
                                static_cast<uint32_t>(step.items.size()),
                                reinterpret_cast<void**>(bases_.data()),
                                reinterpret_cast<void**>(begins_.data()),
                                reinterpret_cast<std::int64_t*>(sizes_.data()),
                                reinterpret_cast<std::int64_t*>(types_.data()),
                                reinterpret_cast<const char**>(names_.data()),
                                reinterpret_cast<void**>(mappers_.data()),
                                words[rerun::trips_word],
                                words[rerun::flags_word]};
    kernel_arguments_.teams[0] = static_cast<uint32_t>(words[rerun::teams_word]);
    kernel_arguments_.threads[0] = static_cast<uint32_t>(words[rerun::threads_word]);
  }
}

uint64_t Call::resolve(const Operand& operand) const {
  switch (operand.space) {
    case Space::number:
    case Space::iterator:
      break;
    case Space::host:
      return host_address(operand.value);
    case Space::result:
      return (operand.slot < results.size() ? results[operand.slot] : 0) + operand.value;
    case Space::words:
      return address_of(step.words.data() + operand.value);
    case Space::bases:
      return address_of(bases_.data()) + operand.value;
    case Space::begins:
      return address_of(begins_.data());
    case Space::sizes:
      return address_of(sizes_.data());
    case Space::types:
      return address_of(types_.data());
    case Space::kinds:
      return address_of(kinds_.data());
    case Space::narrow_kinds:
      return address_of(narrow_kinds_.data());
    case Space::names:
      return address_of(names_.data());
    case Space::mappers:
      return address_of(mappers_.data());
    case Space::kernel:
      return address_of(kernel_id);
    case Space::kernel_arguments:
      return address_of(&kernel_arguments_);
    case Space::dependences:
      return address_of(dependences);
  }
  return operand.value;
}

std::span<const ListItem> Call::components_of(uint64_t index) const {
  const auto found = std::ranges::equal_range(step.components, index, {}, &ListItem::mapper);
  return {found.begin(), found.end()};
}

uint64_t Call::add_iterator() {
  const std::span<const ListItem> parts = components_of(bases_.size());
  std::vector<uint64_t>& words = iterators_.emplace_back(1, parts.size());
  for (const ListItem& part : parts) words.insert(words.end(), {resolve(part.base), part.size});
  return address_of(words.data());
}

void Call::push_components(void* handle, const char* name) const {
  static auto* const push = recorded<AnyFunction>("__tgt_push_mapper_component");
  for (const ListItem& part : components_of((address_of(name) - names_.front()) / sizeof(Name))) {
    push(handle, resolve(part.base), resolve(part.begin), part.size, part.type, nullptr);
  }
}

void Call::forward() {
  std::array<uint64_t, rerun::argument_limit> arguments{};
  for (std::size_t i = 0; i < step.arguments.size(); ++i) {
    arguments.at(i) = resolve(step.arguments[i]);
  }
  const uint64_t result =
      std::apply(functions.at(static_cast<std::size_t>(step.head.entry)), arguments);
  if (!has(step.head.manner, Manner::lingers)) keep_result(step.head.slot, result);
}

// libgomp defers a task only in a team. One of a single thread runs its tasks as it ends.
void Call::forward_as_task() {
  void (*region)(Call*) = [](Call* call) {
    if (has(call->step.head.manner, Manner::deferred)) {
      constexpr uint64_t has_dependences = 8;
      void (*nothing)() = [] {};
      unrecorded<AnyFunction>("GOMP_task")(nothing, nullptr, nullptr, 0L, 1L, 1L, has_dependences,
                                           dependences, 0L, nullptr);
    }
    call->forward();
    unrecorded<void()>("GOMP_taskwait")();
  };
  unrecorded<AnyFunction>("GOMP_parallel")(region, this, 1L, 0L);
}

void Call::make() {
  for (const rerun::Store& store : step.stores) store_word(store.offset, resolve(store.value));
  has(step.head.manner, Manner::task) ? forward_as_task() : forward();
  for (std::size_t i = 0; i < step.items.size(); ++i) keep_result(step.items[i].result, bases_[i]);
}

// The script stops short only if `tofrom` has gone.
void read_step(Step& step) {
  step.transfer([](void* bytes, std::size_t size) {
    if (fread_unlocked(bytes, size, 1, script) != 1) _exit(EXIT_FAILURE);
  });
}

sem_t& add_lane(uint32_t lane) {
  sem_t& turn = turns[lane];
  sem_init(&turn, 0, 0);
  return turn;
}

void start_script(int descriptor) {
  script = fdopen(descriptor, "r");
  steps_taken = 0;
  turns.clear();
  add_lane(own_lane);
}

/// Whether `handed_over` holds a step.
bool is_handed_over = false;

void hand_over(Step& step) {
  const uint32_t lane = step.head.lane;
  sem_t& own_turn = turns.at(own_lane);
  handed_over = std::move(step);
  is_handed_over = true;
  if (const auto found = turns.find(lane); found != turns.end()) {
    sem_post(&found->second);
  } else {
    add_lane(lane);
    try {
      std::thread([lane] {
        own_lane = lane;
        run_lane(nullptr);
      }).detach();
    } catch (const std::system_error& error) {
      fail(std::string("cannot start a thread: ") + error.what());
    }
  }
  while (sem_wait(&own_turn) != 0) {
  }
}

/// Returns when `kernel` is resumed.
void run_lane(Call* kernel) {
  for (Step step;;) {
    if (std::exchange(is_handed_over, false)) {
      step = std::exchange(handed_over, {});
    } else {
      read_step(step);
    }
    if (step.head.lane != own_lane && step.head.action != Action::end) {
      hand_over(step);
      step = {};
      continue;
    }
    mark(++steps_taken);
    switch (step.head.action) {
      case Action::call:
        Call(step).make();
        break;
      case Action::register_image:
        register_image(step);
        break;
      case Action::unregister_image:
        unregister_image(step);
        break;
      case Action::resume:
        // A runtime that left the kernel to the host has returned already.
        if (kernel == nullptr || kernel->step.head.slot != step.head.slot) break;
        kernel->step.components = std::move(step.components);
        return;
      case Action::fork:
        if (const int steps = fork_server(step.head.slot); steps >= 0) start_script(steps);
        break;
      case Action::end:
        _exit(EXIT_SUCCESS);
    }
  }
}

// libgomp ends a program with `exit`, and its exit handler hangs if the error came with a device's
// lock held. The recorder needs its own handler only to log a task that failed before any work.
void skip_exit_handlers(int status, void* /*data*/) {
  const Call* call = Call::innermost;
  if (call == nullptr || !has(call->step.head.manner, Manner::deferred)) _exit(status);
}

}  // namespace

// Whatever is done here is not done again for each script.
int warm_up() {
  mark = recorded<void(uint64_t)>("tofrom_mark");
  if (mark == nullptr) fail("the recorder is not loaded");
  for (std::size_t i = 0; i < functions.size(); ++i) {
    functions[i] = recorded<AnyFunction>(entry_points[i].symbol.data());
  }
  kernel_id = register_kernel(&run_kernel);
  const int devices = unrecorded<int()>("omp_get_num_devices")();
  confine_runtime();
  if (runtime.is_gcc) {
    if (devices == 0) fail("it does not take the CPU device as a plugin");
    recorded<AnyFunction>("omp_target_free")(nullptr, long{devices});  // Starts the recording.
    return devices;
  }
  const uint64_t none = 0;
  for (long device = 0; device < devices; ++device) {
    recorded<AnyFunction>("__tgt_target_mapper")(none, device, kernel_id, none, none, none, none,
                                                 none, none, none);
  }
  if (devices != 0) find_transfers(devices);
  return devices;
}

void run_steps(int descriptor) {
  on_exit(&skip_exit_handlers, nullptr);
  start_script(descriptor);
  run_lane(nullptr);
  std::abort();
}

}  // namespace tofrom::runner
