/* Attaching a member pointer, re-attaching it, and keeping its host value across copies. */
#include "check.h"

struct buffer {
  int n;
  int* data;
};

int main(void) {
  int x[8] = {1, 2, 3, 4, 5, 6, 7, 8}, y[8] = {10, 20, 30, 40, 50, 60, 70, 80}, got = 0;
  struct buffer b = {8, x};
#pragma omp target map(tofrom : b, b.data[0 : 8])
  b.data[--b.n] = 0;
  CHECK(b.n == 7 && b.data == x && x[7] == 0 && !MAPPED(x));

#pragma omp target enter data map(to : b)
#pragma omp target enter data map(to : b.data[2 : 4]) /* points before the entry */
  b.n = 3;
#pragma omp target update to(b) /* must not overwrite the device pointer */
#pragma omp target map(from : got)
  got = b.data[b.n++];
#pragma omp target update from(b) /* must not overwrite the host pointer */
  CHECK(got == 4 && b.n == 4 && b.data == x);
#pragma omp target exit data map(release : b.data[2 : 4])

  b.data = y;
#pragma omp target enter data map(to : b.data[0 : 8])
#pragma omp target map(from : got)
  got = b.data[0]++;
#pragma omp target exit data map(from : b.data[0 : 8])
#pragma omp target exit data map(from : b)
  CHECK(got == 10 && y[0] == 11 && b.data == y && !MAPPED(&b) && !MAPPED(y));
  return 0;
}
