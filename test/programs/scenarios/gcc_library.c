// Offload code for `loader` to open, which brings libgomp with it.
#include <assert.h>
#include <omp.h>

// libgomp looks for its plugins in a routine that is not recorded.
int work(void) {
  int a[16] = {0};
  assert(omp_get_num_devices() > 0);
  void* block = omp_target_alloc(sizeof a, 0);
#pragma omp target map(tofrom : a)  // KERNEL
  a[0] = 1;
  omp_target_free(block, 0);
  return a[0];
}
