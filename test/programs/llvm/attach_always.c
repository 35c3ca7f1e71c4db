// ATTACH with ALWAYS, on a pointer and on a descriptor, transfers only when the value changes.
#include "calls.h"
#include "check.h"

struct descriptor {
  int* data;
  int lower, upper, unused[4];
};

static void attach(void* pointer, int64_t size, int* pointee) {
  call_begin(DEFAULT_DEVICE, one_item(pointer, pointee, size, ATTACH | ALWAYS));
}

int main(void) {
  static int x[8], y[8], absent[8], *p = x;
  static struct descriptor d = {x, 1, 8};
#pragma omp target data map(to : x, y) map(tofrom : p, d)
  {
    attach(&p, sizeof p, x);
    attach(&p, sizeof p, x + 3);  // the same device value
    CHECK(device_pointer(&p) == DEVICE_ADDRESS(x));
    p = absent;
    attach(&p, sizeof p, absent);  // dropped
    CHECK(device_pointer(&p) == DEVICE_ADDRESS(x));
    p = y;
    attach(&p, sizeof p, y);
    CHECK(device_pointer(&p) == DEVICE_ADDRESS(y));

    attach(&d, sizeof d, x);
    attach(&d, sizeof d, x);
    d.upper = 4;
    attach(&d, sizeof d, x);  // the same address with other bounds
    CHECK(device_pointer(&d) == DEVICE_ADDRESS(x) && device_int(&d.upper) == 4);
    d.upper = 2;
#pragma omp target update to(d)  // the remembered descriptor is sent last
#pragma omp target
    x[0] = d.upper;
    CHECK(device_int(x) == 4);
  }
  CHECK(p == y && d.data == x && d.upper == 4);
  return 0;
}
