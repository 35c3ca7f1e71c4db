// Device images and their declared variables.
#include "engine/step.h"

namespace tofrom {

void Step::register_image() {
  // The runtime shut down with its last image. The model waits until now, so that the tables at
  // the end of a program can still be read.
  if (state_.registered_images == 0 && !state_.images.empty() && rules_.last_image_resets) {
    state_.devices.clear();
    state_.images.clear();
    state_.open_calls.clear();
    state_.unified_memory = rules_.zero_copy;
    emit(EffectKind::reset, Reason::last_image_gone);
  }
  ++state_.registered_images;
  state_.forget_ready_device();
  state_.device_count = event_.device_count;
  state_.unified_memory |= has(event_.traits, Trait::unified_memory);
  state_.peer_copies = has(event_.traits, Trait::peer_copies);
  state_.images.push_back(
      {event_.handle, has(event_.traits, Trait::device_environment), true, event_.items});
}

void Step::unregister_image() {
  const auto image = std::find_if(state_.images.rbegin(), state_.images.rend(), [&](auto& other) {
    return other.registered && other.handle == event_.handle;
  });
  if (image == state_.images.rend()) return;
  state_.forget_ready_device();
  for (DeviceState& each : state_.devices) {
    if (!rules_.unload_removes_variables) break;
    // A running device has loaded the image already, which shaped its search tree.
    if (each.loaded_images == 0) continue;
    turn_to(each);
    load_images();
    unload(*image);
  }
  *image = {.registered = false, .variables = {}};
  --state_.registered_images;
}

void Step::unload(const Image& image) {
  for (const Item& variable : image.variables) {
    if (has(variable.type, MapType::code)) device().tree.erase(variable.range());
    Entry* entry = table().beginning_at(variable.begin);
    if (entry != nullptr && (entry->origin == Origin::declared || entry->origin == Origin::link))
      erase(*entry);
  }
}

// libgomp knows a declared variable by the infinite count of its image's block, and lowers even
// that count when a `link` variable's placeholder is deleted.
bool Step::image_has_lost_placeholder(const Entry& declared) {
  const auto is_this = [&](const Item& variable) { return variable.range() == declared.host; };
  const auto is_lost = [&](const Item& variable) {
    if (!has(variable.type, MapType::link) || !rules_.link_has_placeholder) return false;
    const Entry* entry = table().beginning_at(variable.begin);
    return (entry == nullptr ||
            (entry->origin != Origin::link && entry->origin != Origin::declared)) &&
           std::ranges::none_of(device().displaced_links, [&](const auto& displaced) {
             return displaced.second.host == variable.range();
           });
  };
  return std::ranges::any_of(state_.images, [&](const Image& image) {
    return std::ranges::any_of(image.variables, is_this) &&
           std::ranges::any_of(image.variables, is_lost);
  });
}

void Step::require() {
  const bool is_unified = has(event_.traits, Trait::unified_memory);
  if (!rules_.requires_call_is_obeyed) {
    emit(EffectKind::skip, Reason::obsolete_call);
  } else if (state_.requires_unified_memory == !is_unified) {
    abort(Reason::requirements_differ);
  } else {
    state_.requires_unified_memory = is_unified;
    state_.unified_memory |= is_unified;
  }
}

bool Step::load_images() {
  for (; device().loaded_images < state_.images.size(); ++device().loaded_images) {
    const Image& image = state_.images[device().loaded_images];
    if (image.has_environment && rules_.device_environment_bytes != 0) upload_environment(image);
    for (const Item& variable : image.variables) {
      if (!declare(variable)) return false;
    }
  }
  return true;
}

// The environment points at a table with a host and a device address for each indirect function.
void Step::upload_environment(const Image& image) {
  const auto transfer = [&](EffectKind kind, Reason reason, std::uint64_t bytes, BlockId block) {
    emit(kind, reason, {{}, bytes}, {}, {block, 0}).flags = EffectFlag::staged;
  };
  DeviceAllocator& allocator = device().allocator;
  std::uint64_t table_bytes = 0;
  for (const Item& variable : image.variables) {
    if (!has(variable.type, MapType::indirect | MapType::vtable)) continue;
    transfer(EffectKind::from_device, Reason::indirect_function, pointer_bytes,
             allocator.new_block());
    table_bytes += 2 * pointer_bytes * (variable.bytes / pointer_bytes);
  }
  if (table_bytes != 0) {
    const BlockId block = allocator.allocate(table_bytes);
    transfer(EffectKind::allocate, Reason::indirect_function, table_bytes, block);
    transfer(EffectKind::to_device, Reason::indirect_function, table_bytes, block);
  }
  transfer(EffectKind::to_device, Reason::device_environment, rules_.device_environment_bytes,
           allocator.new_block());
}

bool Step::declare(const Item& variable) {
  if (variable.bytes == 0 || variable.range().end() < variable.begin) return true;
  if (has(variable.type, MapType::code)) {
    if (keeps_tree_) device().tree.insert(variable.range(), SearchTree::code);
    return true;
  }
  // Several images may define one weak symbol.
  const Match match = table().find(variable.range());
  if (match.overlap != Overlap::none) {
    // libgomp cannot start a device again on which the variable was mapped while it was shut down.
    return !rules_.device_choice_aborts || !device().is_shut_down ||
           match.entry->origin == Origin::declared || match.entry->origin == Origin::link ||
           abort(Reason::already_mapped, variable.range(), variable.name);
  }
  if (has(variable.type, MapType::indirect) && !rules_.ignores_indirect) {
    emit(EffectKind::from_device, Reason::indirect_function, {variable.begin, pointer_bytes},
         variable.name, {device().allocator.new_block(), 0})
        .flags = EffectFlag::staged;
  }

  const bool is_link = has(variable.type, MapType::link) && rules_.link_has_placeholder;
  Entry& entry = add_entry(variable.range(), match, {device().allocator.new_block(), 0},
                           is_link ? Origin::link : Origin::declared, variable.name);
  entry.counts.dynamic = Counts::infinite;
  explain(EffectKind::declare, Reason::declared, entry.host, entry.name, entry);
  return true;
}

void Step::upload_settings() {
  for (const Item& settings : items_) {
    device().settings = device().allocator.new_block();
    device().host_settings = settings.range();
    if (keeps_tree_ && settings.begin != Address::null)
      device().tree.insert(settings.range(), SearchTree::code);
    transfer_settings(EffectKind::to_device);
  }
}

void Step::transfer_settings(EffectKind kind) {
  emit(kind, Reason::device_environment, {{}, device().host_settings.bytes}, {},
       {device().settings, 0})
      .flags = EffectFlag::staged;
}

}  // namespace tofrom
