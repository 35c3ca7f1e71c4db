// `always, to` copies nothing at all when an attached pointer lies in its range.
#include "check.h"

struct buffer {
  int before;
  int* data;
  int after;
};

int main(void) {
  int x[4] = {0};
  struct buffer b = {1, x, 1};
#pragma omp target enter data map(to : b, b.data[0 : 4])
  b.before = b.after = 2;
#pragma omp target data map(always, to : b)
  CHECK(device_int(&b.before) == 1 && device_int(&b.after) == 1);
#pragma omp target data map(always, to : b.after)
  CHECK(device_int(&b.before) == 1 && device_int(&b.after) == 2);
  CHECK(device_pointer(&b.data) == DEVICE_ADDRESS(x));
#pragma omp target map(always, from : b)
  b.before = 3;
  CHECK(b.before == 3 && b.data == x);
#pragma omp target exit data map(release : b, b.data[0 : 4])
  CHECK(!MAPPED(&b) && !MAPPED(x));
  return 0;
}
