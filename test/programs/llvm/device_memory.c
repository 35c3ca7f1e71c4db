/* use_device_ptr/addr, omp_target_alloc, the memcpy routines, associate and disassociate. */
#include "check.h"

int main(void) {
  int dev = omp_get_default_device(), host = omp_get_initial_device();
  int a[12], b[12] = {0}, *p = a;
  for (int i = 0; i < 12; i++) a[i] = i;
  int* raw = omp_target_alloc(2 * sizeof a, dev);
  CHECK(raw);
#pragma omp target data map(to : a)
  {
    void* image = omp_get_mapped_ptr(a, dev);
    CHECK(image && image != (void*)a);
#pragma omp target data use_device_ptr(p)
    {
      CHECK(p == image);
#pragma omp target is_device_ptr(p)
      p[0] = 77;
    }
#pragma omp target data use_device_addr(a)
    {
      CHECK((void*)a == image);
      CHECK(!omp_target_memcpy(raw, a, sizeof b, sizeof b, 0, dev, dev));
    }
  }
  CHECK(a[0] == 0);

  CHECK(!omp_target_associate_ptr(b, raw, sizeof b, sizeof b, dev));
#pragma omp target map(tofrom : b) /* associated: no allocation, no copies */
  b[1] = b[0] + 1;
  CHECK(b[1] == 0);
#pragma omp target update from(b[0 : 2])
#pragma omp target exit data map(delete : b)
  CHECK(b[1] == 78 && MAPPED(b));
  CHECK(!omp_target_disassociate_ptr(b, dev) && !MAPPED(b));

  size_t volume[] = {2, 2}, origin[] = {0, 0}, corner[] = {1, 2}, shape[] = {3, 4};
  CHECK(!omp_target_memcpy_rect(raw + 12, a, sizeof(int), 2, volume, origin, corner, shape, shape,
                                dev, host));
  CHECK(!omp_target_memcpy(b, raw, sizeof b, 0, sizeof b, host, dev));
  CHECK(b[0] == 6 && b[1] == 7 && b[2] == 2 && b[4] == 10 && b[5] == 11);
  omp_target_free(raw, dev);
  return 0;
}
