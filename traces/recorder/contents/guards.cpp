#include "traces/recorder/contents/guards.h"

#include <malloc.h>
#include <sys/mman.h>

#include <bit>
#include <cstdlib>
#include <mutex>

#include "traces/recorder/contents/limits.h"
#include "traces/recorder/contents/ordered.h"
#include "traces/recorder/contents/poison.h"
#include "traces/recorder/contents/pool.h"
#include "traces/recorder/contents/report.h"
#include "traces/recorder/loader.h"

namespace tofrom::recorder::contents {
namespace {

constexpr size_t guard_bytes = size_t{2} << 20;
constexpr size_t margin_bytes = 64;
/// Each takes two pages or more, and perhaps one of the process's 65,530 mappings.
constexpr size_t most_regions = 8192;
constexpr size_t most_unused_bytes = size_t{512} << 20;

/// The block lies at the end of `room`, and the guard follows.
struct Region {
  Extent room;
  Link link;
  size_t block_bytes = 0;
  Region* next_unused = nullptr;
};

struct Regions {
  Ordered<Region, &Region::room, &Region::link> all;
  size_t count = 0;
  /// By the logarithm of their room.
  Region* unused[65] = {};
  size_t unused_bytes = 0;
};
constinit Regions* regions = nullptr;

Region*& unused_with(uint64_t room_bytes) { return regions->unused[std::bit_width(room_bytes)]; }

// A huge page would make the guard resident along with the block.
Region* new_region(size_t room_bytes) {
  void* pages = regions->count < most_regions ? map_pages(room_bytes + guard_bytes) : nullptr;
  if (pages == nullptr) return nullptr;
  madvise(pages, room_bytes + guard_bytes, MADV_NOHUGEPAGE);
  auto* region = create<Region>();
  if (region == nullptr) return nullptr;
  region->room = Extent::of(address_of(pages), room_bytes);
  regions->all.add(*region);
  ++regions->count;
  return region;
}

void* guarded_block(size_t bytes, size_t alignment) {
  if (bytes == 0 || bytes != bytes_to_guard) return nullptr;
  bytes_to_guard = 0;
  const OwnWork own;
  const size_t room_bytes = std::bit_ceil(std::max(bytes + alignment + margin_bytes, page_bytes()));
  const std::scoped_lock hold(guards_lock);
  Region*& unused = unused_with(room_bytes);
  if (unused != nullptr) regions->unused_bytes -= room_bytes;
  Region* region =
      unused != nullptr ? std::exchange(unused, unused->next_unused) : new_region(room_bytes);
  if (region == nullptr) return nullptr;
  region->block_bytes = bytes;
  return bytes_at((region->room.end - bytes) & ~(alignment - 1));
}

Region* region_of(uint64_t block) {
  if (regions == nullptr) return nullptr;
  const std::scoped_lock hold(guards_lock);
  return regions->all.holding(block);
}

void* allocate_for_device(size_t bytes) {
  void* block = guarded_block(bytes, alignof(std::max_align_t));
  return block != nullptr ? block : std::malloc(bytes);
}

int align_for_device(void** block, size_t alignment, size_t bytes) {
  *block = guarded_block(bytes, alignment);
  return *block != nullptr ? 0 : posix_memalign(block, alignment, bytes);
}

size_t size_for_device(void* block) {
  const Region* region = region_of(address_of(block));
  return region != nullptr ? region->block_bytes : malloc_usable_size(block);
}

void free_for_device(void* block) {
  Region* region = region_of(address_of(block));
  if (region == nullptr) return std::free(block);
  const OwnWork own;
  const std::scoped_lock hold(guards_lock);
  const Extent room = region->room;
  if (regions->unused_bytes + room.bytes() <= most_unused_bytes) {
    regions->unused_bytes += room.bytes();
    region->next_unused = std::exchange(unused_with(room.bytes()), region);
    return;
  }
  regions->all.remove(*region);
  --regions->count;
  destroy(region);
  unmap_pages(bytes_at(room.begin), room.bytes() + guard_bytes);
}

/// The last address in `margin` that had lost its poison, or 0. Puts the poison back.
uint64_t repair(Extent margin, uint32_t poison) {
  uint64_t damaged = 0;
  for (uint64_t at = margin.begin; at < margin.end; ++at) {
    const std::byte right = reinterpret_cast<const std::byte*>(&poison)[at % word_bytes];
    if (std::exchange(*bytes_at(at), right) != right) damaged = at;
  }
  return damaged;
}

Extent margin_before(Extent block) { return {block.begin - margin_bytes, block.begin}; }

// If every page is resident, the program has locked its memory or the system does not tell.
std::optional<Overrun> find_touched_page(uint64_t guard, Extent block) {
  unsigned char resident[guard_bytes / 4096];
  unsigned char* end = resident + guard_bytes / page_bytes();
  if (mincore(bytes_at(guard), guard_bytes, resident) != 0) return std::nullopt;
  const auto is_resident = [](unsigned char page) { return (page & 1) != 0; };
  const unsigned char* first = std::find_if(resident, end, is_resident);
  if (first == end || std::all_of(resident, end, is_resident)) return std::nullopt;
  const uint64_t page = guard + static_cast<uint64_t>(first - resident) * page_bytes();
  const bool is_write = std::any_of(bytes_at(page), bytes_at(page + page_bytes()),
                                    [](std::byte value) { return value != std::byte{}; });
  madvise(bytes_at(guard), guard_bytes, MADV_DONTNEED);
  return Overrun{page - block.end + 1, is_write};
}

}  // namespace

// `free` comes first, as another thread may allocate at any moment.
void take_over_device_allocation() {
  if (has_address_space_to_spare()) regions = create<Regions>();
  if (regions == nullptr) return;
  for (const char* library : {"libomptarget", "libgomp-plugin-"}) {
    redirect_import(library, "free", reinterpret_cast<void*>(&free_for_device));
    redirect_import(library, "malloc_usable_size", reinterpret_cast<void*>(&size_for_device));
    redirect_import(library, "malloc", reinterpret_cast<void*>(&allocate_for_device));
    redirect_import(library, "posix_memalign", reinterpret_cast<void*>(&align_for_device));
  }
}

bool is_near_guarded_block(uint64_t address) {
  if (regions == nullptr) return false;
  const std::scoped_lock hold(guards_lock);
  return regions->all.first_in({address - guard_bytes, address + 1}) != nullptr;
}

bool prepare_guards(Extent block, uint32_t poison) {
  const Region* region = region_of(block.begin);
  if (region == nullptr) return false;
  repair(margin_before(block), poison);
  repair({block.end, region->room.end}, poison);
  return true;
}

std::optional<Overrun> find_overrun(Extent block, uint32_t poison) {
  const Region* region = region_of(block.begin);
  if (region == nullptr) return std::nullopt;
  const uint64_t after = repair({block.end, region->room.end}, poison);
  std::optional<Overrun> overrun = find_touched_page(region->room.end, block);
  if (after != 0) overrun = {after - block.end + 1, true};
  if (repair(margin_before(block), poison) != 0) overrun = {0, true};
  return overrun;
}

}  // namespace tofrom::recorder::contents
