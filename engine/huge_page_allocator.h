#pragma once

#include <sys/mman.h>

#include <cstddef>
#include <new>

namespace tofrom {

/// Asks for huge pages behind large arrays. With a million entries in random order, TLB misses
/// would otherwise cost as much as the cache misses.
template <class T>
struct HugePageAllocator {
  using value_type = T;

  HugePageAllocator() = default;
  template <class Other>
  HugePageAllocator(const HugePageAllocator<Other>& /*other*/) {}

  T* allocate(std::size_t count) {
    void* memory = ::operator new(count * sizeof(T), alignment(count));
    if (is_large(count)) madvise(memory, count * sizeof(T), MADV_HUGEPAGE);
    return static_cast<T*>(memory);
  }
  void deallocate(T* memory, std::size_t count) { ::operator delete(memory, alignment(count)); }

  bool operator==(const HugePageAllocator&) const = default;

 private:
  static constexpr std::size_t huge_page_bytes = std::size_t{2} << 20;
  static constexpr std::size_t cache_line_bytes = 64;

  static bool is_large(std::size_t count) { return count * sizeof(T) >= huge_page_bytes; }
  static std::align_val_t alignment(std::size_t count) {
    return std::align_val_t{is_large(count) ? huge_page_bytes : cache_line_bytes};
  }
};

}  // namespace tofrom
