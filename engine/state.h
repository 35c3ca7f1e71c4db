// What the engine keeps between events. Private to this folder.
#pragma once

#include <absl/container/flat_hash_map.h>

#include <array>
#include <cstdint>
#include <optional>
#include <vector>

#include "engine/device_allocator.h"
#include "engine/effect.h"
#include "engine/event.h"
#include "engine/known_addresses.h"
#include "engine/mapping_table.h"
#include "engine/rules.h"

namespace tofrom {

struct DeviceState {
  explicit DeviceState(const Rules& rules) : allocator(rules.pooled_bytes) {}

  MappingTable table;
  DeviceAllocator allocator;
  KnownAddresses known;
  std::uint32_t allocations = 0;
  /// Images load on a device's first use after they were registered.
  std::size_t loaded_images = 0;
};

struct Image {
  Address handle{};
  bool has_environment = false;
  bool registered = true;
  std::vector<Item> variables;
};

/// What a call still has to do once its transfers have finished.
struct Unsettled {
  struct Departure {
    EntryId entry;
    NameId name;
    bool may_delete;
    bool restores_pointers;
    bool from_mapper;
  };
  struct PrivateBlock {
    BlockId block;
    Range host;
    NameId name;
    /// The index of the item that it holds.
    std::size_t item;
  };

  std::int32_t device = 0;
  std::vector<Departure> departures;
  std::vector<PrivateBlock> private_blocks;
};

/// A range that the current call found new, which entitles pointers to attach.
struct NewRange {
  Address begin;
  Address end;
  std::size_t order;
};

struct EngineState {
  explicit EngineState(const Rules& initial) : rules(initial), unified_memory(initial.zero_copy) {}

  Rules rules;
  bool unified_memory;
  bool peer_copies = false;
  std::int32_t device_count = device_limit;
  std::vector<DeviceState> devices;
  /// The device last used, if it has loaded every image.
  std::optional<std::int32_t> ready_device;
  std::vector<Image> images;
  std::size_t registered_images = 0;
  /// For each thread, its split calls that have not settled, innermost last.
  absl::flat_hash_map<std::uint32_t, std::vector<Unsettled>> split_calls;

  // Scratch space for the current event, kept so that events allocate nothing.
  Unsettled unsettled;
  std::vector<const Item*> deferred_attachments;
  std::vector<NewRange> new_ranges;
  std::array<Effect, 256> effects;
};

}  // namespace tofrom
