// Takes the second difference along a rod that has one extra cell at each end.
#include <stdio.h>

enum { N = 128 };

int main(void) {
  static double rod[N], bend[N - 2];
  for (int i = 0; i < N; i++) rod[i] = i * i;

#pragma acc enter data copyin(rod[0 : N])
#pragma acc parallel loop present(rod[0 : N]) copyout(bend)
  for (int i = 1; i < N - 1; i++) bend[i - 1] = rod[i - 1] - 2 * rod[i] + rod[i + 1];
#pragma acc exit data delete(rod[0 : N])

  double sum = 0;
  for (int i = 0; i < N - 2; i++) sum += bend[i];
  printf("sum %g\n", sum);
  return sum != 252;
}
