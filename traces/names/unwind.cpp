#include "traces/names/unwind.h"

#include <cstdlib>
#include <memory>

namespace tofrom::names {
namespace {

using Rules = std::unique_ptr<Dwarf_Frame, decltype([](Dwarf_Frame* rules) { std::free(rules); })>;

/// Places `frame`, which has its registers, at a return address. Null if no table covers that.
Rules enter(Frame& frame, std::uint64_t return_address) {
  Module* module = frame.space->module_at(return_address);
  if (module == nullptr) return nullptr;
  frame.load_bias = module->load_bias();
  frame.code = return_address - frame.load_bias - 1;
  Rules rules(module->file().frame_rules_at(frame.code));
  Dwarf_Op* ops = nullptr;
  std::size_t count = 0;
  if (rules == nullptr || dwarf_frame_cfa(rules.get(), &ops, &count) != 0) return nullptr;
  if (const auto address = evaluate({ops, count}, frame)) {
    frame.call_frame_address = address->number;
  }
  return rules;
}

// With no rule, a register has not been touched. libdw's defaults leave out rbx.
Known saved_register(const Rules& rules, const Frame& frame, unsigned number) {
  Dwarf_Op space[3];
  Dwarf_Op* ops = nullptr;
  std::size_t count = 0;
  if (dwarf_frame_register(rules.get(), static_cast<int>(number), space, &ops, &count) != 0) {
    return std::nullopt;
  }
  if (count == 0) return number < raw::register_count ? frame.registers[number] : std::nullopt;
  const std::optional<Location> place = evaluate({ops, count}, frame);
  if (!place) return std::nullopt;
  return place->is_value ? place->number : frame.space->number_at(place->number);
}

bool is_preserved(unsigned number) { return (raw::preserved_registers >> number & 1) != 0; }

std::optional<Frame> unwind(AddressSpace& space, const raw::NameRequest& request) {
  constexpr int depth_limit = 16;
  Frame frame{&space};
  for (unsigned i = 0; i < raw::register_count; ++i) {
    if (is_preserved(i) || i == raw::stack_register) frame.registers[i] = request.registers[i];
  }
  Known return_address = request.resume_address;
  for (int depth = 0; depth < depth_limit && return_address; ++depth) {
    const Rules rules = enter(frame, *return_address);
    if (return_address == request.return_address) return frame;
    if (rules == nullptr) break;
    Frame caller{&space};
    for (unsigned i = 0; i < raw::register_count; ++i) {
      if (is_preserved(i)) caller.registers[i] = saved_register(rules, frame, i);
      if (i == raw::stack_register) caller.registers[i] = frame.call_frame_address;
    }
    const int column = dwarf_frame_info(rules.get(), nullptr, nullptr, nullptr);
    return_address = saved_register(rules, frame, static_cast<unsigned>(column));
    frame = caller;
  }
  return std::nullopt;
}

}  // namespace

Frame frame_of_caller(AddressSpace& space, const raw::NameRequest& request) {
  if (const std::optional<Frame> frame = unwind(space, request)) return *frame;
  Frame frame{&space};
  for (unsigned i = 0; i < raw::register_count; ++i) {
    if (i == raw::stack_register) frame.registers[i] = request.stack_pointer;
    if (i == raw::frame_register) frame.registers[i] = request.frame_pointer;
  }
  enter(frame, request.return_address);
  return frame;
}

}  // namespace tofrom::names
