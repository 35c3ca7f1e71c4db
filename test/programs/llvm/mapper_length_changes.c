// A kernel's mapper runs twice, and pushes another length the second time if the host's changed.
#include <stdint.h>

#include "check.h"

typedef struct {
  int n;
  int* v;
} Row;
#pragma omp declare mapper(Row r) map(r, r.v[0 : r.n])

static void fill_and_resize(Row* row, int length) {
  // The host device can follow a host address that is passed as an integer.
  uintptr_t host_length = (uintptr_t)&row->n;
#pragma omp target map(tofrom : row[0 : 1])
  {
    for (int i = 0; i < row->n; i++) row->v[i] = 1;
    row->n = *(int*)host_length = length;
  }
}

int main(void) {
  static int x[8], y[8], z[8];
  static Row shrinks = {8, x}, grows = {4, y}, on_device = {8, z};
  fill_and_resize(&shrinks, 3);
  CHECK(shrinks.n == 3 && x[2] == 1 && x[3] == 0 && !MAPPED(x));
  fill_and_resize(&grows, 6);  // no longer contained: neither copied nor released
  CHECK(grows.n == 6 && y[0] == 0 && MAPPED(y));

#pragma omp target map(tofrom : on_device)  // the mapper does not see the device's length
  {
    on_device.v[7] = 1;
    on_device.n = 2;
  }
  CHECK(on_device.n == 2 && z[7] == 1 && !MAPPED(z));
  return 0;
}
