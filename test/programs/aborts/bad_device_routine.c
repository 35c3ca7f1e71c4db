// A routine is given a device that does not exist.
#include <omp.h>

int main(void) {
  int a[16] = {0};
#pragma omp target map(tofrom : a)
  a[0] = 1;
  (void)omp_target_alloc(sizeof a, 99);  // HERE
  return 0;
}
