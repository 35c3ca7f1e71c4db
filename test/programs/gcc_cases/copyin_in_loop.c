// Adds a fixed source term to a field, 200 times.
#include <stdio.h>

enum { N = 8192, STEPS = 200 };

int main(void) {
  static double source[N], field[N];
  for (int i = 0; i < N; i++) {
    source[i] = i % 8;
    field[i] = 1;
  }

#pragma acc data copy(field)
  for (int step = 0; step < STEPS; step++) {
#pragma acc parallel loop copyin(source) present(field)  // HERE
    for (int i = 0; i < N; i++) field[i] += source[i];
  }

  int wrong = 0;
  for (int i = 0; i < N; i++) wrong += field[i] != 1 + STEPS * (i % 8);
  printf("wrong %d\n", wrong);
  return wrong != 0;
}
