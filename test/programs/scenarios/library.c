// Offload code for `loader` to open.
#include "check.h"

// Returns how often it has run since the library was loaded.
int work(void) {
  static int runs;
  int a[16] = {0};
  void* block = omp_target_alloc(sizeof a, 0);
  CHECK(block);
#pragma omp target map(tofrom : a)  // KERNEL
  a[0] = !omp_is_initial_device();
  CHECK(a[0] == 1);
  omp_target_free(block, 0);
  return ++runs;
}
