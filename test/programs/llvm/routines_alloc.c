// The allocators and the queries on a device and on the host, with zero sizes and null pointers.
#include "check.h"

void* llvm_omp_target_alloc_device(size_t, int);
void* llvm_omp_target_alloc_host(size_t, int);
void* llvm_omp_target_alloc_shared(size_t, int);
void llvm_omp_target_free_device(void*, int);
void llvm_omp_target_free_host(void*, int);
void llvm_omp_target_free_shared(void*, int);

static void exercise(void* (*allocate)(size_t, int), void (*release)(void*, int), int device) {
  void *small = allocate(40, device), *large = allocate(20000, device);
  CHECK(small && large && !allocate(0, device));
  release(NULL, device);
  release(small, device);
  release(large, device);
}

int main(void) {
  int host = omp_get_initial_device(), a[4] = {0}, devices[] = {0, 2, host};
  for (int i = 0; i < 3; i++) {
    exercise(omp_target_alloc, omp_target_free, devices[i]);
    exercise(llvm_omp_target_alloc_device, llvm_omp_target_free_device, devices[i]);
    exercise(llvm_omp_target_alloc_host, llvm_omp_target_free_host, devices[i]);
    exercise(llvm_omp_target_alloc_shared, llvm_omp_target_free_shared, devices[i]);
  }
  CHECK(!omp_target_alloc(0, 99));  // returns before it looks at the device number
  omp_target_free(NULL, 99);

#pragma omp target map(tofrom : a)
  a[0] = 1;
  CHECK(!omp_target_is_present(a, 0) && omp_target_is_present(a, host));
  CHECK(!omp_target_is_present(NULL, 0) && !omp_target_is_present(NULL, host));
  CHECK(!omp_get_mapped_ptr(a, 0) && omp_get_mapped_ptr(a, host) == a);
  CHECK(!omp_get_mapped_ptr(NULL, 0) && !omp_get_mapped_ptr(a, 99));
  CHECK(omp_target_is_accessible(a, sizeof a, host) && !omp_target_is_accessible(NULL, 4, 0));
  (void)omp_target_is_accessible(a, sizeof a, 1);  // the answer is the plugin's choice
  return 0;
}
