// The watcher's memory. None comes from malloc, so the program's heap is laid out as it would be.
#pragma once

#include <cstring>
#include <new>
#include <utility>

#include "traces/recorder/contents/extent.h"
#include "traces/recorder/guest.h"

namespace tofrom::recorder::contents {

inline constinit SpinLock pool_lock;

uint64_t page_bytes();
/// Untouched pages, or null.
void* map_pages(size_t bytes);
void unmap_pages(void* pages, size_t bytes);

/// Null if there is none. Its contents are arbitrary.
void* take_memory(size_t bytes);
void give_back(void* memory, size_t bytes);

template <class T>
T* create() {
  void* memory = take_memory(sizeof(T));
  return memory != nullptr ? new (memory) T() : nullptr;
}

template <class T>
void destroy(T* object) {
  object->~T();
  give_back(object, sizeof(T));
}

/// A vector of plain values, which drops what it has no memory for.
template <class T>
class List {
 public:
  constexpr List() = default;
  List(const List&) = delete;
  ~List() { give_back(items_, capacity_ * sizeof(T)); }

  void add(const T& item) {
    if (size_ < capacity_ || grow()) items_[size_++] = item;
  }
  void clear() { size_ = 0; }
  void swap(List& other) noexcept {
    std::swap(items_, other.items_);
    std::swap(size_, other.size_);
    std::swap(capacity_, other.capacity_);
  }

  size_t size() const { return size_; }
  T* begin() const { return items_; }
  T* end() const { return items_ + size_; }
  T& operator[](size_t index) const { return items_[index]; }

 private:
  bool grow() {
    const size_t capacity = std::max<size_t>(2 * capacity_, 8);
    auto* items = static_cast<T*>(take_memory(capacity * sizeof(T)));
    if (items == nullptr) return false;
    std::copy(begin(), end(), items);
    give_back(std::exchange(items_, items), std::exchange(capacity_, capacity) * sizeof(T));
    return true;
  }

  T* items_ = nullptr;
  size_t size_ = 0;
  size_t capacity_ = 0;
};

}  // namespace tofrom::recorder::contents
