// omp_target_memcpy and omp_target_memset in every direction, with zero sizes and null pointers.
#include "check.h"

int main(void) {
  int host = omp_get_initial_device();
  char in[16] = {1, 2, 3, 4, 5, 6, 7, 8}, out[16] = {0};
  char *first = omp_target_alloc(32, 0), *second = omp_target_alloc(32, 1);
  CHECK(omp_target_memset(second, 9, 32, 1) == second);
  CHECK(!omp_target_memcpy(first, in, 6, 1, 2, 0, host));
  CHECK(!omp_target_memcpy(first, first, 5, 16, 1, 0, 0));
  CHECK(!omp_target_memcpy(second, first, 4, 2, 16, 1, 0));
  CHECK(!omp_target_memcpy(out, second, 7, 1, 0, host, 1));
  CHECK(out[0] == 0 && out[2] == 9 && out[3] == 3 && out[6] == 6 && out[7] == 9);
  CHECK(!omp_target_memcpy(out, in, 3, 0, 0, host, host) && out[2] == 3);
  CHECK(omp_target_memset(out, 7, 2, host) == out && out[1] == 7);

  CHECK(!omp_target_memcpy(first, in, 0, 0, 0, 0, host));
  CHECK(!omp_target_memcpy(NULL, NULL, 0, 0, 0, 99, 99));
  CHECK(omp_target_memcpy(NULL, in, 4, 0, 0, 0, host) &&
        omp_target_memcpy(out, NULL, 4, 0, 0, host, 0));
  CHECK(omp_target_memset(first, 0, 0, 0) == first && !omp_target_memset(NULL, 0, 4, 0));

#pragma omp target is_device_ptr(first) map(from : out[0 : 1]) device(0)
  out[0] = first[1];
  CHECK(out[0] == 3);
  omp_target_free(first, 0);
  omp_target_free(second, 1);
  return 0;
}
