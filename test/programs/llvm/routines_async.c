// The three asynchronous routines, chained through a depend object, and their edge cases.
#include <limits.h>

#include "check.h"

int main(void) {
  int host = omp_get_initial_device();
  char in[4][8] = {{1, 2, 3}, {4, 5, 6}}, out[4][8] = {{0}};
  char *first = omp_target_alloc(sizeof in, 0), *second = omp_target_alloc(sizeof in, 1);
  const size_t volume[] = {2, 3}, origin[] = {0, 0}, corner[] = {1, 4}, shape[] = {4, 8};
  omp_depend_t chain;  // never destroyed: OpenMP 5.1 and 6.0 spell that differently
#pragma omp depobj(chain) depend(inout : in)
  CHECK(omp_target_memset_async(first, 9, sizeof in, 0, 1, &chain) == first);
  CHECK(!omp_target_memcpy_rect_async(first, in, 1, 2, volume, corner, origin, shape, shape, 0,
                                      host, 1, &chain));
#pragma omp target is_device_ptr(first) device(0) nowait depend(depobj : chain)
  first[0] = 7;
  CHECK(!omp_target_memcpy_async(second, first, sizeof in, 0, 0, 1, 0, 1, &chain));
  CHECK(!omp_target_memcpy_async(out, second, sizeof in, 0, 0, host, 1, 1, &chain));
#pragma omp taskwait
  CHECK(out[0][0] == 7 && out[0][1] == 9 && out[1][4] == 1 && out[2][6] == 6 && out[2][7] == 9);

  CHECK(!omp_target_memcpy_async(out[0], in, 2, 0, 0, host, host, 0, NULL));
  CHECK(omp_target_memset_async(out[1], 5, 2, host, 0, NULL) == out[1]);
  CHECK(!omp_target_memcpy_async(first, in, 0, 0, 0, 0, host, 0, NULL));
  CHECK(omp_target_memcpy_async(NULL, in, 4, 0, 0, 0, host, 0, NULL));
  CHECK(omp_target_memset_async(first, 0, 0, 0, 0, NULL) == first);
  CHECK(!omp_target_memset_async(NULL, 0, 4, 0, 0, NULL));
  CHECK(omp_target_memcpy_rect_async(NULL, NULL, 0, 0, NULL, NULL, NULL, NULL, NULL, 0, host, 0,
                                     NULL) == INT_MAX);
  CHECK(omp_target_memcpy_rect_async(first, NULL, 1, 2, volume, corner, origin, shape, shape, 0,
                                     host, 0, NULL));
#pragma omp taskwait
  CHECK(out[0][1] == 2 && out[1][1] == 5);
  omp_target_free(first, 0);
  omp_target_free(second, 1);
  return 0;
}
