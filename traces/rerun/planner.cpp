// Threads, images, device numbers and addresses: what the calls of both runtimes share.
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

Planner::Planner(const Setup& setup) : setup_(setup) {
  const Needs& needs = setup.needs;
  const auto beyond = needs.devices.lower_bound(setup.device_count);
  if (setup.device_count == 0 || beyond == needs.devices.end() || *beyond >= needs.device_count) {
    return;
  }
  if (needs.used_devices() > setup.device_count) {
    throw Unavailable("a process uses {} devices, and {} has only {} on the CPU",
                      needs.used_devices(), setup.library.runtime(), setup.device_count);
  }
  for (const std::int32_t device : needs.devices) {
    if (device < 0 || device >= needs.device_count) continue;
    renumbered_.emplace(device, static_cast<std::int32_t>(renumbered_.size()));
  }
  setup.notes.add(fmt::format("there are only {} devices, so those in use are numbered from 0",
                              setup.device_count));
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
  has_started_device_ |= is_mapping_call(event.kind) && event.kind != EventKind::shut_down;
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

// A number that was wrong stays wrong, and must not become the host's.
std::int32_t Planner::device_for(std::int32_t number) const {
  const Library& library = setup_.library;
  constexpr int first_gcc_with_initial_device = 13;
  if (number == host_device || setup_.device_count == 0 ||
      (number == -1 && library.is_gcc && library.release >= first_gcc_with_initial_device)) {
    return host_device;
  }
  if (number >= setup_.needs.device_count) return std::max(number, setup_.device_count + 1);
  const auto found = renumbered_.find(number);
  return found != renumbered_.end() ? found->second : number;
}

Operand Planner::device_argument(std::int32_t device) const {
  return operand(device == host_device ? setup_.device_count : device);
}

Operand Planner::host(Address address) const {
  constexpr std::uint64_t first_page_bytes = 4096;
  if (number(address) < (setup_.is_recorded ? first_page_bytes : 1)) return operand(address);
  return {Space::host, no_slot, setup_.needs.host.offset_of(address)};
}

std::uint64_t Planner::distance(Address from, Address to) const {
  const Operand first = host(from);
  const Operand second = host(to);
  return first.space == second.space ? second.value - first.value : to - from;
}

// Of an entry, the program was given one address but not how far it reaches.
Operand Planner::on_device(std::int32_t device, Address address) const {
  constexpr std::uint64_t reach_bytes = std::uint64_t{1} << 36;
  if (address == Address::null) return {};
  const auto after = given_.upper_bound({device, address});
  const Given* best = nullptr;
  std::uint64_t offset = 0;
  std::uint64_t distance = reach_bytes;
  if (after != given_.begin() && std::prev(after)->first.first == device) {
    const auto& [place, given] = *std::prev(after);
    if (address - place.second < reach_bytes) {
      best = &given;
      offset = address - place.second;
      distance = offset < given.bytes.value_or(reach_bytes) ? 0 : offset;
    }
  }
  if (after != given_.end() && after->first.first == device && !after->second.bytes &&
      after->first.second - address < distance) {
    best = &after->second;
    offset = address - after->first.second;
  }
  return best != nullptr ? Operand{Space::result, best->slot, offset}
                         : operand(unknown_zone + number(address) % zone_bytes);
}

std::uint32_t Planner::expect_result(std::int32_t device, Address recorded,
                                     std::optional<std::uint64_t> bytes) {
  if (recorded == Address::null) return no_slot;
  const auto after = given_.upper_bound({device, recorded});
  if (bytes) {
    const Range block{recorded, std::max<std::uint64_t>(*bytes, 1) - 1};
    given_.erase(after, given_.upper_bound({device, block.clipped_end()}));
  } else if (after != given_.begin()) {
    const auto& [place, block] = *std::prev(after);
    if (place.first == device && recorded - place.second < block.bytes.value_or(0)) return no_slot;
  }
  Given& given = given_[{device, recorded}];
  if (given.slot == no_slot) given.slot = ++result_slots_;
  given.bytes = bytes;
  return given.slot;
}

// Another item may have its pointer among a descriptor's words, so any that is an address moves
// with the rest.
void Planner::set_pointer(Step& step, const Item& item) const {
  constexpr std::uint64_t least_address = 1 << 20;
  const Operand place = host(item.base);
  if (place.space != Space::host) return;
  std::uint64_t offset = place.value;
  for (const std::uint64_t word : item.words) {
    const bool is_address = word >= least_address && setup_.needs.host.covers({Address{word}, 1});
    offset += pointer_bytes;
    step.stores.push_back({offset, is_address ? host(Address{word}) : operand(word)});
  }
  step.stores.push_back({place.value, host(item.pointer)});
}

}  // namespace tofrom::rerun
