// Threads enter and exit the same two read-only arrays, in either order, with no outer region.
#include "check.h"

enum { THREADS = 6, ROUNDS = 300, N = 64 };

int main(void) {
  static int inputs[2][N] = {{1}, {2}};
#pragma omp parallel num_threads(THREADS)
  for (int round = 0; round < ROUNDS; round++) {
    int which = (omp_get_thread_num() + round) % 2, *one = inputs[which], *other = inputs[!which];
#pragma omp target enter data map(to : one[0 : N], other[0 : N])
    if (round % 16 == 0) {
      int got = 0;
#pragma omp target map(from : got)
      got = one[0] + other[0];
      CHECK(got == 3);
    }
#pragma omp target exit data map(release : one[0 : N])
#pragma omp target exit data map(release : other[0 : N])
  }
  CHECK(!MAPPED(inputs[0]) && !MAPPED(inputs[1]));
  return 0;
}
