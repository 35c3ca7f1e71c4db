/* nowait/depend chains, concurrent host threads, and one table per device. */
#include "check.h"

int main(void) {
  int a[32] = {0}, own[4][16] = {{0}}, step[1] = {3};
#pragma omp target enter data map(to : a) nowait depend(out : a)
#pragma omp target nowait depend(inout : a)
  a[0] += 1;
#pragma omp target update from(a[0 : 1]) nowait depend(inout : a)
#pragma omp target nowait depend(inout : a)
  a[1] = a[0] + 1;
#pragma omp target exit data map(from : a) nowait depend(inout : a)
#pragma omp taskwait
  CHECK(a[0] == 1 && a[1] == 2 && !MAPPED(a));

  /* The outer region keeps `step` present, so totals do not depend on timing. */
#pragma omp target data map(to : step)
#pragma omp parallel for num_threads(4)
  for (int t = 0; t < 4; t++) {
    int* mine = own[t];
    for (int k = 0; k < 5; k++) {
#pragma omp target map(to : step) map(tofrom : mine[0 : 16])
      mine[k] = t + step[0];
    }
  }
  for (int t = 0; t < 4; t++) CHECK(own[t][4] == t + 3 && own[t][5] == 0);

  CHECK(omp_get_num_devices() >= 3);
  for (int d = 0; d < 2; d++) {
#pragma omp target enter data map(to : a) device(d)
#pragma omp target device(d)
    a[2] = 10 + d;
  }
  CHECK(omp_target_is_present(a, 1) && !omp_target_is_present(a, 2));
#pragma omp target exit data map(from : a) device(0)
  CHECK(a[2] == 10);
  omp_set_default_device(1);
#pragma omp target exit data map(from : a)
  CHECK(a[2] == 11 && !omp_target_is_present(a, 0) && !omp_target_is_present(a, 1));
  return 0;
}
