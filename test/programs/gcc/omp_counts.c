/* OpenMP reference counts: always, release, delete, and a zero-length section. */
#include <assert.h>
#include <omp.h>

enum { N = 50 };

int main(void) {
  int a[N] = {0}, got = 0, *inside = a + 10, device = omp_get_default_device();

#pragma omp target enter data map(to : a)
#pragma omp target enter data map(alloc : a[5 : 10])
  a[0] = 7;
#pragma omp target map(tofrom : a) map(from : got)
  got = a[0]++;
  assert(got == 0 && a[0] == 7);
#pragma omp target map(always, tofrom : a[0 : 2]) map(from : got)
  got = a[0]++;
  assert(got == 7 && a[0] == 8);
#pragma omp target
  inside[1] = 99;
  assert(a[11] == 0);

#pragma omp target exit data map(release : a)
  assert(omp_target_is_present(a, device));
#pragma omp target exit data map(from : a[11 : 1])
  assert(a[11] == 99 && !omp_target_is_present(a, device));

#pragma omp target data map(tofrom : a)
  {
#pragma omp target data map(to : a)
    {
#pragma omp target
      a[1] = 5;
    }
    assert(a[1] == 0);
  }
  assert(a[1] == 5);

#pragma omp target enter data map(to : a)
#pragma omp target enter data map(to : a)
#pragma omp target exit data map(delete : a)
  assert(!omp_target_is_present(a, device));
  return 0;
}
