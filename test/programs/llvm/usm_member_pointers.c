// Under unified shared memory a pointer is attached only if it and its pointee are both close.
#include "check.h"

#pragma omp requires unified_shared_memory

struct buffer {
  int n;
  int* data;
};
#pragma omp declare mapper(deep : struct buffer b) map(b, b.data[0 : b.n])

int main(void) {
  int x[8] = {0};
  struct buffer b = {8, x};
#pragma omp target map(to : b, b.data[0 : 8])
  b.data[0] = 1;
#pragma omp target map(mapper(deep), to : b)
  b.data[1] = 2;
  CHECK(x[0] == 1 && x[1] == 2 && !MAPPED(&b));

#pragma omp target data map(close, to : b) map(to : b.data[0 : 8])
  CHECK(device_pointer(&b.data) == x && !MAPPED(x));
#pragma omp target data map(to : b) map(close, to : b.data[0 : 8])
  CHECK(b.data == x && !MAPPED(&b) && MAPPED(x));

#pragma omp target data map(close, tofrom : b, b.data[0 : 8])
  {
    CHECK(device_pointer(&b.data) == DEVICE_ADDRESS(x));
#pragma omp target map(alloc : b)
    b.data[2] = 3;
    CHECK(x[2] == 0);
  }
  CHECK(x[2] == 3 && b.data == x);
  return 0;
}
