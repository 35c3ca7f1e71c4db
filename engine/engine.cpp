#include "engine/engine.h"

#include "engine/state.h"
#include "engine/step.h"

namespace tofrom {
namespace {

const MappingTable* table_in_use(const EngineState& state) {
  if (state.ready_device == EngineState::no_device) return nullptr;
  return &state.devices[static_cast<std::size_t>(state.ready_device)].table;
}

}  // namespace

Engine::Engine(const Rules& rules, Detail detail, Search search)
    : state_(std::make_unique<EngineState>(rules, detail, search)) {}
Engine::Engine(const Engine& other) : state_(std::make_unique<EngineState>(*other.state_)) {}
Engine::~Engine() = default;

[[gnu::flatten]] std::span<const Effect> Engine::run(
    const Event& event, absl::FunctionRef<void(std::span<const Effect>)> spill) {
  return Step(*state_, event, spill).run();
}

void Engine::for_each_mapping(Order order, absl::FunctionRef<void(const Mapping&)> visit) const {
  std::int32_t number = 0;
  for (const DeviceState& device : state_->devices) {
    device.table.for_each(order == Order::by_address,
                          [&](const Entry& entry, Counts counts, std::size_t attached_pointers) {
                            visit({number, entry.host, entry.device_address(entry.host.begin),
                                   counts, entry.name, attached_pointers});
                          });
    ++number;
  }
}

bool Engine::gains_from_prefetch() const {
  const MappingTable* table = table_in_use(*state_);
  return table != nullptr && table->gains_from_prefetch();
}

void Engine::prefetch(std::span<const std::uint64_t> soon,
                      std::span<const std::uint64_t> later) const {
  const MappingTable* table = table_in_use(*state_);
  if (table == nullptr) return;
  for (const std::uint64_t address : later) table->prefetch_index(Address{address});
  for (const std::uint64_t address : soon) table->prefetch_entry(Address{address});
}

}  // namespace tofrom
