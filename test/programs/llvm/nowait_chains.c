// Chains of nowait directives, which work with and without the hidden helper threads.
#include "check.h"

enum { CHAINS = 3, STEPS = 5, N = 8 };

static void start_chain(int* cells) {
#pragma omp target enter data map(to : cells[0 : N]) nowait depend(out : cells[0])
  for (int step = 0; step < STEPS; step++) {
#pragma omp target map(tofrom : cells[0 : N]) nowait depend(inout : cells[0])
    cells[0] = 2 * cells[0] + step;
#pragma omp target update from(cells[0 : 1]) nowait depend(inout : cells[0])
#pragma omp task depend(inout : cells[0])
    cells[0]++;
#pragma omp target update to(cells[0 : 1]) nowait depend(inout : cells[0])
  }
#pragma omp target exit data map(from : cells[0 : N]) nowait depend(inout : cells[0])
}

int main(void) {
  static int cells[CHAINS][N];
  start_chain(cells[0]);
#pragma omp taskwait
#pragma omp parallel num_threads(2)
#pragma omp single
  {
    for (int i = 1; i < CHAINS; i++) start_chain(cells[i]);
#pragma omp taskwait
  }
  for (int i = 0; i < CHAINS; i++) CHECK(cells[i][0] == 57 && !MAPPED(cells[i]));
  return 0;
}
