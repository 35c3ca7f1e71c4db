// Device images and their declared variables: libomptarget's PluginManager.cpp and device.cpp.
#include "engine/step.h"

namespace tofrom {

void Step::register_image() {
  // The runtime shut down with its last image. The model waits until now, so that the tables at
  // the end of a program can still be read.
  if (state_.registered_images == 0 && !state_.images.empty()) {
    state_.devices.clear();
    state_.images.clear();
    state_.split_calls.clear();
    state_.unified_memory = rules_.zero_copy;
    emit(EffectKind::reset, Reason::last_image_gone);
  }
  ++state_.registered_images;
  state_.ready_device.reset();
  state_.device_count = event_.device_count;
  state_.unified_memory |= has(event_.traits, Trait::unified_memory);
  state_.peer_copies = has(event_.traits, Trait::peer_copies);
  state_.images.push_back(
      {event_.handle, has(event_.traits, Trait::device_environment), true, event_.items});
}

// Its variables stay in the tables of the devices that had loaded it.
void Step::unregister_image() {
  const auto image = std::find_if(state_.images.rbegin(), state_.images.rend(), [&](auto& other) {
    return other.registered && other.handle == event_.handle;
  });
  if (image == state_.images.rend()) return;
  *image = {.registered = false, .variables = {}};
  --state_.registered_images;
}

void Step::require() {
  if (rules_.requires_call_is_obeyed) {
    state_.unified_memory |= has(event_.traits, Trait::unified_memory);
  } else {
    emit(EffectKind::skip, Reason::obsolete_call);
  }
}

void Step::load_images() {
  for (; device_->loaded_images < state_.images.size(); ++device_->loaded_images) {
    const Image& image = state_.images[device_->loaded_images];
    if (image.has_environment && rules_.device_environment_bytes != 0) upload_environment(image);
    for (const Item& variable : image.variables) declare(variable);
  }
}

// The environment points at a table with a host and a device address for each indirect function.
void Step::upload_environment(const Image& image) {
  const auto transfer = [&](EffectKind kind, Reason reason, std::uint64_t bytes, BlockId block) {
    emit(kind, reason, {{}, bytes}, {}, {block, 0}).flags = EffectFlag::staged;
  };
  DeviceAllocator& allocator = device_->allocator;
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
  // Several images may define one weak symbol.
  const Match match = table().find(variable.range());
  if (match.overlap != Overlap::none) return;
  if (has(variable.type, MapType::indirect)) {
    emit(EffectKind::from_device, Reason::indirect_function, {variable.begin, pointer_bytes},
         variable.name, {device_->allocator.new_block(), 0})
        .flags = EffectFlag::staged;
  }
  Entry& entry = table().insert(variable.range(), match);
  entry.base = variable.begin;
  entry.block = device_->allocator.new_block();
  entry.allocation = ++device_->allocations;
  entry.counts.dynamic = Counts::infinite;
  entry.name = variable.name;
  emit(EffectKind::declare, Reason::declared, entry.host, entry.name, entry);
}

}  // namespace tofrom
