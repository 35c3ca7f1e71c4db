// This is a scenario too, which under GCC's rules must move what the program moves.
#include <openacc.h>
#include <stdlib.h>

struct grid {
  int n;
  double* cells;
};

int main(void) {
  const int n = 1000;
  double a[1000], b[1000];
  struct grid g = {n, malloc(n * sizeof(double))};

#pragma acc data copyin(a) copyout(b[0 : n / 2])
  for (int step = 0; step < 3; step++) {
#pragma acc parallel loop present(a, b[0 : n / 2])
    for (int i = 0; i < 500; i++) b[i] = a[i];
#pragma acc update self(b[step : 10]) async(1)
#pragma acc wait
  }
#pragma acc enter data copyin(g)
#pragma acc enter data copyin(g.cells[0 : n])
#pragma acc enter data create(a)
#pragma acc enter data create(a)
#pragma acc update device(a[0 : 8], b) if_present
#pragma acc exit data copyout(a) finalize
#pragma acc exit data copyout(g.cells[0 : n])
#pragma acc exit data delete(g)
  acc_copyin(a, sizeof a);
  if (acc_is_present(b, 8)) return 1;
  acc_copyout(a, sizeof a);
  return 0;
}
