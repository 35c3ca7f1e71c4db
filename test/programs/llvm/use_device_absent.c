// use_device_ptr and use_device_addr give the host address of data that is not mapped.
#include "check.h"

int main(void) {
  int a[4] = {0}, b[4] = {0}, *absent = a, *present = b, *null = NULL;
  void* host = a;
#pragma omp target data map(tofrom : b) use_device_ptr(absent, present, null)
  {
    CHECK(absent == host && present == DEVICE_ADDRESS(b) && !null && !MAPPED(a));
#pragma omp target is_device_ptr(present)
    present[0] = 1;
  }
#pragma omp target data use_device_addr(a)
  CHECK((void*)a == host && !MAPPED(a));
  CHECK(b[0] == 1);
  return 0;
}
