// Under unified shared memory, declared and link variables are the host's own storage.
#include "check.h"

#pragma omp requires unified_shared_memory

int declared[4] = {1, 2, 3, 4}, linked[16];
#pragma omp declare target(declared)
#pragma omp declare target link(linked)

int main(void) {
  declared[0] = 10;
#pragma omp target map(to : declared, linked)
  linked[0] = ++declared[0];
  CHECK(declared[0] == 11 && linked[0] == 11 && !MAPPED(declared) && !MAPPED(linked));
#pragma omp target update to(declared) from(linked)

#pragma omp target data map(close, tofrom : linked)
  {
#pragma omp target map(tofrom : linked)
    linked[1] = 5;
    CHECK(linked[1] == 0 && MAPPED(linked));
  }
  CHECK(linked[1] == 5 && !MAPPED(linked));
  return 0;
}
