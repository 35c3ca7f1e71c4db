// Built by GCC. Calls routines that have the same names in libgomp as in libomptarget.
#include <omp.h>
#include <stdio.h>

int main(void) {
  const int host = omp_get_initial_device(), value = 42;
  int* block = omp_target_alloc(sizeof value, host);
  if (!block || !omp_target_is_present(block, host)) return 1;
  if (omp_target_memcpy(block, &value, sizeof value, 0, 0, host, host) != 0) return 1;
  printf("%d\n", *block);
  omp_target_free(block, host);
  return 0;
}
