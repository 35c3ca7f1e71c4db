// Threads run mappers at the same time, on structs of their own that share a read-only pointee.
#include "check.h"

enum { THREADS = 4, ROUNDS = 100, N = 8 };
typedef struct {
  int n;
  int *input, *output;
} Job;
#pragma omp declare mapper(Job j) map(j) map(to : j.input[0 : N]) map(tofrom : j.output[0 : j.n])

int main(void) {
  static int input[N] = {3}, outputs[THREADS][N];
  static Job jobs[THREADS];
#pragma omp parallel for num_threads(THREADS)
  for (int t = 0; t < THREADS; t++) {
    Job* job = &jobs[t];
    *job = (Job){t + 1, input, outputs[t]};
    for (int round = 0; round < ROUNDS; round++) {
#pragma omp target map(tofrom : job[0 : 1])
      job->output[job->n - 1] += job->input[0];
    }
  }
  for (int t = 0; t < THREADS; t++) CHECK(outputs[t][t] == 3 * ROUNDS && !MAPPED(outputs[t]));
  CHECK(!MAPPED(input));
  return 0;
}
