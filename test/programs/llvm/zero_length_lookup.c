// A zero-length section finds an entry from anywhere between the entry's base and its end.
#include "check.h"

int main(void) {
  int store[50] = {0}, *a = store + 5;
#pragma omp target enter data map(to : a[20 : 10])
  int* first = DEVICE_ADDRESS(a + 20);
  for (int i = -1; i <= 30; i++) {
    int* p = a + i;
#pragma omp target data use_device_ptr(p)
    CHECK(p == (i >= 0 && i < 30 ? first + (i - 20) : a + i));
  }

  int* p = a + 3;
#pragma omp target map(p[0 : 0])
  p[17] = 9;
#pragma omp target update to(p[0 : 0])
#pragma omp target update from(p[0 : 0])
  CHECK(a[20] == 0 && device_int(a + 20) == 9 && !MAPPED(p));

#pragma omp target enter data map(to : p[0 : 0])  // counts as a reference
#pragma omp target exit data map(from : a[20 : 10])
  CHECK(MAPPED(a + 20));
#pragma omp target exit data map(from : p[0 : 0])  // the last one: frees, copies nothing
  CHECK(a[20] == 0 && !MAPPED(a + 20));
  return 0;
}
