#include "traces/recorder/contents/pool.h"

#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <bit>
#include <mutex>

#include "traces/recorder/contents/limits.h"

namespace tofrom::recorder::contents {
namespace {

constexpr size_t slab_bytes = size_t{1} << 20;
constexpr size_t huge_page_bytes = size_t{2} << 20;
/// Loops map the same sizes again, and fresh pages cost more than the copying does.
constexpr size_t most_spare_bytes = size_t{512} << 20;

struct Spare {
  Spare* next;
};

/// By the logarithm of their size.
constinit Spare* spares[65]{};
constinit size_t spare_large_bytes = 0;
constinit Extent slab{};

size_t class_of(size_t bytes) {
  return static_cast<size_t>(std::bit_width(std::max<size_t>(bytes, 32) - 1));
}

bool is_large(size_t size_class) { return size_class > 16; }

}  // namespace

uint64_t page_bytes() { return getauxval(AT_PAGESZ); }

void* map_pages(size_t bytes) {
  void* pages = mmap(nullptr, bytes, PROT_READ | PROT_WRITE,
                     MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  return pages != MAP_FAILED ? pages : nullptr;
}

// Not through munmap, which has a hook.
void unmap_pages(void* pages, size_t bytes) { syscall(SYS_munmap, pages, bytes); }

void* take_memory(size_t bytes) {
  const size_t size_class = class_of(bytes);
  const size_t size = size_t{1} << size_class;
  const std::scoped_lock hold(pool_lock);
  if (Spare*& spare = spares[size_class]; spare != nullptr) {
    if (is_large(size_class)) spare_large_bytes -= size;
    return std::exchange(spare, spare->next);
  }
  if (is_large(size_class)) {
    void* pages = map_pages(size);
    if (pages != nullptr && size > huge_page_bytes) madvise(pages, size, MADV_HUGEPAGE);
    return pages;
  }
  if (slab.bytes() < size) {
    void* pages = map_pages(slab_bytes);
    if (pages == nullptr) return nullptr;
    slab = Extent::of(address_of(pages), slab_bytes);
  }
  return bytes_at(std::exchange(slab.begin, slab.begin + size));
}

void give_back(void* memory, size_t bytes) {
  if (memory == nullptr) return;
  const size_t size_class = class_of(bytes);
  const size_t size = size_t{1} << size_class;
  const std::scoped_lock hold(pool_lock);
  if (is_large(size_class)) {
    if (spare_large_bytes + size > most_spare_bytes || !has_address_space_to_spare())
      return unmap_pages(memory, size);
    spare_large_bytes += size;
  }
  spares[size_class] = new (memory) Spare{spares[size_class]};
}

}  // namespace tofrom::recorder::contents
