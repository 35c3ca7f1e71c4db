// Directives for the host's device number, or with a false if clause, map nothing.
#include "check.h"

static void directives(int device, int enabled) {
  int a[4] = {0};
#pragma omp target enter data map(to : a) device(device) if (enabled)
#pragma omp target data map(present, to : a) device(device) if (enabled)
  {
#pragma omp target map(to : a) device(device) if (enabled)
    a[0] = 1;
    CHECK(a[0] == 1 && !omp_target_is_present(a, 0));
#pragma omp target update to(present : a) device(device) if (enabled)
  }
#pragma omp target exit data map(from : a) device(device) if (enabled)
}

int main(void) {
  int host = omp_get_initial_device(), x = 0;
  directives(host, 1);
  directives(0, 0);
  omp_set_default_device(host);
#pragma omp target map(to : x)
  x = 1;
  omp_set_default_device(0);
#pragma omp target map(to : x) if (0)
  x++;
#pragma omp target map(to : x)  // the only one that is offloaded
  x++;
  CHECK(x == 2);
  return 0;
}
