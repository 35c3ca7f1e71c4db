// Under unified shared memory only close makes an entry, which plain maps then find.
#include "check.h"

#pragma omp requires unified_shared_memory

int main(void) {
  int a[8] = {1}, *p = a;
#pragma omp target data map(to : a)
  {
#pragma omp target map(always, to : a)
    a[0] = 2;
    CHECK(a[0] == 2 && !MAPPED(a));
#pragma omp target update to(a) from(p[0 : 0])
#pragma omp target data use_device_ptr(p)
    CHECK(p == a);
  }
#pragma omp target exit data map(present, from : a)  // absent, yet no error

#pragma omp target enter data map(close, to : a[0 : 4])
#pragma omp target map(tofrom : a[0 : 2])
  a[0] = 3;
  CHECK(a[0] == 2 && MAPPED(a) && !MAPPED(a + 4));
#pragma omp target update from(a[0 : 1])
#pragma omp target update from(a)  // not contained: skipped
  CHECK(a[0] == 3);
#pragma omp target map(tofrom : a[0 : 4])
  a[1] = 4;
#pragma omp target exit data map(from : a[0 : 4])
  CHECK(a[1] == 4 && !MAPPED(a));
  return 0;
}
