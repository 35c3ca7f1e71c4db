#include "replay/check/call.h"

#include <algorithm>

namespace tofrom::check {
namespace {

constexpr std::size_t short_list = 12;

template <class Element>
void sort_if_long(std::vector<Element>& list) {
  if (list.size() > short_list) std::ranges::stable_sort(list, {}, &Element::begin);
}

/// Those of `list` that may begin at `address`.
std::span<const Call::Listed> near(const std::vector<Call::Listed>& list, Address address) {
  if (list.size() <= short_list) return list;
  return std::ranges::equal_range(list, address, {}, &Call::Listed::begin);
}

/// For an allocatable or pointer component, Flang lists the whole descriptor, its pointer, and the
/// data, all under one name.
bool is_component(const Item& descriptor, const Item& pointer, const Item& data) {
  return has(data.type, MapType::pointer_and_object) && pointer.member_of != 0 &&
         descriptor.member_of != 0 && pointer.begin == data.base && descriptor.begin == data.base &&
         pointer.bytes == pointer_bytes && descriptor.bytes > pointer_bytes &&
         descriptor.name == pointer.name;
}

}  // namespace

void Call::index() {
  if (std::exchange(is_indexed_, true)) return;
  has_mapper_ = false;
  data_.clear();
  pointers_.clear();
  descriptors_.clear();
  add(event_->items, nullptr);
  sort_if_long(data_);
  sort_if_long(pointers_);
  sort_if_long(descriptors_);
}

void Call::add(std::span<const Item> items, const Item* mapper) {
  for (std::size_t i = 0; i < items.size(); ++i) {
    const Item& item = items[i];
    if (has(item.type, MapType::mapper)) {
      has_mapper_ = true;
      add(item.components, &item);
      continue;
    }
    if (has(item.type, sets_pointer)) pointers_.push_back({item.base, &item, mapper});
    if (has(item.type, MapType::literal | MapType::private_)) continue;
    if (!has(item.type, MapType::attach)) data_.push_back({item.storage().begin, &item, mapper});
    if (has(item.type, MapType::descriptor | MapType::pointer) ||
        (has(item.type, MapType::attach) && item.bytes > pointer_bytes)) {
      descriptors_.push_back(item.storage());
    }
    // Flang marks no descriptor, but always lists its bounds and then its pointer, as members.
    if (i != 0 && item.member_of != 0 && item.bytes == pointer_bytes &&
        items[i - 1].member_of != 0 && items[i - 1].begin == item.begin + pointer_bytes) {
      descriptors_.push_back({item.begin, pointer_bytes + items[i - 1].bytes});
    } else if (i >= 2 && is_component(items[i - 2], items[i - 1], item)) {
      descriptors_.push_back(items[i - 2].range());
    }
  }
}

Call::Listed Call::search(Range range, MapType wanted) {
  index();
  Listed best;
  for (const Listed& each : near(data_, range.begin)) {
    if (each.begin != range.begin || (wanted != MapType::none && !has(each.item->type, wanted)))
      continue;
    if (each.item->bytes == range.bytes) return each;
    if (best.item == nullptr) best = each;
  }
  return best;
}

const Item* Call::item_setting(Address slot) {
  index();
  for (const Listed& each : near(pointers_, slot)) {
    if (each.begin == slot) return each.item;
  }
  return nullptr;
}

const Item* Call::search_mapper(Range range) {
  index();
  if (!has_mapper_) return nullptr;
  for (const std::vector<Listed>* list : {&data_, &pointers_}) {
    for (const Listed& each : near(*list, range.begin)) {
      if (each.begin == range.begin) return each.mapper;
    }
  }
  return nullptr;
}

// Few updates have many items, and a strided one has many pieces.
bool Call::is_strided(NameId name) const {
  return at_.kind == EventKind::update && event_->items.size() <= short_list &&
         std::ranges::any_of(event_->items, [&](const Item& item) {
           return has(item.type, MapType::strided) && item.name == name;
         });
}

bool Call::search_descriptors(Range range) {
  index();
  std::span<const Range> candidates = descriptors_;
  if (candidates.size() > short_list) {
    // A descriptor and its own pointer begin together.
    const auto end = std::ranges::upper_bound(candidates, range.begin, {}, &Range::begin);
    candidates = {end - std::min<std::ptrdiff_t>(end - candidates.begin(), 3), end};
  }
  return std::ranges::any_of(candidates, [&](Range descriptor) {
    return descriptor.holds(range.begin) && range.end() <= descriptor.end();
  });
}

}  // namespace tofrom::check
