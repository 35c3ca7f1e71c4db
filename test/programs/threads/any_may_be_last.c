// Threads release disjoint sections of one entry; only the last to do so copies its section out.
#include <string.h>

#include "check.h"

enum { THREADS = 4, ROUNDS = 100, STRIDE = 8 };

int main(void) {
  static int cells[THREADS * STRIDE];
  for (int round = 0; round < ROUNDS; round++) {
    memset(cells, 0, sizeof cells);
    for (int t = 0; t < THREADS; t++) {
#pragma omp target enter data map(alloc : cells)
    }
#pragma omp target
    for (int i = 0; i < THREADS * STRIDE; i++) cells[i] = 1;
#pragma omp parallel for num_threads(THREADS)
    for (int t = 0; t < THREADS; t++) {
      int first = t * STRIDE;  // the sections differ in size, so the totals show who was last
#pragma omp target exit data map(from : cells[first : t + 1])
    }
    int copied = 0;
    for (int first = 0; first < THREADS * STRIDE; first += STRIDE) copied += cells[first];
    CHECK(copied == 1 && !MAPPED(cells));
  }
  return 0;
}
