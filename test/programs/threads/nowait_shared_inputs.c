// Many independent nowait kernels share their inputs, which come and go as the tasks overlap.
#include "check.h"

enum { TASKS = 400, N = 32 };

int main(void) {
  static int left[N], right[N], results[TASKS];
  for (int i = 0; i < N; i++) left[i] = right[N - 1 - i] = i;
  for (int task = 0; task < TASKS; task++) {
#pragma omp target map(to : left, right) map(from : results[task : 1]) nowait
    results[task] = left[task % N] + right[task % N] + task;
  }
#pragma omp taskwait
  for (int task = 0; task < TASKS; task++) CHECK(results[task] == N - 1 + task);
  CHECK(!MAPPED(left) && !MAPPED(right));
  return 0;
}
