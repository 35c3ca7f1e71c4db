// A pointer is attached only if it or its pointee is new, unless the environment says always.
#include <string.h>

#include "check.h"

struct buffer {
  int n;
  int* data;
};

int main(void) {
  const char* setting = getenv("LIBOMPTARGET_TREAT_ATTACH_AUTO_AS_ALWAYS");
  int always = setting && strcmp(setting, "1") == 0;
  int x[4] = {0};
  struct buffer b = {4, x};
#pragma omp target data map(to : b, x)
#pragma omp target data map(to : b.data[0 : 4])
  CHECK(device_pointer(&b.data) == (always ? DEVICE_ADDRESS(x) : x));

#pragma omp target data map(to : x)
#pragma omp target data map(to : b, b.data[0 : 4])  // the pointer is new
  CHECK(device_pointer(&b.data) == DEVICE_ADDRESS(x));

#pragma omp target data map(to : b)
#pragma omp target data map(to : b.data[0 : 4])  // the pointee is new
  CHECK(device_pointer(&b.data) == DEVICE_ADDRESS(x));

#pragma omp target map(tofrom : b.data[0 : 4])  // the pointer is not mapped beforehand
  b.data[0] = 1;
  CHECK(x[0] == 1 && !MAPPED(&b) && !MAPPED(x));
  return 0;
}
