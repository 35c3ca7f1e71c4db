// The calls that GCC makes for directives, and OpenACC's routines for queues and devices.
#include <algorithm>

#include "traces/error.h"
#include "traces/rerun/encoding.h"
#include "traces/rerun/planner.h"

namespace tofrom::rerun {
namespace {

constexpr std::size_t wait_limit = 16;

void append_list(Step& step, Space kinds = Space::kinds) {
  append(step, {operand(step.items.size()), {Space::bases}, {Space::sizes}, {kinds}});
}

/// In a clause, the default queue's number stands for all.
void append_waits(Step& step, std::span<const Queue> waits) {
  if (waits.size() > wait_limit) throw Error("it waits for more than {} queues", wait_limit);
  for (const Queue queue : waits) {
    append(step, {operand(queue == Queue::all ? gomp::default_queue : number(queue))});
  }
}

void append_launch_tags(Step& step, const Record& record) {
  constexpr std::uint64_t sizes_tag = 1U << 28, async_tag = 2U << 28, wait_tag = 3U << 28;
  constexpr std::uint64_t gangs = 1, lanes = 4, operand_follows = 0xffff;
  const Event& event = record.event;
  if (record.teams != 0 || record.thread_limit != 0) {
    append(step, {operand(sizes_tag | gangs | lanes), operand(record.teams),
                  operand(record.thread_limit)});
  }
  if (event.queue != Queue::none) {
    append(step, {operand(async_tag | operand_follows), operand(number(event.queue))});
  }
  // libgomp reads no queue after `all`, and would take the next for a tag.
  const auto all = std::ranges::find_if(
      event.waits, [](Queue queue) { return queue == Queue::all || queue == Queue::default_; });
  const std::span waits(event.waits.begin(), all == event.waits.end() ? all : all + 1);
  if (!waits.empty()) append(step, {operand(wait_tag | waits.size())});
  append_waits(step, waits);
  append(step, {{}});
}

std::string_view routine_for(gomp::Kind kind, EventKind call) {
  using enum gomp::Kind;
  using Row = std::tuple<EventKind, gomp::Kind, std::string_view>;
  static constexpr Row routines[] = {
      {EventKind::enter, to, "acc_copyin"},
      {EventKind::enter, alloc, "acc_create"},
      {EventKind::enter, attach, "acc_attach"},
      {EventKind::exit, from, "acc_copyout"},
      {EventKind::exit, force_from, "acc_copyout_finalize"},
      {EventKind::exit, release, "acc_delete"},
      {EventKind::exit, delete_, "acc_delete_finalize"},
      {EventKind::exit, detach, "acc_detach"},
      {EventKind::exit, force_detach, "acc_detach_finalize"},
      {EventKind::update, force_to, "acc_update_device"},
      {EventKind::update, force_from, "acc_update_self"},
  };
  for (const auto& [its_call, its_kind, symbol] : routines) {
    if (its_call == call && its_kind == kind) return symbol;
  }
  return {};
}

}  // namespace

void Planner::gomp_directive(const Record& record) {
  const Event& event = record.event;
  const bool is_openacc = has(event.traits, Trait::openacc);
  if (has(event.traits, Trait::region) && event.kind == EventKind::exit) {
    if (thread_->regions.empty()) return;
    const bool began_in_openacc = has(thread_->regions.back().traits, Trait::openacc);
    thread_->regions.pop_back();
    add_call(event, entry_point_named(began_in_openacc ? "GOACC_data_end" : "GOMP_target_end_data"),
             {});
    return;
  }
  if (has(event.traits, Trait::region) && event.kind == EventKind::enter) {
    thread_->regions.push_back({.traits = event.traits});
  }
  if (!is_openacc) {
    openmp_directive(record);
  } else if (!has(event.traits, Trait::routine) || !openacc_clause_routine(record)) {
    openacc_directive(record);
  }
}

void Planner::openmp_directive(const Record& record) {
  const Event& event = record.event;
  const bool is_region = has(event.traits, Trait::region) && event.kind == EventKind::enter;
  const std::int32_t device = device_for(event.device);
  Step& step = add_call(event, entry_for(record, flag_if(is_region, Trait::region)),
                        {operand(device == host_device ? gomp::host_fallback : device)});
  add_gomp_items(step, event);
  if (event.kind == EventKind::kernel) append(step, {{Space::kernel}});

  const auto is_narrow = [](const ListItem& item) { return (item.type & ~0x1f07U) == 0; };
  EntryPoint& entry = step.head.entry;
  if (!has_in_name(entry, "_ext") && !has_in_name(entry, "_enter_exit")) {
    if (std::ranges::all_of(step.items, is_narrow)) {
      append(step, {{}});
      append_list(step, Space::narrow_kinds);
      return;
    }
    entry = entry_point_named(std::string(row_of(entry).symbol) + "_ext");
  }
  append_list(step);
  if (is_region) return;

  const bool is_deferred = has(event.traits, Trait::deferred) && event.kind != EventKind::kernel;
  const bool is_nowait = has(event.traits, Trait::nowait) || is_deferred;
  append(step, {operand((is_nowait ? gomp::nowait : 0) |
                        (event.kind == EventKind::exit ? gomp::exit_data : 0)),
                {is_deferred ? Space::dependences : Space::number}});
  step.head.manner =
      flag_if(is_deferred || (is_nowait && event.kind == EventKind::kernel), Manner::task) |
      flag_if(is_deferred, Manner::deferred);
  if (event.kind != EventKind::kernel) return;
  // Each value follows a word that names it.
  const std::uint64_t launch_sizes[] = {0x180, operand(record.teams).value, 0x280,
                                        operand(record.thread_limit).value, 0};
  append(step, {add_words(step, launch_sizes)});
}

void Planner::openacc_directive(const Record& record) {
  const Event& event = record.event;
  const std::int32_t device = device_for(event.device);
  const bool is_declaration =
      has(event.traits, Trait::declaration) && event.kind <= EventKind::exit;
  const bool is_region = has(event.traits, Trait::region) && event.kind == EventKind::enter;
  // A declaration has no `if` clause.
  if (device != host_device || is_declaration) bind_thread(event, device);
  const Trait form = is_region ? Trait::region : flag_if(is_declaration, Trait::declaration);
  Step& step =
      add_call(event, entry_for(record, Trait::openacc | form),
               {operand(device == host_device ? gomp::host_fallback : gomp::default_device)});
  add_gomp_items(step, event);
  if (event.kind == EventKind::kernel) {
    step.head.entry = entry_point_named("GOACC_parallel_keyed");
    append(step, {{Space::kernel}});
    append_list(step);
    append_launch_tags(step, record);
    return;
  }
  append_list(step);
  if (form != Trait::none) return;
  append(step, {operand(number(event.queue)), operand(event.waits.size())});
  append_waits(step, event.waits);
}

bool Planner::openacc_clause_routine(const Record& record) {
  const Event& event = record.event;
  if (event.items.size() != 1 || !event.waits.empty()) return false;
  const Item& item = event.items.front();
  const gomp::Kind kind = gomp_kind_of(item, event).kind;
  const std::string_view symbol = routine_for(kind, event.kind);
  if (symbol.empty()) return false;
  const std::int32_t device = device_for(event.device);
  bind_thread(event, device);

  const bool is_async = event.queue != Queue::none;
  const bool is_alias = !is_async && row_of(record.entry).symbol.starts_with("acc_p") &&
                        has_in_name(record.entry, symbol.substr(4));
  Step& step = add_call(event, is_alias ? record.entry : routine_named(symbol, is_async), {});
  if (gomp::is_about_pointer(kind)) {
    set_pointer(step, item);
    append(step, {host(item.base)});
  } else {
    append(step, {host(item.begin), operand(item.bytes)});
    if (event.kind == EventKind::enter && !is_async) {
      step.head.slot = expect_result(device, item.device_address);
    }
  }
  if (is_async) append(step, {operand(number(event.queue))});
  return true;
}

void Planner::wait(const Record& record) {
  const Event& event = record.event;
  bind_thread(event, device_for(event.device));
  const bool is_async = event.queue != Queue::none;
  const bool is_for_all = event.waits.empty() || event.waits == std::vector{Queue::all};
  const std::string_view recorded = row_of(record.entry).symbol;
  // The directive cannot name the default queue.
  if (event.waits.size() > 1 ||
      (recorded == "GOACC_wait" && event.waits != std::vector{Queue::default_})) {
    Step& step =
        add_call(event, entry_point_named("GOACC_wait"),
                 {operand(number(event.queue)), operand(is_for_all ? 0 : event.waits.size())});
    if (!is_for_all) append_waits(step, event.waits);
    return;
  }
  const bool fits = recorded.starts_with("acc_") && recorded.ends_with("_async") == is_async &&
                    has_in_name(record.entry, "_all") == is_for_all;
  Step& step = add_call(
      event,
      fits ? record.entry : routine_named(is_for_all ? "acc_wait_all" : "acc_wait", is_async), {});
  if (!is_for_all) append(step, {operand(number(event.waits.front()))});
  if (is_async) append(step, {operand(number(event.queue))});
}

void Planner::select_device(const Record& record) {
  const Event& event = record.event;
  const std::int32_t device = device_for(event.device);
  if (!has(event.traits, Trait::openacc)) {
    add_call(event, entry_point_named("omp_set_default_device"), {device_argument(device)});
    return;
  }
  const bool keeps_number = device == default_number_;
  if (device == host_device) {
    add_call(event, entry_point_named("acc_set_device_type"), {operand(gomp::host_type)});
  } else if (keeps_number && has(event.traits, Trait::starts)) {
    add_call(event, entry_point_named("acc_init"), {operand(gomp::nvidia_type)});
  } else if (keeps_number && row_of(record.entry).symbol == "acc_set_device_type") {
    add_call(event, record.entry, {operand(gomp::nvidia_type)});
  } else {
    add_call(event, entry_point_named("acc_set_device_num"),
             {operand(device), operand(gomp::nvidia_type)});
    default_number_ = device;
  }
  thread_->device = default_device_ = device;
}

// One call shuts down the device of every thread, and is recorded for each, the caller's own last.
void Planner::shut_down(const Event& event) {
  const std::int32_t device = device_for(event.device);
  const bool is_bound_elsewhere = std::ranges::any_of(
      threads_, [&](const auto& other) { return other.second.device == device; });
  shutting_down_.insert(device);
  if (device != thread_->device.value_or(default_device_) && is_bound_elsewhere) return;
  // A thread whose device was spared had ended, which ours never do.
  Thread* const caller = thread_;
  for (auto& [number, thread] : threads_) {
    thread_ = &thread;
    if (thread.device && !shutting_down_.contains(*thread.device)) bind_thread(event, device);
  }
  thread_ = caller;
  shutting_down_.clear();
  bind_thread(event, device);
  add_call(event, entry_point_named("acc_shutdown"),
           {operand(device == host_device ? gomp::host_type : gomp::nvidia_type)});
  for (auto& [number, thread] : threads_) thread.device.reset();
}

// OpenACC's calls do not name their device.
void Planner::bind_thread(const Event& event, std::int32_t device) {
  if (!thread_->device) thread_->device = default_device_;
  if (thread_->device == device) return;
  select_device({.event = {.kind = EventKind::select_device,
                           .traits = Trait::openacc,
                           .device = device == host_device ? device : event.device,
                           .site = event.site},
                 .truth = {}});
}

}  // namespace tofrom::rerun
