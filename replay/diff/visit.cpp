// The start of a visit: its items, and the cells that they belong to.
#include "replay/diff/visit.h"

#include <algorithm>

#include "replay/diff/variable_name.h"

namespace tofrom::diff {
namespace {

constexpr MapType sets_pointer = MapType::attach | MapType::pointer | MapType::pointer_and_object;
constexpr std::size_t names_searched_in_turn = 8;

/// The pointer that `items[i]` sets, or the descriptor around it. Flang passes a descriptor as up
/// to four items ahead of its data, of which the last but one is always sent.
Range holder_of(std::span<const Item> items, std::size_t i) {
  const Item& item = items[i];
  Range holder{item.base, has(item.type, MapType::pointer_and_object) ? pointer_bytes : item.bytes};
  const bool may_be_flangs =
      item.name != NameId::none || (i >= 2 && has(items[i - 2].type, MapType::always));
  constexpr std::size_t most_before = 4;
  for (const Item& before : items.first(i).last(std::min(i, most_before))) {
    const bool is_own =
        has(before.type, MapType::descriptor) || (may_be_flangs && before.name == item.name);
    if (is_own && before.begin == item.base) holder.bytes = std::max(holder.bytes, before.bytes);
  }
  return holder;
}

}  // namespace

void Visits::start_process(std::uint64_t salt) {
  pointers_ = {};
  memory_ = {};
  users_ = {};
  is_concurrent_ = false;
  salt_ = salt;
  launches_ = 0;
  for (auto& [key, history] : histories_) history = {history.variable, history.hash, {}, 0};
  device_ordinals_.clear();
  device_.reset();
}

Visits::Slot& Visits::find_slot(Point& point, NameId name) {
  point.recent_name = name;
  for (const auto& [known, slot] : point.slots) {
    if (known == name) return *(point.recent = slot);
  }
  Slot*& slot = point.slots.size() < names_searched_in_turn
                    ? point.slots.emplace_back(name, nullptr).second
                    : more_slots_[{&point, name}];
  if (slot == nullptr) slot = &new_slot(point, name);
  return *(point.recent = slot);
}

// Only GCC's routines have names for their arguments, so a routine has one cell.
Visits::Slot& Visits::new_slot(Point& point, NameId name) {
  const std::string plain = plain_name(symbols_[name].text);
  const std::string key =
      point.step.kind > EventKind::kernel ? "" : variable_key(plain, point.place->file);
  const auto [known, is_new] = point.call->cells.try_emplace(key);
  Cell& cell = known->second;
  if (is_new) cell.order = point.call->cells.size();
  if (cell.name.empty()) cell.name = plain;
  Slot*& slot = slots_by_cell_[&cell];
  if (slot != nullptr) return *slot;
  History& history = histories_[key];
  history.variable = &profile_.variables[key];
  history.hash = std::hash<std::string>{}(key);
  slot = &slots_.emplace_back(Slot{.cell = &cell, .history = &history});
  return *slot;
}

[[gnu::always_inline]] inline void Visits::add_items(std::span<const Item> items) {
  // The `base` of these is not the start of their array, and that of a member or its parent may
  // lie in another object.
  constexpr MapType other = sets_pointer | MapType::mapper | MapType::strided | MapType::literal |
                            MapType::private_ | MapType::descriptor | MapType::returns_address;
  for (std::size_t i = 0; i < items.size(); ++i) {
    const Item& item = items[i];
    Slot& slot = slot_of(item.name);
    slot.cell->is_listed = true;
    slot.cell->asked |= item.type;
    slot.cell->asked_bytes += item.bytes;
    point_->call->asked_bytes += item.bytes;
    if (has(item.type, other)) [[unlikely]] {
      add_other_item(items, i);
    } else if (item.member_of == 0 && (i + 1 == items.size() || items[i + 1].member_of != i + 1)) {
      slot.extent.sections += scatter(item.begin - item.base);
    }
  }
}

void Visits::add_other_item(std::span<const Item> items, std::size_t i) {
  const Item& item = items[i];
  if (has(item.type, MapType::mapper)) add_items(item.components);
  if (!has(item.type, sets_pointer) || has(item.type, MapType::literal | MapType::private_)) return;
  Slot& slot = slot_of(item.name);
  ++slot.pointers;
  slot.host_value = item.pointer;
  // For a reference, Clang passes the data's first bytes as the pointer. And by the time that a
  // task runs, the pointer may have gone out of scope.
  const bool is_sure = !has(item.type, MapType::pointer_and_object) &&
                       !has(event_->traits, Trait::nowait | Trait::deferred);
  if (is_sure && item.pointer != Address::null)
    slot.extent.sections += scatter(item.begin - item.pointer);
  if (slot.pointers > 1) holders_.push_back(slot.holder);
  slot.holder = holder_of(items, i);
  slot.cell->brings_pointer |= slot.holder.bytes > pointer_bytes ||
                               has(item.type, MapType::pointer) ||
                               (has(item.type, MapType::pointer_and_object) && item.member_of == 0);
}

void Visits::use_device(std::int32_t device) {
  device_ = device;
  device_marks_ = {};
  if (device == host_device) return;
  const std::array<std::uint64_t, 2> numbers{
      static_cast<std::uint32_t>(device),
      device_ordinals_.try_emplace(device, device_ordinals_.size()).first->second};
  for (std::size_t i = 0; i < numbers.size(); ++i)
    device_marks_[i] = {std::uint64_t{1} << numbers[i] % 64, scatter(numbers[i] + 1)};
}

void Visits::add_routine_items() {
  for (const Item& item : event_->items) {
    std::uint64_t& sections = slot_of(item.name).extent.sections;
    point_->call->asked_bytes += item.bytes;
    if (event_->kind != EventKind::copy) continue;
    sections = scatter(sections + (item.begin - item.base));
    for (const std::uint64_t word : item.words) sections = scatter(sections + word);
  }
}

void Visits::start(Point& point, const Event& event, std::uint64_t number, bool is_visit) {
  point_ = &point;
  event_ = &event;
  number_ = number;
  new_block_ = {};
  holders_.clear();
  is_routine_ = event.kind > EventKind::kernel;
  is_leaving_ = event.kind == EventKind::exit || point.step.is_end;
  if (event.thread != 0 || has(event.traits, Trait::nowait | Trait::deferred)) [[unlikely]]
    is_concurrent_ = profile_.is_concurrent = true;
  if (!is_visit) return;
  ++point.visit;
  if (point.call->visits++ == 0) point.call->first_event = number;
  if (device_ != event.device) [[unlikely]]
    use_device(event.device);
  for (std::size_t i = 0; i < device_marks_.size(); ++i) {
    point.call->devices[i].set |= device_marks_[i].set;
    point.call->devices[i].sum += device_marks_[i].sum;
  }
  if (!is_routine_) {
    add_items(event.items);
    if (holders_.size() > 1) [[unlikely]]
      std::sort(holders_.begin(), holders_.end(),
                [](Range a, Range b) { return a.begin < b.begin; });
  } else if (&point != start_up_) {
    add_routine_items();
  }
}

void Visits::list(Point& point, const Event& event) {
  if (event.kind > EventKind::kernel) return;
  for (const Item& item : event.items) find_slot(point, item.name).cell->is_listed = true;
}

}  // namespace tofrom::diff
