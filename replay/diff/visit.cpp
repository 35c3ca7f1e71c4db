// The start of a visit: its items, and the cells that they belong to.
#include "replay/diff/visit.h"

#include <algorithm>

#include "replay/diff/variable_name.h"

namespace tofrom::diff {
namespace {

constexpr MapType sets_pointer = MapType::attach | MapType::pointer | MapType::pointer_and_object;

/// The pointer that `item` sets, or the descriptor around it. Flang passes a descriptor as up to
/// four items ahead of its data, of which the last but one is always sent.
Range holder_of(const Item* first, const Item& item) {
  Range holder{item.base, has(item.type, MapType::pointer_and_object) ? pointer_bytes : item.bytes};
  const Item* before = &item;
  for (int left = 4; left != 0 && before != first; --left) {
    if ((--before)->begin != item.base) [[likely]]
      continue;
    const bool may_be_flangs = item.name != NameId::none ||
                               (&item - first >= 2 && has((&item - 2)->type, MapType::always));
    // In an implicit map the parent has no name.
    const bool is_unnamed_parent =
        before->name == NameId::none && before + 1 - first == item.member_of && &item - before == 4;
    if (has(before->type, MapType::descriptor) ||
        (may_be_flangs && (before->name == item.name || is_unnamed_parent)))
      holder.bytes = std::max(holder.bytes, before->bytes);
  }
  return holder;
}

}  // namespace

void Visits::start_process(std::uint64_t salt) {
  pointers_ = DevicePointers(blocks_);
  memory_ = {};
  blocks_ = {};
  is_concurrent_ = false;
  salt_ = salt;
  launches_ = 0;
  for (auto& [key, history] : histories_) history = {history.variable, {}, 0};
  devices_.clear();
  for (Point* point : std::exchange(visited_, {})) {
    point->visit = point->counted_visits = 0;
    point->device = Point::no_device;
  }
}

std::vector<Visits::Point*>& Visits::end_process() {
  for (Point* point : visited_) count_visits(*point);
  for (auto& [key, history] : histories_) history.variable->entries += history.entries;
  profile_.peak_bytes = std::max(profile_.peak_bytes, memory_.peak_bytes());
  return visited_;
}

void Visits::end_trace() {
  for (auto& [cell, slot] : slots_) *cell = std::move(slot.cell);
}

std::uint32_t Visits::hash_of(std::string_view key) {
  return key.empty() ? 0 : static_cast<std::uint32_t>(std::hash<std::string_view>{}(key)) | 1;
}

// Only GCC's routines have names for their arguments, so a routine has one cell.
Visits::Slot& Visits::find_slot(Point& point, NameId name) {
  Slot*& slot = slots_by_name_[{&point, name}];
  if (slot != nullptr) return *slot;
  const std::string plain = plain_name(symbols_[name].text);
  const std::string key = point.step.is_routine() ? "" : variable_key(plain, point.place->file);
  const auto [known, is_new] = point.call->cells.try_emplace(key);
  slot = &slots_[&known->second];
  if (slot->cell.name.empty()) slot->cell.name = plain;
  if (!is_new) return *slot;
  slot->cell.order = point.call->cells.size();
  slot->history = &histories_[key];
  slot->history->variable = &profile_.variables[key];
  slot->name_hash = hash_of(key);
  return *slot;
}

Visits::Slot& Visits::touch(NameId name) {
  auto& recent = point_->recent[static_cast<std::size_t>(name) % std::size(point_->recent)];
  if (recent.name != name) [[unlikely]]
    recent = {name, &find_slot(*point_, name)};
  Slot& slot = *recent.slot;
  name_ = name;
  if (!std::exchange(slot.seen.is_touched, true))
    slot.next_touched = std::exchange(touched_, &slot);
  return *(slot_ = &slot);
}

Visits::Slot& Visits::switch_to(NameId name) { return touch(name); }

void Visits::add_items(const std::vector<Item>& items) {
  // The `base` of these is not the start of their array, and that of a member or its parent may
  // lie in another object.
  constexpr MapType other = sets_pointer | MapType::mapper | MapType::strided | MapType::literal |
                            MapType::private_ | MapType::descriptor | MapType::returns_address;
  for (const Item& item : items) {
    Slot& slot = slot_of(item.name);
    slot.cell.is_listed = true;
    slot.cell.asked |= item.type;
    slot.cell.asked_bytes += item.bytes;
    if (has(item.type, other)) {
      if (has(item.type, MapType::mapper)) [[unlikely]]
        add_components(item);
      if (has(item.type, sets_pointer) && !has(item.type, MapType::literal | MapType::private_))
        add_pointer_item(slot, items.data(), item);
    } else if (item.begin != item.base && item.member_of == 0 &&
               (&item == &items.back() || (&item + 1)->member_of != &item + 1 - items.data())) {
      slot.seen.sections += scatter(item.begin - item.base);
    }
  }
}

void Visits::add_components(const Item& item) { add_items(item.components); }

void Visits::add_pointer_item(Slot& slot, const Item* first, const Item& item) {
  slot.pointer_item = &item;
  pointers_.prefetch(event_->device, item.base);
  // For a reference, Clang passes the data's first bytes as the pointer. And by the time that a
  // task runs, the pointer may have gone out of scope.
  if (item.begin != item.pointer && item.pointer != Address::null &&
      !has(item.type, MapType::pointer_and_object) &&
      !has(event_->traits, Trait::nowait | Trait::deferred)) {
    slot.seen.sections += scatter(item.begin - item.pointer);
  }
  if (std::exchange(slot.seen.pointers, 1) != 0) [[unlikely]] {
    slot.seen.pointers = 2;
    add_holder(slot.holder);
  }
  slot.holder = holder_of(first, item);
  if (slot.holder.bytes > pointer_bytes || has(item.type, MapType::pointer) ||
      (has(item.type, MapType::pointer_and_object) && item.member_of == 0)) {
    slot.cell.brings_pointer = true;
  }
}

void Visits::add_holder(Range holder) { holders_.push_back(holder); }

void Visits::sort_holders() {
  std::sort(holders_.begin(), holders_.end(), [](Range a, Range b) { return a.begin < b.begin; });
}

void Visits::use_device(Point& point) {
  if (point.visit == 0) visited_.push_back(&point);
  if (point.call->first_event == 0) point.call->first_event = number_;
  count_visits(point);
  point.device = event_->device;
  if (point.device != host_device && std::ranges::find(devices_, point.device) == devices_.end())
    devices_.push_back(point.device);
}

void Visits::count_visits(Point& point) {
  const std::uint64_t visits = point.visit - std::exchange(point.counted_visits, point.visit);
  point.call->visits += visits;
  if (visits == 0 || point.device == host_device) return;
  const std::array<std::uint64_t, 2> numbers{
      static_cast<std::uint32_t>(point.device),
      static_cast<std::uint64_t>(std::ranges::find(devices_, point.device) - devices_.begin())};
  for (std::size_t i = 0; i < numbers.size(); ++i) {
    point.call->devices[i].set |= std::uint64_t{1} << numbers[i] % 64;
    point.call->devices[i].sum += visits * scatter(numbers[i] + 1);
  }
}

void Visits::add_concurrency(bool is_visit) {
  if (event_->thread != 0 || has(event_->traits, Trait::nowait | Trait::deferred))
    is_concurrent_ = profile_.is_concurrent = true;
  if (!is_visit) return;
  Call& call = *point_->call;
  call.is_async |= has(event_->traits, Trait::nowait) || event_->queue != Queue::none;
  call.queues += scatter(static_cast<std::uint32_t>(event_->queue));
  for (const Queue queue : event_->waits)
    call.queues += scatter(~static_cast<std::uint32_t>(queue));
}

void Visits::add_routine_items() {
  for (const Item& item : event_->items) {
    Slot& slot = slot_of(item.name);
    slot.cell.asked_bytes += item.bytes;
    if (event_->kind != EventKind::copy) continue;
    std::uint64_t& sections = slot.seen.sections;
    sections = scatter(sections + (item.begin - item.base));
    for (const std::uint64_t word : item.words) sections = scatter(sections + word);
  }
}

void Visits::start(Point& point, const Event& event, std::uint64_t number, bool is_visit) {
  point_ = &point;
  event_ = &event;
  number_ = point.latest_event = number;
  name_ = no_name;
  new_block_ = {};
  if (event.thread != 0 || has(event.traits, Trait::nowait | Trait::deferred) ||
      event.queue != Queue::none || !event.waits.empty()) [[unlikely]] {
    add_concurrency(is_visit);
  }
  if (!is_visit) return;
  if (point.device != event.device) [[unlikely]]
    use_device(point);
  ++point.visit;
  if (point.step.is_routine()) [[unlikely]]
    return add_routine_items();
  if (event.items.empty()) return;
  touch(event.items.front().name);
  add_items(event.items);
  if (!holders_.empty()) [[unlikely]]
    sort_holders();
}

void Visits::list(Point& point, const Event& event) {
  if (point.step.is_routine()) return;
  for (const Item& item : event.items) find_slot(point, item.name).cell.is_listed = true;
}

}  // namespace tofrom::diff
