// Without unified shared memory, close changes nothing.
#include "check.h"

int main(void) {
  int a[8] = {1};
#pragma omp target data map(close, tofrom : a)
  {
#pragma omp target map(close, tofrom : a[0 : 4])
    a[0] = 2;
    CHECK(a[0] == 1 && MAPPED(a));
  }
  CHECK(a[0] == 2 && !MAPPED(a));
  return 0;
}
