// Declared variables are always present. A `link` variable has storage only while it is mapped.
#include <assert.h>
#include <omp.h>

int resident[8] = {1}, linked[64];
#pragma omp declare target to(resident) link(linked)

int main(void) {
  int seen = 0;
  resident[0] = 2;
#pragma omp target map(from : seen) map(tofrom : resident)
  seen = resident[0]++;
  assert(seen == 1 && resident[0] == 2);
#pragma omp target exit data map(delete : resident)
#pragma omp target update to(resident[0 : 2])
#pragma omp target map(always, from : resident)
  resident[0] += 5;
  assert(resident[0] == 7);

  for (int device = 0; device < 2; device++) {
#pragma omp target map(linked) device(device)
    linked[1]++;
  }
#pragma omp target enter data map(to : linked)
#pragma omp target
  linked[1]++;
  assert(linked[1] == 2);
#pragma omp target exit data map(from : linked)
#pragma omp target data map(to : linked[8 : 8]) map(from : seen)
  {
#pragma omp target update from(linked[8 : 1])
  }
  assert(linked[1] == 3);
}
