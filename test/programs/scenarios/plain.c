// Offloads nothing.
#include <stdio.h>

int main(void) {
#pragma omp parallel num_threads(1)
  puts("plain");
  return 0;
}
