// Threads, kernels and images: what the calls of both runtimes share.
#include "traces/rerun/planner.h"

#include <algorithm>

#include "traces/error.h"
#include "traces/gomp_abi.h"
#include "traces/llvm_abi.h"
#include "traces/rerun/encoding.h"

namespace tofrom::rerun {
namespace {

constexpr std::uint32_t lane_limit = 4096;
/// Each is a few frames of a thread's stack.
constexpr std::size_t nested_kernel_limit = 64;

/// A kernel that the process died in before its launch has only been recorded as far as that.
bool is_still_running(const Record& record) {
  const auto is_launch = [](const Operation& done) { return done.kind == OperationKind::launch; };
  return record.event.kind == EventKind::kernel && !has(record.event.phases, Phase::unmap) &&
         (record.returned || std::ranges::any_of(record.truth, is_launch));
}

}  // namespace

Operand add_words(Step& step, std::span<const std::uint64_t> words, Space space) {
  const Operand first{space, no_slot, step.words.size()};
  step.words.insert(step.words.end(), words.begin(), words.end());
  return first;
}

std::span<PlannedStep> Planner::plan(const Record& record, std::uint32_t channel) {
  steps_.clear();
  const Event& event = record.event;
  if (event.kind == EventKind::background || event.kind == EventKind::load_image) return {};
  const auto [found, is_new] = threads_.try_emplace(setup_.is_serial ? 0 : event.thread);
  thread_ = &found->second;
  if (is_new) thread_->lane = new_lane();
  // Only an image tells the trace how many devices there are.
  if (image_slots_ == 0 && event.kind != EventKind::register_image &&
      event.kind != EventKind::require) {
    register_image({.kind = EventKind::register_image});
  }
  const bool is_gcc = setup_.library.is_gcc;
  switch (event.kind) {
    case EventKind::enter:
    case EventKind::exit:
    case EventKind::update:
    case EventKind::kernel:
      plan_directive(record);
      break;
    case EventKind::register_image:
      register_image(event);
      break;
    case EventKind::unregister_image:
      unregister_image(event);
      break;
    case EventKind::require:
      if (is_gcc) break;
      add_call(
          event, entry_point_named("__tgt_register_requires"),
          {operand(has(event.traits, Trait::unified_memory) ? llvm::requires_unified_shared_memory
                                                            : llvm::requires_nothing)});
      break;
    case EventKind::fork:
      add_step(event, Action::fork).head.slot = channel;
      break;
    case EventKind::wait:
      if (is_gcc) wait(record);
      break;
    case EventKind::select_device:
      if (is_gcc) select_device(record);
      break;
    case EventKind::shut_down:
      if (is_gcc) shut_down(event);
      break;
    default:
      routine(record);
  }
  if (is_gcc && has(event.traits, Trait::unified_memory)) {
    setup_.notes.add("the CPU device has no unified memory, so the data is mapped as usual");
  }
  return steps_;
}

// Only a kernel can be stopped between its phases. Any other call is made whole at its first.
void Planner::plan_directive(const Record& record) {
  const Event& event = record.event;
  if (!has(event.phases, event.kind == EventKind::exit ? Phase::unmap : Phase::map)) {
    if (event.kind == EventKind::kernel && has(event.phases, Phase::unmap)) resume_kernel(event);
    return;
  }
  // The runtimes add these up, and copy into a buffer of that size.
  for (const Item& item : event.items) {
    if (has(item.type, MapType::private_) && (item.bytes >> 40 != 0 || item.alignment_bits >= 40)) {
      throw Error("a private item has a size or an alignment of 1 TiB or more");
    }
  }
  setup_.library.is_gcc ? gomp_directive(record) : llvm_directive(record);
  if (!is_still_running(record)) return;

  Step::Head& head = steps_.back().step.head;
  head.manner |= Manner::lingers;
  head.slot = ++kernels_;
  if (task_of(event) == 0) {
    if (thread_->kernels.size() == nested_kernel_limit) {
      throw Error("more than {} kernels run inside one another", nested_kernel_limit);
    }
    thread_->kernels.push_back({head.lane, head.slot});
    return;
  }
  // Tasks end in any order, so each has a thread to itself.
  if (idle_lanes_.empty()) idle_lanes_.push_back(new_lane());
  head.lane = idle_lanes_.back();
  idle_lanes_.pop_back();
  tasks_[task_of(event)] = {head.lane, head.slot};
}

// With one thread in place of several, kernels too end in any order.
std::uint32_t Planner::task_of(const Event& event) const {
  return event.task == 0 && setup_.is_serial ? ~event.thread : event.task;
}

void Planner::resume_kernel(const Event& event) {
  OpenKernel kernel;
  if (const auto task = tasks_.extract(task_of(event))) {
    kernel = task.mapped();
    idle_lanes_.push_back(kernel.lane);
  } else if (event.task == 0 && !thread_->kernels.empty()) {
    kernel = thread_->kernels.back();
    thread_->kernels.pop_back();
  } else {
    return;
  }
  Step& step = add_step(event, Action::resume);
  step.head.lane = kernel.lane;
  step.head.slot = kernel.slot;
  if (!setup_.library.is_gcc) add_llvm_items(step, event);
}

void Planner::register_image(const Event& event) {
  const Library& library = setup_.library;
  bool is_unified = has(event.traits, Trait::unified_memory) && !library.is_gcc;
  if (is_unified && library.release < llvm::first_release_with_requires_entries) {
    add_call({}, entry_point_named("__tgt_register_requires"),
             {operand(llvm::requires_unified_shared_memory)});
    is_unified = false;
  }
  Step& step = add_step(event, Action::register_image);
  step.head.manner =
      flag_if(is_unified, Manner::unified_memory) |
      flag_if(has(event.traits, Trait::device_environment), Manner::device_environment) |
      flag_if(images_.empty() && image_slots_ != 0, Manner::restarts);
  step.head.slot = ++image_slots_;
  images_.emplace_back(event.handle, step.head.slot);

  std::vector<Item>& variables = steps_.back().items;
  const auto is_code = [](const Item& item) { return has(item.type, MapType::code); };
  std::erase_if(variables, [&](const Item& item) {
    return host(item.begin).space != Space::host ||
           (!library.is_gcc && (item.bytes == 0 || is_code(item)));
  });
  std::ranges::stable_partition(variables, is_code);
  for (const Item& variable : variables) {
    ListItem& listed = step.items.emplace_back(ListItem{{}, host(variable.begin), variable.bytes});
    if (!library.is_gcc) {
      listed.type = llvm_entry_flags_of(variable);
    } else if (is_code(variable)) {
      listed.type = gomp::kernel_type;
    } else if (has(variable.type, MapType::link)) {
      listed.size |= gomp::link_bit;
    }
  }
}

void Planner::unregister_image(const Event& event) {
  const auto image = std::find_if(images_.rbegin(), images_.rend(),
                                  [&](const auto& each) { return each.first == event.handle; });
  if (image == images_.rend()) return;
  add_step(event, Action::unregister_image).head.slot = image->second;
  images_.erase(std::next(image).base());
}

std::uint32_t Planner::new_lane() {
  if (lanes_ == lane_limit) throw Error("it needs more than {} threads", lane_limit);
  return lanes_++;
}

Step& Planner::add_step(const Event& event, Action action) {
  const Address kernel = event.kind == EventKind::kernel ? event.handle : Address::null;
  steps_.push_back(
      {{.head = {.action = action, .lane = thread_->lane}}, event.site, kernel, event.items});
  return steps_.back().step;
}

Step& Planner::add_call(const Event& event, EntryPoint entry,
                        std::initializer_list<Operand> arguments) {
  Step& step = add_step(event, Action::call);
  step.head.entry = entry;
  step.arguments = arguments;
  return step;
}

EntryPoint Planner::entry_for(const Record& record, Trait traits) const {
  const auto fits = [&](const EntryPointRow& row) {
    return row.kind == record.event.kind && row.traits == traits &&
           setup_.library.functions[static_cast<std::size_t>(&row - entry_points.data())];
  };
  return fits(row_of(record.entry)) ? record.entry : first_entry_point(fits);
}

bool Planner::can_call(EntryPoint entry) {
  if (setup_.library.exports(entry)) return true;
  setup_.notes.add(fmt::format("{} has no {}, so those calls are left out",
                               setup_.library.runtime(), row_of(entry).symbol));
  return false;
}

}  // namespace tofrom::rerun
