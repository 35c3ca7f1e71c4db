// The runtime ignores the call by which old compilers asked for unified shared memory.
#include "calls.h"
#include "check.h"

enum { UNIFIED_SHARED_MEMORY = 8 };

int main(void) {
  int a[4] = {0};
  __tgt_register_requires(UNIFIED_SHARED_MEMORY);
#pragma omp target map(to : a)
  a[0] = 1;
  CHECK(a[0] == 0);
  return 0;
}
