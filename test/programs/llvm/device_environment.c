// An image with a device environment, as on a GPU, costs one transfer on each device that is used.
#include "device_environment.h"
#include "check.h"

int main(void) {
  for (int device = 1; device < 3; device++) {
    int seen = -1;
#pragma omp target map(from : seen) device(device)
    seen = (int)__omp_rtl_device_environment.device;
    CHECK(seen == device);
  }
  return 0;
}
