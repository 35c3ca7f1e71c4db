// Plain POSIX threads, started in several waves, map shared and private data.
#include <pthread.h>

#include "check.h"

enum { WAVES = 3, THREADS = 4, ROUNDS = 100, N = 32 };
static int input[N] = {4};

static void* work(void* result) {
  int sum = 0;
  for (int round = 0; round < ROUNDS; round++) {
#pragma omp target map(to : input) map(tofrom : sum)
    sum += input[0];
  }
  *(int*)result = sum;
  return NULL;
}

int main(void) {
  CHECK(!MAPPED(input));  // starts the OpenMP runtime on the thread that outlives the others
  for (int wave = 0; wave < WAVES; wave++) {
    pthread_t threads[THREADS];
    int sums[THREADS];
    for (int t = 0; t < THREADS; t++) CHECK(!pthread_create(&threads[t], NULL, work, &sums[t]));
    for (int t = 0; t < THREADS; t++)
      CHECK(!pthread_join(threads[t], NULL) && sums[t] == 4 * ROUNDS);
  }
  CHECK(!MAPPED(input));
  return 0;
}
