/* Nested regions and enter/exit data: only the first map copies in, only the last copies out. */
#include "check.h"

int main(void) {
  int a[16];
  for (int i = 0; i < 16; i++) a[i] = i;
#pragma omp target data map(tofrom : a)
  {
    a[0] = 100; /* never reaches the device */
#pragma omp target data map(tofrom : a)
    {
#pragma omp target map(tofrom : a)
      for (int i = 0; i < 16; i++) a[i] += 1;
    }
    CHECK(a[0] == 100 && a[5] == 5);
  }
  CHECK(a[0] == 1 && a[5] == 6 && !MAPPED(a));

  for (int k = 0; k < 3; k++) {
#pragma omp target enter data map(to : a)
  }
#pragma omp target
  a[1] = -1;
#pragma omp target exit data map(from : a)
#pragma omp target exit data map(release : a)
  CHECK(a[1] == 2 && MAPPED(a));
#pragma omp target exit data map(from : a)
  CHECK(a[1] == -1 && !MAPPED(a));
#pragma omp target exit data map(from : a) /* absent: does nothing */
  CHECK(a[1] == -1);
  return 0;
}
