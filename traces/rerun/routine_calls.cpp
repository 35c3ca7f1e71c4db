// The routines for device memory, of either runtime.
#include <algorithm>

#include "traces/rerun/planner.h"

namespace tofrom::rerun {

EntryPoint Planner::routine_named(std::string_view symbol, bool is_async) const {
  const EntryPoint later = entry_point_named(std::string(symbol) + "_async");
  return is_async && setup_.library.exports(later) ? later : entry_point_named(symbol);
}

// An OpenACC routine goes to libomptarget as the OpenMP one that does the same.
void Planner::routine(const Record& record) {
  const Event& event = record.event;
  if (event.kind == EventKind::copy) return copy(record);
  const bool is_gcc = setup_.library.is_gcc;
  const bool is_openacc =
      is_gcc && (has(event.traits, Trait::openacc) || event.kind == EventKind::host_address);
  EntryPoint entry = entry_for(
      record, is_openacc ? Trait::openacc
                         : Trait{static_cast<std::uint16_t>(
                               bits(event.traits) & bits(Trait::unpooled | Trait::nowait))});
  if (entry == EntryPoint::none) entry = default_entry_point(event.kind);
  if (!can_call(entry)) return;

  const Item& item = event.items.front();
  const std::int32_t device = device_for(event.device);
  const bool names_device = !has(row_of(entry).traits, Trait::openacc);
  if (!names_device) bind_thread(event, device);
  const Operand start = host(item.begin);
  const Operand bytes = operand(item.bytes);
  Step& step = add_call(event, entry, {});
  switch (event.kind) {
    case EventKind::allocate:
      append(step, {bytes});
      step.head.slot = expect_result(device, item.device_address, item.bytes);
      break;
    case EventKind::free:
      append(step, {block_to_free(device, item.device_address)});
      break;
    case EventKind::fill:
      append(step, {device == host_device ? start : on_device(device, item.begin), {}, bytes});
      break;
    case EventKind::associate: {
      const std::uint64_t offset = item.words.empty() ? 0 : item.words.front();
      append(step,
             {start, on_device(device, item.device_address + (names_device ? 0 : offset)), bytes});
      if (names_device) append(step, {operand(offset)});
      break;
    }
    case EventKind::mapped_address:
      append(step, {start});
      step.head.slot = expect_result(device, item.device_address);
      break;
    case EventKind::host_address:
      append(step, {on_device(device, item.device_address)});
      break;
    default:
      append(step, {start});
      if (event.kind == EventKind::is_accessible ||
          (event.kind == EventKind::is_present && !names_device)) {
        append(step, {bytes});
      }
  }
  if (names_device) append(step, {device_argument(device)});
  if (has_in_name(entry, "_async")) append(step, {{}, {}});
}

// Only a live block may reach `free`. The runner's device for libgomp sees to that itself, and
// libgomp must see which entry a wrong address lies in.
Operand Planner::block_to_free(std::int32_t device, Address address) {
  const Operand place = on_device(device, address);
  const auto found = given_.find({device, address});
  if (found != given_.end() && found->second.bytes) {
    given_.erase(found);
    return place;
  }
  if (address == Address::null || device == host_device) return {};
  return setup_.library.is_gcc ? place : operand(unknown_zone + number(address) % zone_bytes);
}

void Planner::copy(const Record& record) {
  const Event& event = record.event;
  const Item& destination = event.items.front();
  const Item& source = event.items.back();
  const auto side_of = [&](std::int32_t number, const Item& side) {
    const std::int32_t device = device_for(number);
    if (!has(event.traits, Trait::sides_unknown)) return device;
    const auto after = given_.upper_bound({device, side.begin});
    if (after == given_.begin()) return host_device;
    const auto& [place, block] = *std::prev(after);
    return place.first == device && side.begin - place.second < block.bytes.value_or(0)
               ? device
               : host_device;
  };
  const std::int32_t to = side_of(event.device, destination);
  const std::int32_t from = side_of(event.source_device, source);
  // A rectangle that the runtime refused, or that only asked for its limit, is recorded as empty.
  if (has_in_name(record.entry, "_rect") && destination.words.empty() && destination.bytes == 0) {
    add_call(event, entry_point_named("omp_target_memcpy_rect"),
             {{}, {}, {}, {}, {}, {}, {}, {}, {}, device_argument(to), device_argument(from)});
    return;
  }
  // The runtime really makes such a copy, with the destination's sizes.
  const auto is_synthetic = [&](Item side) {
    side.bytes = destination.bytes;
    for (std::size_t i = 1; i < side.words.size(); i += 3) side.words[i] = destination.words[i];
    return host(side.base).space == Space::host && host(side.begin).space == Space::host &&
           setup_.needs.host.covers({side.begin, extent_of(side)});
  };
  if (to == host_device && from == host_device &&
      !(is_synthetic(destination) && is_synthetic(source))) {
    setup_.notes.add("copies within the host that have no memory to copy are left out");
    return;
  }
  const auto address = [&](std::int32_t device, Address recorded) {
    return device == host_device ? host(recorded) : on_device(device, recorded);
  };

  const bool is_rectangle = !destination.words.empty();
  if (setup_.library.is_gcc && has(event.traits, Trait::openacc) && !is_rectangle &&
      (to == from || to == host_device || from == host_device)) {
    const bool is_async = event.queue != Queue::none;
    const EntryPoint entry = routine_named(from == host_device ? "acc_memcpy_to_device"
                                           : to == host_device ? "acc_memcpy_from_device"
                                                               : "acc_memcpy_device",
                                           is_async);
    if (setup_.library.exports(entry)) {
      bind_thread(event, to != host_device ? to : from);
      Step& step = add_call(event, entry,
                            {address(to, destination.begin), address(from, source.begin),
                             operand(destination.bytes)});
      if (is_async) append(step, {operand(number(event.queue))});
      return;
    }
  }

  const EntryPoint entry =
      routine_named(is_rectangle ? "omp_target_memcpy_rect" : "omp_target_memcpy",
                    has(event.traits, Trait::nowait));
  // A rectangle has its offsets among its dimensions.
  const auto start_of = [&](const Item& side) {
    return is_rectangle && side.base != Address::null ? side.begin : side.base;
  };
  Step& step = add_call(event, entry,
                        {address(to, start_of(destination)), address(from, start_of(source)),
                         operand(destination.bytes)});
  if (is_rectangle) {
    enum Column : std::uint8_t { offsets, counts, extents };
    const auto column = [&](const Item& side, Column first) {
      std::vector<std::uint64_t> words;
      for (std::size_t i = first; i < side.words.size(); i += 3) words.push_back(side.words[i]);
      return add_words(step, words);
    };
    append(step, {operand(destination.words.size() / 3), column(destination, counts),
                  column(destination, offsets), column(source, offsets),
                  column(destination, extents), column(source, extents)});
  } else {
    for (const auto& [device, side] : {std::pair(to, &destination), std::pair(from, &source)}) {
      append(step, {operand(device == host_device ? distance(side->base, side->begin)
                                                  : side->begin - side->base)});
    }
  }
  append(step, {device_argument(to), device_argument(from)});
  if (has_in_name(entry, "_async")) append(step, {{}, {}});
}

}  // namespace tofrom::rerun
