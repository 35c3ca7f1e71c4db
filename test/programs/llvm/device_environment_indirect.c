// With a device environment, as on a GPU, indirect functions also get a table on the device.
#include "check.h"
#include "device_environment.h"

#pragma omp begin declare target indirect
int twice(int x) { return 2 * x; }
int square(int x) { return x * x; }
#pragma omp end declare target

int main(void) {
  for (int device = 0; device < 2; device++) {
    int got = 0;
#pragma omp target map(from : got) device(device)
    got = square(twice((int)__omp_rtl_device_environment.indirect_count));
    CHECK(got == 16);
  }
  return 0;
}
