/* always, delete, present and ompx_hold. */
#include "check.h"

int main(void) {
  int a[10] = {0}, got = 0;
#pragma omp target enter data map(to : a)
#pragma omp target enter data map(alloc : a)
  a[0] = 5;
#pragma omp target map(always, to : a[0 : 2]) map(from : got)
  {
    got = a[0];
    a[9] = 9;
  }
#pragma omp target map(present, always, from : a[8 : 2])
  a[8] = 8;
#pragma omp target update from(present : a[0 : 1])
  CHECK(got == 5 && a[8] == 8 && a[9] == 9);
#pragma omp target exit data map(delete : a) /* both references go at once */
  CHECK(!MAPPED(a));

#pragma omp target data map(ompx_hold, tofrom : a)
  {
#pragma omp target enter data map(to : a)
#pragma omp target exit data map(delete : a) /* clears only the dynamic count */
#pragma omp target exit data map(from : a)
    CHECK(MAPPED(a));
#pragma omp target
    a[1] = 11;
    CHECK(a[1] == 0);
  }
  CHECK(a[1] == 11 && !MAPPED(a));

#pragma omp target data map(ompx_hold, tofrom : a)
  {
#pragma omp target enter data map(alloc : a) /* outlives the hold */
#pragma omp target
    a[2] = 22;
  }
  CHECK(a[2] == 0 && MAPPED(a));
#pragma omp target exit data map(from : a)
  CHECK(a[2] == 22 && !MAPPED(a));
  return 0;
}
