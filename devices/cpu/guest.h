// Stand-ins for the parts of the standard library that would need libstdc++.
#pragma once

#include <pthread.h>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <type_traits>

namespace tofrom::cpu_device {

inline std::uintptr_t address_of(const void* pointer) {
  return reinterpret_cast<std::uintptr_t>(pointer);
}

template <class T = std::byte>
T* pointer_to(std::uintptr_t address) {
  return reinterpret_cast<T*>(address);
}

struct Range {
  std::uintptr_t begin = 0;
  std::uintptr_t end = 0;

  static Range of(const void* start, std::size_t bytes) {
    return {address_of(start), address_of(start) + bytes};
  }
  bool empty() const { return begin >= end; }
  std::size_t bytes() const { return empty() ? 0 : end - begin; }
  bool contains(std::uintptr_t address) const { return begin <= address && address < end; }
  Range shared_with(Range other) const {
    return {std::max(begin, other.begin), std::min(end, other.end)};
  }
  bool overlaps(Range other) const { return !shared_with(other).empty(); }
};

/// Ends with no exit handlers, since libgomp's would wait for a lock that the caller may hold.
[[noreturn]] inline void fail(const char* message) {
  std::fprintf(stderr, "tofrom: CPU device: %s\n", message);
  std::fflush(nullptr);
  std::_Exit(EXIT_FAILURE);
}

/// Zeroed memory for the device's own records.
template <class T>
T* allocate_zeroed(std::size_t count = 1) {
  void* memory = std::calloc(std::max<std::size_t>(count, 1), sizeof(T));
  if (memory == nullptr) fail("out of memory");
  return static_cast<T*>(memory);
}

/// Has no destructor, so that a global one outlives the program's exit handlers.
template <class T>
class Array {
  static_assert(std::is_trivially_copyable_v<T>);

 public:
  T* begin() const { return items_; }
  T* end() const { return items_ + size_; }
  std::size_t size() const { return size_; }
  bool empty() const { return size_ == 0; }

  T* insert(const T* before, const T& item) {
    const auto index = static_cast<std::size_t>(before - items_);
    if (size_ == capacity_) grow();
    std::copy_backward(items_ + index, end(), end() + 1);
    ++size_;
    return &(items_[index] = item);
  }
  void push_back(const T& item) { insert(end(), item); }
  void erase(T* first, T* last) {
    std::copy(last, end(), first);
    size_ -= static_cast<std::size_t>(last - first);
  }
  void release() {
    std::free(items_);
    *this = {};
  }

 private:
  void grow() {
    capacity_ = 2 * capacity_ + 8;
    T* larger = allocate_zeroed<T>(capacity_);
    std::copy(begin(), end(), larger);
    std::free(items_);
    items_ = larger;
  }

  T* items_ = nullptr;
  std::size_t size_ = 0;
  std::size_t capacity_ = 0;
};

/// A mutex and its condition.
class Monitor {
 public:
  void lock() { pthread_mutex_lock(&mutex_); }
  void unlock() { pthread_mutex_unlock(&mutex_); }
  void wait() { pthread_cond_wait(&changed_, &mutex_); }
  void notify_all() { pthread_cond_broadcast(&changed_); }

 private:
  pthread_mutex_t mutex_ = PTHREAD_MUTEX_INITIALIZER;
  pthread_cond_t changed_ = PTHREAD_COND_INITIALIZER;
};

}  // namespace tofrom::cpu_device
