// What the self-checking offload programs share.
#pragma once

#include <omp.h>
#include <stdio.h>
#include <stdlib.h>

#define CHECK(c)                                      \
  do {                                                \
    if (!(c)) {                                       \
      fprintf(stderr, "line %d: %s\n", __LINE__, #c); \
      exit(1);                                        \
    }                                                 \
  } while (0)

#define MAPPED(p) omp_target_is_present((p), omp_get_default_device())
#define DEVICE_ADDRESS(p) omp_get_mapped_ptr((p), omp_get_default_device())

// Reads the default device's copy of mapped data and leaves the host's copy alone.
static inline void peek(void* result, const void* mapped, size_t size) {
  const void* copy = DEVICE_ADDRESS(mapped);
  CHECK(copy);
  CHECK(!omp_target_memcpy(result, copy, size, 0, 0, omp_get_initial_device(),
                           omp_get_default_device()));
}

static inline int device_int(const int* mapped) {
  int value;
  peek(&value, mapped, sizeof value);
  return value;
}

// The value that the mapped pointer at `slot` has on the device.
static inline void* device_pointer(const void* slot) {
  void* value;
  peek(&value, slot, sizeof value);
  return value;
}
