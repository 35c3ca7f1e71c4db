// What stands in the new run for a trace's device numbers and addresses.
#include <algorithm>

#include "traces/error.h"
#include "traces/rerun/planner.h"

namespace tofrom::rerun {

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
