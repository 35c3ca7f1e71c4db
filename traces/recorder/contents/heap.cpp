// Hooks for the program's allocator. C++'s `delete` and Fortran's `deallocate` end in `free`.
#include "traces/recorder/contents/heap.h"

#include <dlfcn.h>
#include <malloc.h>
#include <sys/mman.h>
#include <utility>

#include <bit>
#include <cstdlib>
#include <mutex>

#include "traces/recorder/contents/frames.h"
#include "traces/recorder/contents/host_accesses.h"
#include "traces/recorder/contents/report.h"
#include "traces/recorder/contents/table.h"
#include "traces/recorder/runtime.h"

namespace tofrom::recorder::contents {
namespace {

struct Allocator {
  void* (*allocate)(size_t);
  void* (*allocate_zeroed)(size_t, size_t);
  void* (*reallocate)(void*, size_t);
  void (*free)(void*);
  int (*unmap)(void*, size_t);
  /// Null unless it is the same library's.
  size_t (*size_of)(void*);
  /// Other allocators have ways to free a block that no hook sees.
  bool is_libcs;
};

constinit Allocator next_allocator{};
constinit std::atomic<bool> knows_allocator{false};

/// The version of `malloc` that programs ask for.
#if defined(__x86_64__)
constexpr const char* first_libc_version = "GLIBC_2.2.5";
#else
constexpr const char* first_libc_version = "GLIBC_2.17";
#endif

const void* home_of(const void* function) {
  Dl_info home{};
  dladdr(function, &home);
  return home.dli_fbase;
}

// A sanitizer may be in the middle of starting, so this calls nothing that one intercepts.
void find_allocator() {
  const KeepErrno keep;
  const void* libc = home_of(dlsym(RTLD_NEXT, "gnu_get_libc_version"));
  // dlsym passes over an allocator that has only that version, as glibc's for debugging does.
  const auto find = [&]<class Function>(Function*& function, const char* symbol) {
    void* next = dlsym(RTLD_NEXT, symbol);
    void* versioned =
        home_of(next) == libc ? dlvsym(RTLD_NEXT, symbol, first_libc_version) : nullptr;
    if (versioned != nullptr) next = versioned;
    function = reinterpret_cast<Function*>(next);
    return home_of(next);
  };
  Allocator found{};
  find(found.allocate, "malloc");
  find(found.allocate_zeroed, "calloc");
  find(found.reallocate, "realloc");
  find(found.unmap, "munmap");
  const void* library = find(found.free, "free");
  if (find(found.size_of, "malloc_usable_size") != library) found.size_of = nullptr;
  found.is_libcs = library == libc;
  next_allocator = found;
}

/// Null within its own first use: an old dlsym allocates, and copes if it cannot. That is before
/// the program has a second thread.
const Allocator* allocator() {
  if (knows_allocator.load(std::memory_order_acquire)) [[likely]]
    return &next_allocator;
  static constinit bool is_finding = false;
  if (std::exchange(is_finding, true)) return nullptr;
  find_allocator();
  knows_allocator.store(true, std::memory_order_release);
  return &next_allocator;
}

// A cache by address. A slot holds the address's high bits, and below them the size.
constexpr int size_bits = 36;
/// In place of a size.
constexpr uint64_t kernels_block = 1;
constexpr int slot_bits = 16;
constexpr int alignment_bits = 4;
constinit std::atomic<uint64_t> allocation_sizes[size_t{1} << slot_bits]{};

std::atomic<uint64_t>& size_slot(uint64_t address) {
  return allocation_sizes[(address >> alignment_bits) % std::size(allocation_sizes)];
}

uint64_t tag_of(uint64_t address) { return address >> (alignment_bits + slot_bits) << size_bits; }

/// Smaller blocks are most of a program's allocations, and few of its arrays.
constexpr size_t fewest_bytes = 32;

// A cache of where blocks start, by the bit width of their size, and by their address in units of
// the least such size. A block holds parts of three units at most. The sizes tell if it is gone.
constinit std::atomic<uint64_t> allocation_starts[size_bits + 1][1024]{};

std::atomic<uint64_t>& start_slot(uint64_t width, uint64_t address) {
  return allocation_starts[width][(address >> (width - 1)) % std::size(allocation_starts[0])];
}

void* remembered(void* block, size_t bytes) {
  const bool is_kernels = cpu_kernels_in_progress.load(std::memory_order_relaxed) != 0;
  if (is_kernels) bytes = kernels_block;
  if ((is_kernels || bytes >= fewest_bytes) && bytes >> size_bits == 0 && block != nullptr &&
      next_allocator.is_libcs) {
    const uint64_t start = address_of(block);
    size_slot(start).store(tag_of(start) | bytes, std::memory_order_relaxed);
    start_slot(std::bit_width(bytes), start).store(start, std::memory_order_relaxed);
  }
  return block;
}

uint64_t remembered_size(uint64_t address) {
  const uint64_t size = size_slot(address).load(std::memory_order_relaxed) ^ tag_of(address);
  return size >> size_bits == 0 && address % (1U << alignment_bits) == 0 ? size : 0;
}

void forget_size(void* block) {
  if (remembered_size(address_of(block)) != 0)
    size_slot(address_of(block)).store(0, std::memory_order_relaxed);
}

bool is_of_interest(Extent memory) {
  return !memory.empty() && !is_watchers_work && !log_thread.appending &&
         interest.may_lie_in(memory);
}

Extent extent_of_block(void* block) {
  if (block == nullptr || interest.is_none() || is_watchers_work ||
      next_allocator.size_of == nullptr)
    return {};
  return Extent::of(address_of(block), next_allocator.size_of(block));
}

/// The next entry from `memory.begin` on that had its memory until now, or an empty extent.
Extent lose_entry_in(int device, Extent memory) {
  const std::scoped_lock hold(entries_lock);
  while (Entry* entry =
             tables[device] != nullptr ? tables[device]->entries.first_in(memory) : nullptr) {
    if (!entry->is_lost.exchange(true)) return entry->host;
    memory.begin = entry->host.end;
  }
  return {};
}

void before_freeing(Extent memory) {
  if (!is_of_interest(memory)) return;
  const OwnWork own;
  end_watches_on_freed(memory, &callers);
}

void report_freed(Extent memory) {
  if (!is_of_interest(memory)) return;
  const OwnWork own;
  for (int device = 0; device < std::min<int>(runtime.device_count, watched_devices); ++device) {
    for (Extent lost = memory; !(lost = lose_entry_in(device, {lost.begin, memory.end})).empty();
         lost.begin = lost.end) {
      report_between_calls(evidence(EvidenceKind::host_freed, Moment::before, device, lost),
                           callers());
    }
  }
}

}  // namespace

uint64_t size_of_allocation_at(uint64_t address) {
  const uint64_t size = remembered_size(address);
  return size != kernels_block ? size : 0;
}

Extent allocation_holding(uint64_t address) {
  for (uint64_t width = std::bit_width(fewest_bytes); width <= size_bits; ++width) {
    for (uint64_t back = 0; back <= 2; ++back) {
      const uint64_t start =
          start_slot(width, address - (back << (width - 1))).load(std::memory_order_relaxed);
      const Extent block = Extent::of(start, size_of_allocation_at(start));
      if (block.holds(address)) return block;
    }
  }
  return {};
}

bool was_allocated_by_kernel(uint64_t address) { return remembered_size(address) == kernels_block; }

// Another allocator is reached by a jump. A sanitizer's judges a leak by who called it.
//
// The parameters have other names in libc's headers, which are reserved ones.
// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)

TOFROM_HOOK void* malloc(size_t bytes) noexcept {
  const Allocator* next = allocator();
  if (next == nullptr) return nullptr;
  if (!next->is_libcs) return next->allocate(bytes);
  return remembered(next->allocate(bytes), bytes);
}

TOFROM_HOOK void* calloc(size_t count, size_t bytes) noexcept {
  const Allocator* next = allocator();
  if (next == nullptr) return nullptr;
  if (!next->is_libcs) return next->allocate_zeroed(count, bytes);
  return remembered(next->allocate_zeroed(count, bytes), count * bytes);
}

TOFROM_HOOK void* realloc(void* block, size_t bytes) noexcept {
  const Allocator* next = allocator();
  if (next == nullptr) return nullptr;
  Extent lost = extent_of_block(block);
  if (!next->is_libcs && !is_of_interest(lost)) return next->reallocate(block, bytes);
  before_freeing(lost);
  forget_size(block);
  void* result = next->reallocate(block, bytes);
  if (address_of(result) == lost.begin) lost.begin += bytes;
  if (result != nullptr || bytes == 0) report_freed(lost);
  return remembered(result, bytes);
}

TOFROM_HOOK void free(void* block) noexcept {
  const Allocator* next = allocator();
  if (next == nullptr) return;
  const Extent lost = extent_of_block(block);
  before_freeing(lost);
  report_freed(lost);
  forget_size(block);
  next->free(block);
}

TOFROM_HOOK int munmap(void* pages, size_t bytes) noexcept {
  const Allocator* next = allocator();
  if (next == nullptr) return -1;
  const Extent lost = interest.is_none() ? Extent{} : Extent::of(address_of(pages), bytes);
  before_freeing(lost);
  report_freed(lost);
  return next->unmap(pages, bytes);
}

// NOLINTEND(readability-inconsistent-declaration-parameter-name)

}  // namespace tofrom::recorder::contents
