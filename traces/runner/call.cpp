#include "traces/runner/call.h"

#include <algorithm>
#include <tuple>

#include "traces/recorder/guest.h"

namespace tofrom::runner {
namespace {

using recorder::address_of;
using rerun::ListItem;
using rerun::Manner;
using rerun::Operand;
using rerun::Space;
using rerun::Step;
using std::uint32_t;
using std::uint64_t;

void* the_kernel = nullptr;
std::array<AnyFunction*, entry_points.size()> functions;
/// By slot.
std::vector<uint64_t> results;
/// One `out` dependence, in libgomp's first form.
const void* const dependences[] = {reinterpret_cast<void*>(1), reinterpret_cast<void*>(1),
                                   &results};

void run_mapper(void* handle, void* /*base*/, void* /*begin*/, std::int64_t /*size*/,
                std::int64_t /*type*/, const char* name) {
  Call::innermost->push_components(handle, name);
}

void keep_result(uint32_t slot, uint64_t address) {
  if (slot == rerun::no_slot) return;
  if (slot >= results.size()) results.resize(std::size_t{slot} + 1);
  results[slot] = address;
}

}  // namespace

void Call::prepare(void* kernel) {
  the_kernel = kernel;
  for (std::size_t i = 0; i < functions.size(); ++i) {
    functions[i] = recorded<AnyFunction>(std::string(entry_points[i].symbol).c_str());
  }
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
      return address_of(the_kernel);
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
  see_call_begin(step);
  const uint64_t result =
      std::apply(functions.at(static_cast<std::size_t>(step.head.entry)), arguments);
  see_call_end(step, result);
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

}  // namespace tofrom::runner
