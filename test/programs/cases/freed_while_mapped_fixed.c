// Sums two batches, each in a buffer of its own.
#include <stdio.h>
#include <stdlib.h>

enum { N = 100 };

static void sum_batch(double fill, double* total) {
  double* batch = malloc(N * sizeof *batch);
  for (int i = 0; i < N; i++) batch[i] = fill;

#pragma omp target enter data map(to : batch[0 : N])
#pragma omp target
  {
    *total = 0;
    for (int i = 0; i < N; i++) *total += batch[i];
  }
#pragma omp target exit data map(release : batch[0 : N])
  free(batch);
}

int main(void) {
  double totals[2];
#pragma omp target data map(from : totals)
  {
    sum_batch(1, &totals[0]);
    sum_batch(2, &totals[1]);
  }
  printf("totals %g %g\n", totals[0], totals[1]);
  return totals[0] != 100 || totals[1] != 200;
}
