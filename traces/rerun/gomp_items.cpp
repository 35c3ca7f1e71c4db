// A directive's items, as GCC lists them.
#include "traces/error.h"
#include "traces/rerun/encoding.h"
#include "traces/rerun/planner.h"

namespace tofrom::rerun {
namespace {

std::size_t members_of(std::span<const Item> items, std::size_t head) {
  std::size_t end = head + 1;
  while (end < items.size() && items[end].member_of == head + 1) ++end;
  return end - head - 1;
}

/// An `attach` item after a private one sets a pointer in an earlier private copy. It names that
/// copy by its place in the call's own list, where libgomp leaves the copy's address.
std::optional<Operand> slot_of_private(std::span<const Item> items, std::size_t attach) {
  for (std::size_t i = attach - 1; i-- != 0;) {
    if (has(items[i].type, MapType::private_) && items[i].begin == items[attach].pointer) {
      return Operand{Space::bases, no_slot, i * pointer_bytes};
    }
  }
  return std::nullopt;
}

/// An earlier libgomp would stop at the kinds that release 14 brought.
gomp::Kind before_gcc_14(gomp::Kind kind) {
  using enum gomp::Kind;
  switch (kind) {
    case unordered_structure:
      return structure;
    case always_present_to:
      return always_to;
    case always_present_from:
      return always_from;
    case always_present_tofrom:
      return always_tofrom;
    default:
      return kind;
  }
}

/// A kernel that stays on the host has its private copies on the stack.
void expect_room_on_stack(const Event& event) {
  constexpr std::uint64_t limit_bytes = 4 << 20;
  std::uint64_t bytes = 0;
  for (const Item& item : event.items) {
    if (!has(item.type, MapType::private_)) continue;
    bytes += item.bytes + (std::uint64_t{1} << item.alignment_bits);
    if (bytes > limit_bytes)
      throw Error("a kernel on the host has more than 4 MiB of private data");
  }
}

/// Turns the items that came from one iterator back into one. They follow their first.
void join_iterated(Step& step, std::span<const Item> items) {
  std::vector<ListItem> joined;
  for (std::size_t i = 0; i < items.size(); ++i) {
    const bool is_later = i != 0 && has(items[i].type, MapType::iterated);
    const bool is_first = i + 1 < items.size() && has(items[i + 1].type, MapType::iterated);
    if (!is_later) {
      joined.push_back(
          is_first ? ListItem{{Space::iterator}, {}, gomp::iterator_size, step.items[i].type}
                   : step.items[i]);
    }
    if (!is_later && !is_first) continue;
    step.components.push_back(step.items[i]);
    step.components.back().mapper = static_cast<std::uint32_t>(joined.size() - 1);
  }
  step.items = std::move(joined);
}

}  // namespace

void Planner::add_gomp_items(Step& step, const Event& event) {
  const std::int32_t device = device_for(event.device);
  if (!is_device(device)) expect_room_on_stack(event);
  for (std::size_t i = 0; i < event.items.size(); ++i) {
    const Item& item = event.items[i];
    auto [kind, is_exact] = gomp_kind_of(item, event);
    ListItem listed{host(item.begin), {}, item.bytes};
    const bool follows_private = i != 0 && has(event.items[i - 1].type, MapType::private_) &&
                                 kind == gomp::Kind::attach && setup_.library.release >= 13;
    if (const std::size_t members = members_of(event.items, i);
        members != 0 || has(item.type, MapType::unordered)) {
      kind = has(item.type, MapType::unordered) ? gomp::Kind::unordered_structure
                                                : gomp::Kind::structure;
      listed = {host(item.base), {}, members};
      is_exact = true;
    } else if (follows_private && !is_device(device)) {
      // On the host libgomp would itself write to wherever the item says.
      kind = gomp::Kind::by_value;
      listed = {};
    } else if (gomp::is_about_pointer(kind)) {
      listed = {host(item.base), {}, bias_of(item)};
      set_pointer(step, item);
      if (follows_private) listed.base = slot_of_private(event.items, i).value_or(listed.base);
    } else if (has(item.type, MapType::returns_address)) {
      listed.result = expect_result(device, item.device_address);
    }
    if (setup_.library.release < 14 && kind != before_gcc_14(kind)) {
      kind = before_gcc_14(kind);
      is_exact = false;
    }
    listed.type = static_cast<std::uint64_t>(kind) | std::uint64_t{item.alignment_bits} << 8;
    step.items.push_back(listed);
    if (!is_exact) {
      setup_.notes.add("libgomp lacks the map types of some items, which get the nearest");
    }
  }
  if (setup_.library.release >= 16 && is_device(device) && !has(event.traits, Trait::openacc)) {
    join_iterated(step, event.items);
  }
}

// The pointer that gfortran passes for `deviceptr` is recorded as its own section.
std::uint64_t Planner::bias_of(const Item& item) const {
  if (item.native_bits == static_cast<std::uint64_t>(gomp::Kind::pointer)) return 0;
  return distance(item.pointer, item.begin);
}

}  // namespace tofrom::rerun
