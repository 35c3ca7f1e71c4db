// Device images and their declared variables, and the start and end of a device.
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
  state_.ready_device = EngineState::no_device;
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
  state_.ready_device = EngineState::no_device;
  for (DeviceState& each : state_.devices) {
    if (!rules_.unload_removes_variables) break;
    state_.device = &each;
    state_.device_number = static_cast<std::int32_t>(&each - state_.devices.data());
    // A running device has loaded the image already, which shaped its search tree.
    if (each.loaded_images != 0) load_images();
    for (const Item& variable : image->variables) {
      if (has(variable.type, MapType::code)) each.tree.erase(variable.range());
      Entry* entry = each.table.beginning_at(variable.begin);
      if (entry != nullptr &&
          (entry->origin == Origin::declared || entry->origin == Origin::link)) {
        erase(*entry);
      }
    }
  }
  *image = {.registered = false, .variables = {}};
  --state_.registered_images;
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

void Step::load_images() {
  for (; device().loaded_images < state_.images.size(); ++device().loaded_images) {
    const Image& image = state_.images[device().loaded_images];
    if (image.has_environment && rules_.device_environment_bytes != 0) upload_environment(image);
    for (const Item& variable : image.variables) declare(variable);
  }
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

void Step::declare(const Item& variable) {
  if (variable.bytes == 0 || variable.range().end() < variable.begin) return;
  if (has(variable.type, MapType::code)) {
    if (keeps_tree_) device().tree.insert(variable.range(), SearchTree::code);
    return;
  }
  // Several images may define one weak symbol.
  const Match match = table().find(variable.range());
  if (match.overlap != Overlap::none) return;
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
}

void Step::upload_settings() {
  for (const Item& settings : items_) {
    device().settings = device().allocator.new_block();
    device().settings_bytes = settings.bytes;
    transfer_settings(EffectKind::to_device);
  }
}

void Step::transfer_settings(EffectKind kind) {
  emit(kind, Reason::device_environment, {{}, device().settings_bytes}, {}, {device().settings, 0})
      .flags = EffectFlag::staged;
}

// The order of the frees is that of the runtime's search tree, which the model does not keep.
void Step::shut_down() {
  for (const auto& [owner, calls] : state_.open_calls) {
    for (const Unsettled& call : calls) {
      if (!has_all(call.traits, Trait::openacc | Trait::region)) continue;
      abort(Reason::in_region);
      return;
    }
  }
  std::vector<EntryId> entries;
  table().for_each(false, [&](const Entry& entry, Counts /*counts*/, std::size_t /*pointers*/) {
    entries.push_back(table().id_of(entry));
  });
  for (const EntryId id : entries) {
    Entry& entry = table()[id];
    if (!entry.live) continue;
    entry.displaces_link = false;
    if (entry.origin == Origin::shared_block) block_of(entry.block).is_queued = true;
    explain(EffectKind::release, Reason::shut_down, entry.host, entry.name, entry);
    // The runtime takes the program's memory for its own.
    if (entry.origin == Origin::adopted)
      free_block_at(device().adopted_at[id], entry.name).flags = EffectFlag::unordered;
    remove(table().counter_of(entry), entry.name, Queue::none);
  }
  device().tree = {};
  device().displaced_links.clear();
  device().busy_queues.clear();
  device().loaded_images = 0;
  device().is_shut_down = true;
  state_.ready_device = EngineState::no_device;
}

}  // namespace tofrom
