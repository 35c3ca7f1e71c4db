// Threads map one read-only array for their kernels with no outer region, so any may create it.
#include "check.h"

enum { THREADS = 8, ROUNDS = 200, N = 64 };

int main(void) {
  static int input[N];
  for (int i = 0; i < N; i++) input[i] = i;
#pragma omp parallel num_threads(THREADS)
  for (int round = 0; round < ROUNDS; round++) {
    int got = -1;
#pragma omp target map(to : input) map(from : got)
    got = input[round % N];
    CHECK(got == round % N);
  }
  CHECK(!MAPPED(input));
  return 0;
}
