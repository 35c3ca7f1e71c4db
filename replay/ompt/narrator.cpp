#include "replay/ompt/narrator.h"

#include <algorithm>
#include <optional>
#include <tuple>

#include "traces/recorder/llvm/ompt_abi.h"

namespace tofrom::ompt {
namespace {

constexpr std::uint64_t ns_in_us = 1000;

/// The model knows no real address, so each block has 256 GiB to itself.
Address made_up(DeviceAddress address) {
  return Address{(static_cast<std::uint64_t>(address.block) << 38) + address.offset};
}

std::optional<Operation> operation_of(const Effect& effect) {
  const std::optional<OperationKind> kind = operation_reporting(effect.kind);
  if (!kind) return std::nullopt;
  Operation operation{*kind, effect.device, effect.host, made_up(effect.device_address)};
  if (!operation.is_timed()) return std::nullopt;
  if (has(effect.flags, EffectFlag::staged)) operation.host.begin = Address::null;
  if (effect.kind == EffectKind::within_device) operation.host.begin = made_up(effect.value);
  return operation;
}

/// OMPT has no type for a copy within a device, but it names the device of each side.
int type_of(OperationKind kind) {
  switch (kind) {
    case OperationKind::allocate:
      return data_alloc;
    case OperationKind::free:
      return data_delete;
    case OperationKind::from_device:
      return data_from_device;
    case OperationKind::associate:
      return data_associate;
    case OperationKind::disassociate:
      return data_disassociate;
    default:
      return data_to_device;
  }
}

/// As LLVM's runtime does, this leaves it to the task callbacks to tell of `nowait`.
int target_type_of(EventKind kind) {
  constexpr int target = 1;
  constexpr int target_enter_data = 2;  // Then exit data and update, as in EventKind.
  return kind == EventKind::kernel ? target : target_enter_data + static_cast<int>(kind);
}

/// With no teams construct there is one team. Clang says so by -1, and used to by the entry point.
std::uint32_t teams_of(const Record& record) {
  const std::string_view symbol = row_of(record.entry).symbol;
  const bool cannot_have_teams = symbol.starts_with("__tgt") &&
                                 symbol.find("teams") == std::string_view::npos &&
                                 symbol.find("kernel") == std::string_view::npos;
  return record.teams < 0 || cannot_have_teams ? 1 : static_cast<std::uint32_t>(record.teams);
}

using TransferKey = std::tuple<OperationKind, Address, std::uint64_t>;

std::multimap<TransferKey, std::uint64_t> hashes_in(const Record& record) {
  std::multimap<TransferKey, std::uint64_t> hashes;
  for (const Observation& seen : record.evidence) {
    const bool is_up = seen.kind == EvidenceKind::uploaded;
    if (!is_up && seen.kind != EvidenceKind::downloaded) continue;
    const auto kind = is_up ? OperationKind::to_device : OperationKind::from_device;
    hashes.emplace(TransferKey(kind, seen.host.begin, seen.host.bytes), seen.value);
  }
  return hashes;
}

}  // namespace

Narrator::Narrator(ToolProcess& tool, std::int32_t devices, bool tells_truth)
    : tool_(tool), tells_truth_(tells_truth), devices_(static_cast<std::size_t>(devices)) {
  for (std::int32_t number = 0; number < devices; ++number) use_device(number, {});
}

void Narrator::take(std::span<const Effect> effects) {
  for (const Effect& effect : effects) {
    stays_on_host_ |=
        effect.reason == Reason::no_devices || effect.reason == Reason::no_such_device;
    if (const std::optional<Operation> operation = operation_of(effect)) {
      if (effect.kind == EffectKind::allocate && effect.host.begin == Address::null)
        unnamed_ = {effect.device_address.block, modelled_.size()};
      const bool loads =
          effect.reason == Reason::indirect_function || effect.reason == Reason::device_environment;
      if (loads && loading_ == modelled_.size()) ++loading_;
      modelled_.push_back(*operation);
    } else if ((effect.kind == EffectKind::create || effect.kind == EffectKind::place) &&
               unnamed_.first != BlockId::absolute &&
               unnamed_.first == effect.device_address.block) {
      modelled_[std::exchange(unnamed_, {}).second].host.begin = effect.host.begin;
    }
  }
}

// libgomp does not tell its plugin what a block is for, and tools know a variable by its address.
std::vector<Operation> Narrator::operations_of(const Record& record) {
  if (!tells_truth_) {
    for (Operation& operation : modelled_) {
      operation.begin_us = operation.end_us = record.begin_us;
    }
    return std::move(modelled_);
  }
  const auto allocates = [](const Operation& each) { return each.kind == OperationKind::allocate; };
  std::vector<Operation> operations;
  auto modelled = modelled_.begin();
  for (const Operation& recorded : record.truth) {
    if (!recorded.is_timed()) continue;
    Range& host = operations.emplace_back(recorded).host;
    if (!allocates(recorded)) continue;
    modelled = std::find_if(modelled, modelled_.end(), allocates);
    if (modelled == modelled_.end()) continue;
    if (host.begin == Address::null && host.bytes == modelled->host.bytes) host = modelled->host;
    ++modelled;
  }
  return operations;
}

void Narrator::tell(const Record& record) {
  const Event& event = record.event;
  const Message call{.thread = event.thread,
                     .site = static_cast<std::uint32_t>(event.site),
                     .begin_ns = record.begin_us * ns_in_us,
                     .end_ns = record.end_us * ns_in_us};
  now_ns_ = std::max(now_ns_, call.end_ns);
  const std::vector<Operation> all = operations_of(record);
  const std::span operations(all);
  if (event.kind > EventKind::kernel) {
    tell_other_call(record, call);
    tell_operations(record, operations, call);
  } else {
    const std::size_t loading = std::min(loading_, operations.size());
    tell_operations(record, operations.first(loading), call);
    const auto owner = std::pair(event.task, event.task != 0 ? 0 : event.thread);
    std::vector<Message>& open = open_[owner];
    if (has(event.phases, Phase::map) || open.empty()) open.push_back(open_region(event, call));
    Message& region = open.back();
    tell_operations(record, operations.subspan(loading), region);
    if (has(event.phases, Phase::settle)) {
      region.begin_ns = call.end_ns;
      if (region.id != 0) send(Step::target_end, region.device, region.id, region);
      open.pop_back();
    }
    if (open.empty()) open_.erase(owner);
  }
  modelled_.clear();
  loading_ = 0;
  unnamed_ = {};
  stays_on_host_ = false;
}

Message Narrator::open_region(const Event& event, Message call) {
  if (stays_on_host_ || !is_device(event.device)) return call;
  use_device(event.device, call);
  call.step = Step::target_begin;
  call.type = target_type_of(event.kind);
  call.device = event.device;
  call.id = ++regions_;
  call.is_deferred =
      has(event.traits, Trait::nowait | Trait::deferred) || event.queue != Queue::none ? 1 : 0;
  tool_.send(call);
  return call;
}

void Narrator::tell_operations(const Record& record, std::span<const Operation> operations,
                               const Message& region) {
  const Event& event = record.event;
  std::multimap<TransferKey, std::uint64_t> hashes = hashes_in(record);
  // The runtime reports a direct copy between devices as one transfer from its source.
  const bool is_direct = event.kind == EventKind::copy && is_device(event.device) &&
                         std::ranges::all_of(operations, [](const Operation& operation) {
                           return operation.kind == OperationKind::from_device;
                         });
  for (const Operation& operation : operations) {
    if (!is_device(operation.device)) continue;
    use_device(operation.device, region);
    Message told = region;
    told.begin_ns = operation.begin_us * ns_in_us;
    told.end_ns = operation.end_us * ns_in_us;
    if (operation.kind == OperationKind::launch) {
      told.teams = teams_of(record);
      told.type = record.teams > 1 || record.trip_count != 0 ? 1 : 0;
      told.amount = record.trip_count;
      send(Step::submit, operation.device, region.id, told);
      continue;
    }
    const bool is_within = operation.kind == OperationKind::within_device;
    told.type = type_of(operation.kind);
    told.other_device = is_within ? operation.device : is_direct ? event.device : host();
    told.other_address = number(operation.host.begin);
    if (told.other_address == 0 && told.other_device != host() && event.kind == EventKind::copy)
      told.other_address = number((is_within ? event.items.back() : event.items.front()).begin);
    told.device_address = number(operation.device_address);
    told.amount = operation.host.bytes;
    const TransferKey key(operation.kind, operation.host.begin, operation.host.bytes);
    const auto hash = hashes.lower_bound(key);
    const bool is_known = hash != hashes.end() && hash->first == key;
    told.stamp = stamp_for(told.amount, is_known ? hashes.extract(hash).mapped() : 0);
    send(Step::data_operation, operation.device, region.id, told);
  }
}

// Hashes would collide if they were cut to a short transfer's size, so those are numbered instead.
std::uint64_t Narrator::stamp_for(std::uint64_t bytes, std::uint64_t hash) {
  std::uint64_t& last = last_stamps_[std::min(bytes, sizeof hash)];
  if (hash == 0) return ++last;
  if (bytes >= sizeof hash) return hash;
  const auto [known, is_new] = short_stamps_.try_emplace({bytes, hash});
  return is_new ? known->second = ++last : known->second;
}

void Narrator::tell_other_call(const Record& record, const Message& call) {
  const Event& event = record.event;
  const std::uint64_t image = number(event.handle);
  if (event.kind == EventKind::register_image) {
    images_.push_back(image);
  } else if (event.kind == EventKind::unregister_image) {
    std::erase(images_, image);
    for (std::int32_t device = 0; device < host(); ++device) unload(device, image, call);
  } else if (event.kind == EventKind::shut_down) {
    if (is_device(event.device)) stop_device(event.device, call);
  } else if (event.kind == EventKind::wait) {
    // A test does not wait, and with a queue of its own a wait does not hold the host up.
    const bool is_test = row_of(record.entry).symbol.starts_with("acc_async_test");
    if (!is_test && event.queue == Queue::none) send(Step::wait, 0, 0, call);
  } else if (is_mapping_call(event.kind) && is_device(event.device) && !stays_on_host_) {
    use_device(event.device, call);
  }
}

void Narrator::use_device(std::int32_t number, const Message& call) {
  Device& device = devices_[static_cast<std::size_t>(number)];
  if (!std::exchange(device.is_running, true)) send(Step::device_initialize, number, 0, call);
  if (device.loaded.size() == images_.size()) return;
  for (const std::uint64_t image : images_) {
    if (device.loaded.insert(image).second) send(Step::device_load, number, image, call);
  }
}

void Narrator::unload(std::int32_t number, std::uint64_t image, const Message& call) {
  if (devices_[static_cast<std::size_t>(number)].loaded.erase(image) != 0)
    send(Step::device_unload, number, image, call);
}

void Narrator::stop_device(std::int32_t number, const Message& call) {
  for (const std::uint64_t image : images_) unload(number, image, call);
  if (std::exchange(devices_[static_cast<std::size_t>(number)].is_running, false))
    send(Step::device_finalize, number, 0, call);
}

// A program that died left its calls open. Ending them lets the tool report on the rest.
void Narrator::finish() {
  for (auto& [owner, open] : open_) {
    for (; !open.empty(); open.pop_back()) {
      Message& region = open.back();
      region.begin_ns = now_ns_;
      if (region.id != 0) send(Step::target_end, region.device, region.id, region);
    }
  }
  for (std::int32_t number = 0; number < host(); ++number)
    stop_device(number, {.begin_ns = now_ns_});
  tool_.finish();
}

void Narrator::send(Step step, std::int32_t device, std::uint64_t id, Message call) {
  call.step = step;
  call.device = device;
  call.id = id;
  tool_.send(call);
}

}  // namespace tofrom::ompt
