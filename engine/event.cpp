#include "engine/event.h"

namespace tofrom {
namespace {

bool holds_dimensions(const Item& item) {
  return item.words.size() % 3 == 0 && item.words.size() <= std::size_t{3} * dimension_limit;
}

const char* malformation(const Item& item, bool component) {
  if (has(item.type, MapType::strided) && !holds_dimensions(item)) {
    return "a strided item needs three words for each of at most 64 dimensions";
  }
  if (item.alignment_bits >= 64) return "an alignment is too large";
  if (component && has(item.type, MapType::mapper)) return "a component cannot have a mapper";
  if (!item.components.empty() && !has(item.type, MapType::mapper)) {
    return "only an item with a mapper has components";
  }
  for (const Item& part : item.components) {
    if (const char* problem = malformation(part, true)) return problem;
  }
  return nullptr;
}

const char* wrong_items(const Event& event) {
  const auto& items = event.items;
  switch (event.kind) {
    case EventKind::enter:
    case EventKind::exit:
    case EventKind::update:
    case EventKind::kernel:
    case EventKind::register_image:
    case EventKind::load_image:
      return nullptr;
    case EventKind::unregister_image:
    case EventKind::require:
    case EventKind::fork:
    case EventKind::background:
    case EventKind::wait:
    case EventKind::select_device:
    case EventKind::shut_down:
      return items.empty() ? nullptr : "this call takes no items";
    case EventKind::copy:
      if (items.size() != 2) return "a copy takes two items: the destination and the source";
      if (!holds_dimensions(items[0]) || items[0].words.size() != items[1].words.size()) {
        return "both sides of a copy need three words for each of at most 64 dimensions";
      }
      return nullptr;
    case EventKind::allocate:
    case EventKind::free:
    case EventKind::fill:
    case EventKind::associate:
    case EventKind::disassociate:
    case EventKind::is_present:
    case EventKind::is_accessible:
    case EventKind::mapped_address:
    case EventKind::host_address:
      return items.size() == 1 ? nullptr : "this call takes exactly one item";
  }
  return "the kind of call is unknown";
}

}  // namespace

const char* malformation(const Event& event) {
  if (event.device_count < 0 || event.device_count > device_limit) {
    return "there can be at most 4096 devices";
  }
  for (const Item& item : event.items) {
    if (const char* problem = malformation(item, false)) return problem;
  }
  return wrong_items(event);
}

}  // namespace tofrom
