#include "traces/scenario/routines.h"

#include <array>

#include "traces/error.h"
#include "traces/scenario/machine.h"

namespace tofrom::scenario {
namespace {

using Call = const Expression&;

bool is_passed_by_reference(const Expression& argument) {
  return argument.kind == Expression::Kind::designator && argument.variable->is_fortran &&
         argument.type->kind != Type::Kind::pointer;
}

/// The item for an argument that is an address.
Item item_at(Machine& machine, const Expression& argument, std::uint64_t bytes = 0) {
  const Address address = is_passed_by_reference(argument) ? machine.locate(argument).begin
                                                           : as_address(machine.require(argument));
  return {.base = address, .begin = address, .bytes = bytes, .name = argument.name};
}

/// An address and a size, or in Fortran an array alone, before `later` more arguments.
Item range_in(Machine& machine, Call call, std::size_t later) {
  const Expression& first = call.operands[0];
  if (call.operands.size() == 2 + later)
    return item_at(machine, first, machine.require_size(call.operands[1]));
  if (!is_passed_by_reference(first) || call.operands.size() != 1 + later) {
    fail(call.at, fmt::format("expected {} arguments to {}; found {}", 2 + later, call.text,
                              call.operands.size()));
  }
  const Place place = machine.locate(first);
  place.expect_contiguous(first);
  return item_at(machine, first, place.bytes);
}

Event& make(Machine& machine, Call call, std::int32_t device, std::vector<Item> items) {
  Event& event = machine.emit(entry_point_named(call.text), call.site).event;
  event.device = device;
  event.items = std::move(items);
  return event;
}

bool is_openacc(Call call) { return call.text.starts_with("acc_"); }
bool mentions(Call call, std::string_view word) {
  return call.text.find(word) != std::string::npos;
}

/// OpenMP's routines name their device last.
std::int32_t device_of(Machine& machine, Call call) {
  return is_openacc(call) ? machine.openacc_device : machine.device_named(call.operands.back());
}

Queue queue_of(Machine& machine, Call call) {
  return is_openacc(call) && call.text.ends_with("_async")
             ? queue_numbered(machine.require_int(call.operands.back()))
             : Queue::none;
}

Value allocate_host(Machine& machine, Call call) {
  std::uint64_t bytes = 1;
  for (const Expression& factor :
       std::span(call.operands).subspan(call.text == "aligned_alloc" ? 1 : 0))
    bytes = bytes_of_all(machine.require_size(factor), bytes, call.at);
  return as_value(machine.heap.allocate(bytes, call.at));
}

Value free_host(Machine& machine, Call call) {
  const Address block = as_address(machine.require(call.operands[0]));
  if (block != Address::null) machine.release(call.operands[0], block);
  return {};
}

Value overwrite_host(Machine& machine, Call call) {
  machine.forget(
      item_at(machine, call.operands[0], machine.require_size(call.operands[2])).range());
  return {};
}

const Expression& variable_in(Call call, std::size_t index) {
  const Expression& argument = call.operands[index];
  if (argument.kind != Expression::Kind::designator) fail(argument.at, "expected a variable");
  return argument;
}

Value swap_values(Machine& machine, Call call) {
  const Hop first = machine.pointer_of(variable_in(call, 0));
  const Hop second = machine.pointer_of(variable_in(call, 1));
  if (first.type->kind != Type::Kind::pointer || second.type->kind != Type::Kind::pointer)
    fail(call.at, "expected two C pointers");
  machine.store(first.pointer.begin, as_value(second.target), call.at);
  machine.store(second.pointer.begin, as_value(first.target), call.at);
  return {};
}

Value size_of_array(Machine& machine, Call call) {
  const Place place = machine.locate(variable_in(call, 0));
  if (call.operands.size() == 1)
    return static_cast<std::int64_t>(place.bytes / std::max<std::uint64_t>(place.type->bytes, 1));
  const std::uint64_t dimension = machine.require_size(call.operands[1]);
  if (dimension == 0 || dimension > place.dimensions.size())
    fail(call.operands[1].at, "expected one of the array's dimensions");
  const Dimension& wanted = place.dimensions[place.dimensions.size() - dimension];
  const auto count = static_cast<std::int64_t>(wanted.count);
  const std::int64_t lower = wanted.is_given ? 1 : wanted.lower_bound;
  if (call.text == "size") return count;
  return call.text == "lbound" ? lower : apply(Operator::add, lower, count - 1, call.at);
}

Value is_allocated(Machine& machine, Call call) {
  return machine.pointer_of(variable_in(call, 0)).target != Address::null ? 1 : 0;
}

Value unknown_result(Machine& machine, Call call) {
  for (const Expression& argument : call.operands) machine.evaluate(argument);
  return {};
}

Value allocate_device(Machine& machine, Call call) {
  const std::uint64_t bytes = machine.require_size(call.operands[0]);
  const std::int32_t device = device_of(machine, call);
  const Address block = machine.device_heap.allocate(bytes, call.at);
  make(machine, call, device, {{.bytes = bytes, .device_address = block}});
  return as_value(block);
}

Value free_device(Machine& machine, Call call) {
  const Address block = as_address(machine.require(call.operands[0]));
  machine.device_heap.free(block);
  make(machine, call, device_of(machine, call), {{.device_address = block}});
  return {};
}

Value copy_openmp(Machine& machine, Call call) {
  const std::vector<Expression>& given = call.operands;
  const bool is_rectangle = mentions(call, "rect");
  std::vector<Item> sides;
  for (std::size_t side = 0; side < 2; ++side) {
    Item& item = sides.emplace_back(item_at(machine, given[side], machine.require_size(given[2])));
    if (!is_rectangle) item.begin = item.begin + machine.require_size(given[3 + side]);
    const std::uint64_t dimensions = is_rectangle ? machine.require_size(given[3]) : 0;
    if (dimensions > dimension_limit) fail(given[3].at, "expected at most 64 dimensions");
    for (std::uint64_t d = 0; d < dimensions; ++d) {
      for (const std::size_t list : {5 + side, std::size_t{4}, 7 + side}) {
        const Value word =
            machine.load(item_at(machine, given[list]).begin + d * sizeof(std::uint64_t));
        if (!word) fail(given[list].at, "expected an array of size_t whose elements have been set");
        item.words.push_back(static_cast<std::uint64_t>(*word));
      }
    }
  }
  const std::size_t devices = is_rectangle ? 9 : 5;
  const std::int32_t source = machine.device_named(given[devices + 1]);
  make(machine, call, machine.device_named(given[devices]), std::move(sides)).source_device =
      source;
  return {};
}

Value copy_openacc(Machine& machine, Call call) {
  const std::uint64_t bytes = machine.require_size(call.operands[2]);
  const Queue queue = queue_of(machine, call);
  Event& event =
      make(machine, call, mentions(call, "from") ? host_device : machine.openacc_device,
           {item_at(machine, call.operands[0], bytes), item_at(machine, call.operands[1], bytes)});
  event.source_device = mentions(call, "_to_") ? host_device : machine.openacc_device;
  event.queue = queue;
  return {};
}

Value fill_device(Machine& machine, Call call) {
  make(machine, call, device_of(machine, call),
       {item_at(machine, call.operands[0], machine.require_size(call.operands[2]))});
  return {};
}

Value associate_storage(Machine& machine, Call call) {
  Item item = item_at(machine, call.operands[0], machine.require_size(call.operands[2]));
  item.device_address = as_address(machine.require(call.operands[1]));
  const std::uint64_t offset = is_openacc(call) ? 0 : machine.require_size(call.operands[3]);
  if (offset != 0) item.words = {offset};
  make(machine, call, device_of(machine, call), {std::move(item)});
  return {};
}

Value ask_about_address(Machine& machine, Call call) {
  Item item = call.text == "acc_is_present" ? range_in(machine, call, 0)
                                            : item_at(machine, call.operands[0]);
  if (call.routine->gives_address) item.device_address = Machine::on_device(item.begin);
  make(machine, call, device_of(machine, call), {item});
  return call.routine->gives_address ? as_value(item.device_address) : Value();
}

Value move_data(Machine& machine, Call call) {
  const bool is_queued = call.text.ends_with("_async");
  Item item = range_in(machine, call, is_queued ? 1 : 0);
  item.type = flag_if(mentions(call, "copyin") || mentions(call, "device"), MapType::to) |
              flag_if(mentions(call, "copyout") || mentions(call, "self"), MapType::from) |
              flag_if(mentions(call, "finalize"), MapType::delete_) |
              flag_if(mentions(call, "update"), MapType::present);
  if (call.routine->gives_address) item.device_address = Machine::on_device(item.begin);
  const Queue queue = queue_of(machine, call);
  make(machine, call, machine.openacc_device, {item}).queue = queue;
  return call.routine->gives_address ? as_value(item.device_address) : Value();
}

Value attach_pointer(Machine& machine, Call call) {
  const Expression& argument = call.operands[0];
  if (argument.kind != Expression::Kind::address && !is_passed_by_reference(argument))
    fail(argument.at, "expected the address of a pointer");
  const Hop hop = machine.pointer_of(argument);
  Item item = machine.attachment(hop, hop.target, argument.name);
  item.type |= flag_if(mentions(call, "finalize"), MapType::delete_);
  const Queue queue = queue_of(machine, call);
  make(machine, call, machine.openacc_device, {item}).queue = queue;
  return {};
}

Value wait_for_queue(Machine& machine, Call call) {
  const Queue awaited =
      mentions(call, "all") ? Queue::all : queue_numbered(machine.require_int(call.operands[0]));
  const Queue queue = queue_of(machine, call);
  Event& event = make(machine, call, machine.openacc_device, {});
  event.waits = {awaited};
  event.queue = queue;
  return {};
}

Value choose_device(Machine& machine, Call call) {
  if (!is_openacc(call)) {
    machine.openmp_device = machine.device_named(call.operands[0]);
    return {};
  }
  if (mentions(call, "num")) machine.openacc_device = machine.require_int(call.operands[0]);
  make(machine, call, machine.openacc_device, {});
  return {};
}

Value count_devices(Machine& machine, Call /*call*/) {
  return static_cast<std::int64_t>(machine.program.settings.devices);
}

Value current_device(Machine& machine, Call call) {
  const std::int32_t device = is_openacc(call) ? machine.openacc_device : machine.openmp_device;
  return device == host_device ? count_devices(machine, call) : device;
}

constexpr auto routines = std::to_array<Routine>({
    {"malloc", {1, 1}, true, allocate_host},
    {"calloc aligned_alloc", {2, 2}, true, allocate_host},
    {"free", {1, 1}, false, free_host},
    {"memset", {3, 3}, false, overwrite_host},
    {"swap", {2, 2}, false, swap_values},
    {"size", {1, 2}, false, size_of_array},
    {"lbound ubound", {2, 2}, false, size_of_array},
    {"allocated associated", {1, 1}, false, is_allocated},
    {"c_loc",
     {1, 1},
     true,
     [](Machine& machine, Call call) -> Value {
       return as_value(item_at(machine, call.operands[0]).begin);
     }},
    {"assert abs fabs sqrt exp log sin cos pow real dble sum any all omp_get_wtime acc_async_test "
     "acc_async_test_all",
     {0, 2},
     false,
     unknown_result},
    {"omp_target_alloc", {2, 2}, true, allocate_device},
    {"acc_malloc", {1, 1}, true, allocate_device},
    {"omp_target_free", {2, 2}, false, free_device},
    {"acc_free", {1, 1}, false, free_device},
    {"omp_target_memcpy", {7, 7}, false, copy_openmp},
    {"omp_target_memcpy_async", {9, 9}, false, copy_openmp},
    {"omp_target_memcpy_rect", {11, 11}, false, copy_openmp},
    {"omp_target_memcpy_rect_async", {13, 13}, false, copy_openmp},
    {"acc_memcpy_to_device acc_memcpy_from_device acc_memcpy_device", {3, 3}, false, copy_openacc},
    {"acc_memcpy_to_device_async acc_memcpy_from_device_async acc_memcpy_device_async",
     {4, 4},
     false,
     copy_openacc},
    {"omp_target_memset", {4, 4}, false, fill_device},
    {"omp_target_associate_ptr", {5, 5}, false, associate_storage},
    {"acc_map_data", {3, 3}, false, associate_storage},
    {"omp_target_disassociate_ptr omp_target_is_present", {2, 2}, false, ask_about_address},
    {"omp_get_mapped_ptr", {2, 2}, true, ask_about_address},
    {"acc_unmap_data", {1, 1}, false, ask_about_address},
    {"acc_is_present", {1, 2}, false, ask_about_address},
    {"acc_deviceptr", {1, 1}, true, ask_about_address},
    {"acc_copyin acc_pcopyin acc_present_or_copyin acc_create acc_pcreate acc_present_or_create",
     {1, 2},
     true,
     move_data},
    {"acc_copyout acc_copyout_finalize acc_delete acc_delete_finalize acc_update_device "
     "acc_update_self",
     {1, 2},
     false,
     move_data},
    {"acc_copyin_async acc_create_async acc_copyout_async acc_copyout_finalize_async "
     "acc_delete_async "
     "acc_delete_finalize_async acc_update_device_async acc_update_self_async",
     {2, 3},
     false,
     move_data},
    {"acc_attach acc_detach acc_detach_finalize", {1, 1}, false, attach_pointer},
    {"acc_attach_async acc_detach_async acc_detach_finalize_async", {2, 2}, false, attach_pointer},
    {"acc_wait_all", {0, 0}, false, wait_for_queue},
    {"acc_wait acc_wait_all_async", {1, 1}, false, wait_for_queue},
    {"acc_wait_async", {2, 2}, false, wait_for_queue},
    {"omp_set_default_device acc_init acc_shutdown", {1, 1}, false, choose_device},
    {"acc_set_device_num", {2, 2}, false, choose_device},
    {"omp_get_num_devices omp_get_initial_device acc_get_num_devices",
     {0, 1},
     false,
     count_devices},
    {"omp_get_default_device acc_get_device_num", {0, 1}, false, current_device},
});

}  // namespace

const Routine* find_routine(std::string_view name) {
  const Token word{Token::Kind::word, std::string(name), {}};
  for (const Routine& routine : routines) {
    if (word.is_one_of(routine.names)) return &routine;
  }
  return nullptr;
}

}  // namespace tofrom::scenario
