// Subtracts the first row of a matrix from the second.
#include <stdio.h>
#include <stdlib.h>

enum { COLUMNS = 300 };

int main(void) {
  int* matrix = malloc(2 * COLUMNS * sizeof *matrix);
  int change[COLUMNS];
  for (int i = 0; i < COLUMNS; i++) {
    matrix[i] = i;
    matrix[COLUMNS + i] = i + 100;
  }

#pragma omp target enter data map(to : matrix[0 : COLUMNS])
#pragma omp target enter data map(to : matrix[COLUMNS : COLUMNS])  // HERE
#pragma omp target map(from : change)                              // HERE
  for (int i = 0; i < COLUMNS; i++) change[i] = matrix[COLUMNS + i] - matrix[i];
#pragma omp target exit data map(release : matrix[0 : COLUMNS])
#pragma omp target exit data map(release : matrix[COLUMNS : COLUMNS])
  free(matrix);

  long sum = 0;
  for (int i = 0; i < COLUMNS; i++) sum += change[i];
  printf("sum %ld\n", sum);
  return sum != 30000;
}
