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

  double scale = 2, *cells = g.cells;
  int last = 9;
#pragma acc parallel copy(a[0 : 10])
  a[last] = scale;
#pragma acc data copy(cells[0 : 10])
#pragma acc kernels
  cells[last] = scale;
#pragma omp target map(to : b) map(g.cells[0 : 10]) map(from : a[0 : 4])
  a[0] = g.cells[last] = scale;
  struct grid grids[2] = {g, g};
#pragma omp target data map(grids, grids[1].cells[0 : 10]) map(alloc : a) map(to : b[0 : 3])
  {
  }
  return 0;
}
