// Any thread may be the first to map the input, and any the last to leave its block.
#include <assert.h>
#include <omp.h>

enum { THREADS = 4, ROUNDS = 60, N = 64 };

static int input[N] = {1};

int main(void) {
#pragma omp parallel num_threads(THREADS)
  {
    int own[N] = {0};
    omp_set_default_device(omp_get_thread_num() == 0);
    for (int round = 0; round < ROUNDS; round++) {
#pragma omp target map(to : input) map(own)
      own[0] += input[0];
#pragma omp target data map(to : input) map(own)
      {
#pragma omp target nowait
        own[0] += input[0];
#pragma omp taskwait
      }
#pragma omp target nowait map(to : input) map(own) depend(out : own)
      own[0] += input[0];
#pragma omp target map(to : input) map(own) depend(in : own)
      own[0] += input[0];
    }
    assert(own[0] == 4 * ROUNDS && omp_get_default_device() == (omp_get_thread_num() == 0));
  }
}
