// A pointee too large for the pool comes and goes under a live pointer; malloc picks its address.
#include "check.h"

enum { N = 5000, ROUNDS = 4 };
struct buffer {
  int n;
  int* data;
};

int main(void) {
  static int store[N];
  struct buffer b = {N, store};
  void* blockers[ROUNDS];
#pragma omp target enter data map(to : b)
  for (int round = 0; round < ROUNDS; round++) {
#pragma omp target map(alloc : b) map(tofrom : b.data[0 : N])
    b.data[0]++;
  }
  for (int round = 0; round < ROUNDS; round++) {
    // Takes the block that was just freed, so that the pointee moves.
    blockers[round] = omp_target_alloc(sizeof store, omp_get_default_device());
#pragma omp target map(alloc : b) map(tofrom : b.data[0 : N])
    b.data[0]++;
  }
  for (int round = 0; round < ROUNDS; round++)
    omp_target_free(blockers[round], omp_get_default_device());
#pragma omp target exit data map(release : b)
  CHECK(store[0] == 2 * ROUNDS && !MAPPED(store));
  return 0;
}
