// Holds a real GPU image, and uses a library that has none.
#include "cases.h"

#pragma omp declare target
int number = 3;
#pragma omp end declare target

int read_after_host_writes(void);

int main(void) {
  number = -1;
  int seen = 0;
#pragma omp target map(from : seen)
  seen = number++;
  CHECK(seen == 3 && number == -1);
  CHECK(read_after_host_writes() == 6);
  puts("passed");
}
