#include "replay/fuzz/draft.h"

#include <absl/algorithm/container.h>

namespace tofrom::fuzz {
namespace {

/// Far from the host's memory and from every other block.
Address made_up_address(std::uint32_t block_serial) {
  return Address{0x70'0000'0000 + std::uint64_t{block_serial} * 0x10'0000};
}

}  // namespace

Draft::Draft(std::uint64_t seed, const rerun::Library& real_library, const Rules& rules,
             Process process)
    : random(seed),
      variables(random),
      library(real_library),
      wildness_(random.pick<std::uint64_t>({0, 2, 5, 15, 50})),
      has_threads_(!library.is_gcc && random.one_in(8)),
      trace_{std::move(process), {}, {}},
      forecast_(std::make_unique<Forecast>(rules)) {}

std::optional<Record> Draft::call(std::string_view symbol) const {
  return call(entry_point_named(symbol));
}

std::optional<Record> Draft::call(std::string_view symbol, EventKind kind) const {
  return call(entry_point_named(symbol, kind));
}

std::optional<Record> Draft::call(EntryPoint entry) const {
  if (entry == EntryPoint::none || !library.exports(entry)) return std::nullopt;
  Record record;
  record.reset(entry);
  record.event.traits = row_of(entry).traits;
  if (is_mapping_call(record.event.kind)) record.event.device = device;
  return record;
}

bool Draft::offer(Record record) {
  pointer_values_.clear();
  auto after = std::make_unique<Forecast>(*forecast_);
  const Forecast::Outcome outcome = after->apply(record.event);
  const bool must_be_last = outcome.hazard == Hazard::dangling_construct;
  if (outcome.hazard != Hazard::none && !must_be_last) return false;
  if (outcome.abort || must_be_last) {
    last_calls_.insert_or_assign(outcome.abort, LastCall{trace_.records.size(), std::move(record)});
    return false;
  }
  // The address is a part of the call, but only the call's effects tell where it lies.
  if (const std::optional<DeviceRange> told = address_handed_back(record, *after)) {
    record.event.items.front().device_address = told->range.begin;
    after = std::make_unique<Forecast>(*forecast_);
    after->apply(record.event);
    device_ranges_.push_back(*told);
  }
  forecast_ = std::move(after);
  std::erase_if(device_ranges_, [&](const DeviceRange& known) {
    return absl::c_none_of(forecast_->blocks(), [&](const Forecast::Block& block) {
      return block.serial == known.block_serial;
    });
  });
  trace_.records.push_back(std::move(record));
  return true;
}

bool Draft::offer_or_start(Record record) {
  Event& event = record.event;
  if (!has_threads_ || event.kind != EventKind::kernel || event.device < 0 || random.one_in(2))
    return offer(std::move(record));
  event.phases = Phase::map;
  event.thread = 1;
  while (absl::c_any_of(running_kernels_,
                        [&](const Record& other) { return other.event.thread == event.thread; })) {
    ++event.thread;
  }
  if (!offer(record)) return false;
  event.phases = Phase::unmap | Phase::settle;
  running_kernels_.push_back(std::move(record));
  return true;
}

bool Draft::end_kernel() {
  if (running_kernels_.empty()) return false;
  std::swap(running_kernels_[random.below(running_kernels_.size())], running_kernels_.back());
  if (!offer(running_kernels_.back())) return false;
  running_kernels_.pop_back();
  return true;
}

std::optional<DeviceRange> Draft::address_handed_back(const Record& record,
                                                      const Forecast& after) const {
  const Event& event = record.event;
  if (event.kind == EventKind::allocate) {
    const Effect& last = after.effects().back();
    if (last.kind != EffectKind::allocate || last.reason != Reason::requested) return std::nullopt;
    const Forecast::Block& block = after.blocks().back();
    return DeviceRange{
        event.device, {made_up_address(block.serial), block.bytes}, block.serial, record.entry};
  }
  const std::string_view symbol = row_of(record.entry).symbol;
  if (event.kind != EventKind::mapped_address && symbol != "acc_copyin" && symbol != "acc_create")
    return std::nullopt;
  const Address host = event.items.front().begin;
  const Mapping* entry = after.entry_in(event.device, {host, 1});
  const Forecast::Block* block =
      entry != nullptr ? after.block(event.device, entry->device_address.block) : nullptr;
  if (block == nullptr) return std::nullopt;
  const std::uint64_t offset = entry->device_address.offset + (host - entry->host.begin);
  if (offset >= block->bytes) return std::nullopt;
  return DeviceRange{event.device,
                     {made_up_address(block->serial) + offset,
                      std::min(entry->host.end() - host, block->bytes - offset)},
                     block->serial};
}

std::optional<MemoryTrace> Draft::end_abruptly() {
  if (last_calls_.empty()) return std::nullopt;
  const auto skipped = static_cast<std::ptrdiff_t>(random.below(last_calls_.size()));
  LastCall& chosen = std::next(last_calls_.begin(), skipped)->second;
  trace_.records.resize(chosen.calls_before);
  trace_.records.push_back(std::move(chosen.call));
  return end();
}

std::vector<Mapping> Draft::entries() const {
  std::vector<Mapping> all = forecast_->table();
  std::erase_if(all,
                [&](const Mapping& entry) { return entry.host == variables.function_pointer; });
  return all;
}

Range Draft::any_entry() {
  std::vector<Mapping> own = entries();
  std::erase_if(own, [&](const Mapping& entry) { return entry.device != device; });
  return own.empty() ? any_array().data : random.any_of(own).host;
}

Range Draft::part_of(Range whole) {
  const std::uint64_t grain = whole.bytes < pointer_bytes || random.one_in(4) ? 1 : pointer_bytes;
  const std::uint64_t grains = whole.bytes / grain;
  if (grains == 0) return whole;
  const std::uint64_t skipped = random.below(grains);
  return {whole.begin + skipped * grain, (1 + random.below(grains - skipped)) * grain};
}

Range Draft::section_of(Range variable) {
  if (is_wild()) {
    Range range = part_of(variables.crowd);
    range.bytes = std::min(range.bytes, pointer_bytes * (1 + random.below(8)));
    return range;
  }
  const Mapping* entry =
      forecast_->entry_in(device, random.one_in(2) ? variable : part_of(variable));
  const Range range = entry != nullptr && !random.one_in(8) ? entry->host : variable;
  return random.one_in(3) ? part_of(range) : range;
}

Range Draft::any_section() {
  switch (random.below(10)) {
    case 0:
      return section_of(any_structure().whole);
    case 1:
      return section_of(random.any_of(any_structure().members));
    case 2:
      return section_of(random.one_in(2) ? any_array().pointer : any_array().descriptor);
    case 3:
      if (random.one_in(2))
        return section_of(random.one_in(2) ? variables.linked : random.any_of(variables.declared));
      [[fallthrough]];
    case 4:
      return section_of(any_entry());
    default:
      return section_of(any_array().data);
  }
}

Address Draft::pointer_to(Range target) {
  if (is_wild())
    return Address{number(part_of(variables.crowd).begin) / pointer_bytes * pointer_bytes};
  const std::uint64_t choice = random.one_in(4)
                                   ? random.below(12)
                                   : static_cast<std::uint64_t>(variables.name_at(target.begin));
  if (choice % 3 == 0) return variables.arrays[choice % variables.arrays.size()].pointer.begin;
  return variables.structures[choice / 3 % variables.structures.size()]
      .members[choice % 3 == 1 ? 1 : 3]
      .begin;
}

Address Draft::point(Address pointer, Address value) {
  return pointer_values_.try_emplace(pointer, value).first->second;
}

Item Draft::item(Range range, MapType type) const {
  return {.base = range.begin,
          .begin = range.begin,
          .bytes = range.bytes,
          .type = type,
          .name = variables.name_at(range.begin)};
}

}  // namespace tofrom::fuzz
