// omp_target_memcpy_rect in one to three dimensions and every direction, and its edge cases.
#include <limits.h>
#include <string.h>

#include "check.h"

enum { CELLS = 4 * 5 * 6 };
static const size_t shape[] = {4, 5, 6}, volume[] = {2, 3, 4}, corner[] = {1, 2, 1}, origin[3];

// Copies a box of the last `dims` dimensions from the corner to the same corner.
static int copy(int* to, int to_device, const int* from, int from_device, int dims) {
  int skip = 3 - dims;
  return omp_target_memcpy_rect(to, from, sizeof(int), dims, volume + skip, corner + skip,
                                corner + skip, shape + skip, shape + skip, to_device, from_device);
}

int main(void) {
  int host = omp_get_initial_device(), in[CELLS], middle[CELLS], out[CELLS];
  int *first = omp_target_alloc(sizeof in, 0), *second = omp_target_alloc(sizeof in, 1);
#pragma omp target map(from : in)
  for (int i = 0; i < CELLS; i++) in[i] = 1;
  for (int dims = 1, expected = 1; dims <= 3; dims++) {
    memset(out, 0, sizeof out);
    CHECK(!copy(first, 0, in, host, dims) && !copy(second, 1, first, 0, dims));
    CHECK(!copy(middle, host, second, 1, dims) && !copy(out, host, middle, host, dims));
    int sum = 0;
    for (int i = 0; i < CELLS; i++) sum += out[i];
    expected *= (int)volume[3 - dims];
    CHECK(sum == expected);
  }

  size_t whole_rows[] = {2, 5}, empty_rows[] = {3, 0};
  CHECK(
      !omp_target_memcpy_rect(first, in, 4, 2, whole_rows, origin, origin, shape, shape, 0, host));
  CHECK(
      !omp_target_memcpy_rect(first, in, 4, 2, empty_rows, origin, origin, shape, shape, 0, host));
  CHECK(omp_target_memcpy_rect(NULL, NULL, 0, 0, NULL, NULL, NULL, NULL, NULL, 0, host) == INT_MAX);
  CHECK(omp_target_memcpy_rect(first, in, 0, 2, volume, origin, origin, shape, shape, 0, host));
  CHECK(omp_target_memcpy_rect(first, in, 4, 2, NULL, origin, origin, shape, shape, 0, host));
  CHECK(omp_target_memcpy_rect(first, in, 4, 2, volume, origin, NULL, shape, shape, 0, host));
  CHECK(copy(NULL, 0, in, host, 2) && copy(first, 0, NULL, host, 2) && copy(first, 0, in, host, 0));
  omp_target_free(first, 0);
  omp_target_free(second, 1);
  return 0;
}
