// Associating twice, in conflict and over a present entry, and disassociations that fail.
#include "check.h"

int declared[4];
#pragma omp declare target(declared)

int main(void) {
  int dev = omp_get_default_device(), host = omp_get_initial_device();
  static int a[16], b[16];
  int* raw = omp_target_alloc(2 * sizeof a, dev);
  CHECK(!omp_target_associate_ptr(a, raw, sizeof a, 0, dev));
  CHECK(!omp_target_associate_ptr(a, raw, sizeof a, 0, dev));
  CHECK(omp_target_associate_ptr(a, raw, sizeof a, 4, dev));
  CHECK(omp_target_associate_ptr(a, raw, sizeof a / 2, 0, dev));
  CHECK(omp_target_disassociate_ptr(a + 1, dev) && omp_target_disassociate_ptr(a, dev + 1));
#pragma omp target data map(ompx_hold, to : a)
  CHECK(omp_target_disassociate_ptr(a, dev));
  CHECK(!omp_target_disassociate_ptr(a, dev));  // once is enough
  CHECK(omp_target_disassociate_ptr(a, dev) && !MAPPED(a));

#pragma omp target data map(tofrom : b[0 : 8])
  {
    int* copy = DEVICE_ADDRESS(b);
    CHECK(omp_target_disassociate_ptr(b, dev));
    CHECK(omp_target_associate_ptr(b, raw, 8 * sizeof(int), 0, dev));
    CHECK(!omp_target_associate_ptr(b, copy, 8 * sizeof(int), 0, dev));  // as it already is
    // Only the same begin is checked, so this hides the upper half of the entry.
    CHECK(!omp_target_associate_ptr(b + 4, raw, 8 * sizeof(int), 0, dev));
    CHECK(DEVICE_ADDRESS(b + 3) == copy + 3 && DEVICE_ADDRESS(b + 5) == raw + 1);
#pragma omp target map(always, tofrom : b[4 : 8])
    b[11] = 1;
    CHECK(!omp_target_disassociate_ptr(b + 4, dev) && DEVICE_ADDRESS(b + 5) == copy + 5);
  }
  CHECK(b[11] == 1 && !MAPPED(b));

  CHECK(omp_target_associate_ptr(NULL, raw, 4, 0, dev) &&
        omp_target_associate_ptr(a, NULL, 4, 0, dev));
  CHECK(omp_target_associate_ptr(a, raw, 0, 0, dev) &&
        omp_target_associate_ptr(a, raw, 4, 0, host));
  CHECK(omp_target_disassociate_ptr(NULL, dev) && omp_target_disassociate_ptr(a, host));
  omp_target_free(raw, dev);

  CHECK(!omp_target_disassociate_ptr(declared, dev) && !MAPPED(declared));
#pragma omp target data map(tofrom : declared)  // now an ordinary variable
  CHECK(MAPPED(declared));
  CHECK(!MAPPED(declared) && omp_target_is_present(declared, dev + 1));
  return 0;
}
