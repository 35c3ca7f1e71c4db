// The routines for device memory, of OpenMP and OpenACC.
#include "replay/fuzz/draft.h"

namespace tofrom::fuzz {
namespace {

class RoutineCaller {
 public:
  RoutineCaller(Draft& draft, bool is_openacc)
      : draft_(draft), random_(draft.random), is_openacc_(is_openacc) {}

  void call() {
    const std::uint64_t choice = random_.below(9);
    if (choice < 2) return allocate();
    if (choice < 3) return free();
    if (choice < 5) return associate();
    if (choice < 6) return disassociate();
    choice < 7 ? copy() : query();
  }

  void allocate_and_associate() {
    allocate();
    associate();
  }

 private:
  static constexpr std::uint64_t block_bytes = 96;

  void offer(std::string_view symbol, Item item) {
    std::optional<Record> record = draft_.call(symbol);
    if (!record) return;
    record->event.items = {std::move(item)};
    draft_.offer(std::move(*record));
  }

  /// Any that the program knows of on `device`.
  std::optional<DeviceRange> memory_on(std::int32_t device, bool must_own) {
    std::vector<DeviceRange> known;
    for (const DeviceRange& each : draft_.device_ranges()) {
      if (each.device == device && (!must_own || each.allocator != EntryPoint::none))
        known.push_back(each);
    }
    return known.empty() ? std::nullopt : std::optional(random_.any_of(known));
  }

  Range host_range() { return random_.one_in(25) ? Range{} : draft_.any_section(); }

  void allocate() {
    std::string_view symbol = is_openacc_ ? "acc_malloc" : "omp_target_alloc";
    if (!is_openacc_ && draft_.device != host_device && random_.one_in(5)) {
      symbol = random_.pick({"llvm_omp_target_alloc_device", "llvm_omp_target_alloc_host",
                             "llvm_omp_target_alloc_shared"});
    }
    const std::uint64_t bytes =
        random_.one_in(8) ? 0 : random_.pick({block_bytes, draft_.any_array().data.bytes});
    if (random_.one_in(50)) return offer(symbol, {.bytes = std::uint64_t{1} << 62});
    // Any address but null says that the allocation succeeded.
    offer(symbol,
          {.bytes = bytes, .device_address = Address{bytes != 0 || !is_openacc_ ? 8U : 0U}});
  }

  void free() {
    const std::optional<DeviceRange> memory = memory_on(draft_.device, !random_.one_in(4));
    std::string symbol = is_openacc_ ? "acc_free" : "omp_target_free";
    if (memory && row_of(memory->allocator).symbol.starts_with("llvm_")) {
      symbol = row_of(memory->allocator).symbol;
      symbol.replace(symbol.find("alloc"), std::string_view("alloc").size(), "free");
    }
    offer(symbol, {.device_address = memory ? memory->range.begin : Address::null});
  }

  void associate() {
    const std::optional<DeviceRange> memory = memory_on(draft_.device, !random_.one_in(6));
    if (!memory && !random_.one_in(6)) return allocate();
    Item item = draft_.item(host_range());
    if (random_.one_in(15)) item.bytes = 0;
    if (memory) {
      if (!draft_.is_wild()) item.bytes = std::min(item.bytes, memory->range.bytes);
      item.device_address = memory->range.begin;
      if (memory->range.bytes > pointer_bytes && random_.one_in(4)) {
        if (is_openacc_) item.device_address = item.device_address + pointer_bytes;
        if (!is_openacc_) item.words = {pointer_bytes};
      }
    }
    const int times = random_.one_in(6) ? 2 : 1;
    for (int i = 0; i < times; ++i)
      offer(is_openacc_ ? "acc_map_data" : "omp_target_associate_ptr", item);
  }

  void disassociate() {
    Range range = random_.one_in(4) ? host_range() : draft_.any_entry();
    for (const Mapping& entry : draft_.entries()) {
      if (entry.device == draft_.device && entry.counts.dynamic == Counts::infinite &&
          random_.one_in(2))
        range = entry.host;
    }
    offer(is_openacc_ ? "acc_unmap_data" : "omp_target_disassociate_ptr",
          draft_.item({range.begin, 0}));
  }

  void query() {
    const Range range = host_range();
    const Item place = draft_.item({range.begin + random_.sometimes(range.bytes, 4), 0});
    switch (random_.below(5)) {
      case 0:
        if (!is_openacc_) return ask_if_present(draft_, place.begin);
        return offer("acc_is_present", random_.one_in(8) ? place : draft_.item(range));
      case 1:
        if (!is_openacc_) return offer("omp_target_is_accessible", draft_.item(range));
        [[fallthrough]];
      case 2:
        if (const auto memory = memory_on(draft_.device, false); memory && is_openacc_) {
          return offer("acc_hostptr", {.device_address = memory->range.begin +
                                                         random_.below(memory->range.bytes)});
        }
        [[fallthrough]];
      default:
        offer(is_openacc_ ? "acc_deviceptr" : "omp_get_mapped_ptr", place);
    }
  }

