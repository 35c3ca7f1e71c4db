// A pointee of the largest pooled size takes the pool's two blocks in turn, so it always moves.
#include "check.h"

enum { N = 8192, ROUNDS = 4 };
struct buffer {
  int n;
  char* data;
};

int main(void) {
  static char store[N], other[N];
  struct buffer b = {N, store};
#pragma omp target data map(alloc : store, other)
  CHECK(MAPPED(other));
#pragma omp target data map(to : b)
  for (int round = 0; round < ROUNDS; round++) {
#pragma omp target map(alloc : b) map(tofrom : b.data[0 : N])
    b.data[0]++;
  }
  CHECK(store[0] == ROUNDS);
  return 0;
}
