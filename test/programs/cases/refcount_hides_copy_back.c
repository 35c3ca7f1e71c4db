// A field is mapped at start-up and then scaled by a routine that maps it too.
#include <stdio.h>

enum { N = 256 };

static void scale(double* values, double factor) {
#pragma omp target enter data map(to : values[0 : N])  // HERE
#pragma omp target
  for (int i = 0; i < N; i++) values[i] *= factor;
}

int main(void) {
  static double field[N];
  for (int i = 0; i < N; i++) field[i] = 1;

#pragma omp target enter data map(to : field)
  scale(field, 3);
#pragma omp target exit data map(from : field)  // HERE

  double sum = 0;
  for (int i = 0; i < N; i++) sum += field[i];
  printf("sum %g\n", sum);
  return sum != 768;
}
