// A partly mapped struct is padded on the device to keep the alignment its address has, up to 16.
#include <stdint.h>

#include "check.h"

struct bytes {
  char skip[3], a, gap[9], b, c, d;
};

int main(void) {
  _Alignas(64) static char store[128];
  for (int offset = 1; offset <= 32; offset++) {
    struct bytes* s = (struct bytes*)(store + offset);
    uintptr_t alignment = offset % 16 ? offset & -offset : 16;
    s->a = s->c = (char)offset;
#pragma omp target data map(to : s->a) map(from : s -> b)
    {
      CHECK((uintptr_t)DEVICE_ADDRESS(&s->a) % 16 == (uintptr_t)&s->a % alignment);
#pragma omp target map(alloc : s->a, s->b)
      s->b = s->a;
    }
#pragma omp target map(to : s->c) map(from : s -> d)
    s->d = s->c;
    CHECK(s->b == offset && s->d == offset && !MAPPED(&s->a));
  }
  return 0;
}
