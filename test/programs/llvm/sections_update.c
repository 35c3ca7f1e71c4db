/* Array sections, zero-length sections, and contiguous and strided updates. */
#include "check.h"

int main(void) {
  int a[40], *p = a + 12;
  for (int i = 0; i < 40; i++) a[i] = i;
#pragma omp target enter data map(to : a[10 : 10])
#pragma omp target enter data map(to : a[20 : 5]) /* adjacent, but a separate entry */
  CHECK(!MAPPED(a + 9) && MAPPED(a + 10) && MAPPED(a + 24) && !MAPPED(a + 25));
#pragma omp target map(tofrom : a[11 : 3]) /* inside the first entry: no copies */
  a[11] = -11;
#pragma omp target map(p[0 : 0])
  p[0] = -12;
#pragma omp target update from(a[12 : 1])
#pragma omp target update from(a[30 : 4]) /* absent: does nothing */
  CHECK(a[11] == 11 && a[12] == -12 && a[30] == 30);
#pragma omp target exit data map(from : a[10 : 2]) /* removes all ten, copies two */
#pragma omp target exit data map(release : a[20 : 5])
  CHECK(a[11] == -11 && !MAPPED(a + 19) && !MAPPED(a + 20));

  double g[6][8] = {{0}};
#pragma omp target data map(to : g)
  {
#pragma omp target
    for (int i = 0; i < 6; i++)
      for (int j = 0; j < 8; j++) g[i][j] = 1;
#pragma omp target update from(g[1 : 3][2 : 1]) /* part of one column */
    for (int i = 0; i < 6; i++)
      for (int j = 0; j < 8; j++) CHECK(g[i][j] == (i >= 1 && i < 4 && j == 2));
  }
#pragma omp target data map(alloc : a)
  {
#pragma omp target
    for (int i = 0; i < 40; i++) a[i] = 500;
#pragma omp target update from(a[0 : 4 : 3]) /* elements 0, 3, 6, 9 */
    for (int i = 0; i < 11; i++) CHECK(a[i] == (i % 3 == 0 ? 500 : i));
  }
  return 0;
}