  /// Makes a side of a copy, and lowers `bytes` to what it has room for.
  Item side_on(std::int32_t device, std::uint64_t& bytes) {
    Range range = draft_.variables.scratch;
    if (device != host_device) range = memory_on(device, false).value_or(DeviceRange{}).range;
    if (random_.one_in(30)) range = {};
    const std::uint64_t offset =
        is_openacc_ ? 0 : random_.below(std::min(range.bytes / 4, block_bytes));
    if (range.begin != Address::null || device == host_device || random_.one_in(2))
      bytes = std::min(bytes, range.bytes - offset);
    return {.base = range.begin, .begin = range.begin + offset};
  }

  std::string symbol_of_copy(std::int32_t to, std::int32_t from, bool is_rectangle) const {
    if (!is_openacc_) return is_rectangle ? "omp_target_memcpy_rect" : "omp_target_memcpy";
    if (to == from) return "acc_memcpy_device";
    return to == host_device ? "acc_memcpy_from_device" : "acc_memcpy_to_device";
  }

  void copy() {
    const std::int32_t other = is_openacc_ ? draft_.device : any_device(random_);
    std::int32_t to = draft_.device;
    std::int32_t from = random_.one_in(3) ? other : host_device;
    if (random_.one_in(2)) std::swap(to, from);
    if (!is_openacc_ && to >= 0 && to <= 1 && random_.one_in(5)) from = 1 - to;
    for (const std::int32_t side : {to, from}) {
      if (side == host_device || memory_on(side, false) || random_.one_in(4)) continue;
      const std::int32_t own = std::exchange(draft_.device, side);
      allocate();
      draft_.device = own;
    }
    std::uint64_t bytes = random_.one_in(8) ? 0 : 1 + random_.below(block_bytes);
    std::vector<Item> sides{side_on(to, bytes)};
    const std::string suffix = random_.one_in(4) ? "_async" : "";
    if (!is_openacc_ && random_.one_in(6)) {
      // For any device that it lacks, libgomp fills the host's memory at that address.
      if (draft_.library.is_gcc && sides[0].begin == Address::null && bytes != 0) return;
      draft_.device = to;
      return offer("omp_target_memset" + suffix,
                   {.base = sides[0].begin, .begin = sides[0].begin, .bytes = bytes});
    }
    sides.push_back(side_on(from, bytes));
    const bool is_rectangle = !is_openacc_ && bytes >= 16 && random_.one_in(2) &&
                              sides[0].base != Address::null && sides[1].base != Address::null;
    std::optional<Record> record = draft_.call(symbol_of_copy(to, from, is_rectangle) + suffix);
    if (!record) return;
    for (Item& side : sides) side.bytes = bytes;
    if (is_rectangle) make_rectangle(sides, bytes);
    Event& event = record->event;
    event.device = to;
    event.source_device = from;
    event.items = std::move(sides);
    if (is_openacc_ && !suffix.empty()) event.queue = queue_numbered(random_.pick({-1, 0, 1}));
    draft_.offer(std::move(*record));
  }

  void make_rectangle(std::vector<Item>& sides, std::uint64_t room) {
    const std::uint64_t dimensions = 1 + random_.below(3);
    const std::uint64_t extent = dimensions == 3 ? 2 : 4;
    for (Item& side : sides) {
      side.begin = side.base;
      side.bytes = std::min<std::uint64_t>(room / 16, 4);
    }
    for (std::uint64_t d = 0; d < dimensions; ++d) {
      const std::uint64_t count = random_.one_in(12) ? 0 : 1 + random_.below(extent);
      for (Item& side : sides) {
        const std::uint64_t own_extent = std::max<std::uint64_t>(extent - random_.below(2), count);
        side.words.insert(side.words.end(),
                          {random_.below(own_extent - count + 1), count, own_extent});
      }
    }
  }

  Draft& draft_;
  Random& random_;
  bool is_openacc_;
};

}  // namespace

void call_routine(Draft& draft, bool is_openacc) { RoutineCaller(draft, is_openacc).call(); }

void associate_memory(Draft& draft, bool is_openacc) {
  RoutineCaller(draft, is_openacc).allocate_and_associate();
}

void ask_if_present(Draft& draft, Address address) {
  std::optional<Record> record = draft.call("omp_target_is_present");
  if (!record) return;
  record->event.items = {draft.item({address, 0})};
  draft.offer(std::move(*record));
}

std::int32_t any_device(Random& random) {
  constexpr std::int32_t missing_device = 9;
  constexpr std::int32_t omp_invalid_device = -4;
  if (random.one_in(25))
    return random.pick({host_device, host_device, host_device, missing_device, omp_invalid_device});
  return random.one_in(6) ? 1 : 0;
}

}  // namespace tofrom::fuzz
