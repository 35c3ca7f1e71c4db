// Chains of deferred directives that any thread may run, with an input that they all share.
#include <assert.h>
#include <omp.h>

enum { CHAINS = 6, ROUNDS = 10, N = 16 };

static int input[N] = {1}, outputs[CHAINS][N];

static void start_chain(int* output, int device) {
#pragma omp target enter data nowait depend(inout : *output) device(device) map(to : output[0 : N])
#pragma omp target enter data nowait depend(inout : *output) device(device) map(to : input)
#pragma omp target nowait depend(inout : *output) device(device) map(to : input)
  output[0] += input[0];
#pragma omp target update nowait depend(inout : *output) device(device) from(output[0 : 1])
#pragma omp target exit data nowait depend(inout : *output) device(device) map(release : input)
#pragma omp target nowait depend(inout : *output) device(device) map(to : input)
  output[1] += input[0];
#pragma omp target exit data nowait depend(inout : *output) device(device) map(from : output[0 : N])
}

int main(void) {
#pragma omp parallel num_threads(4)
  {
#pragma omp single
    for (int i = 0; i < ROUNDS * CHAINS; i++) start_chain(outputs[i % CHAINS], i % CHAINS == 0);
#pragma omp for
    for (int chain = 0; chain < CHAINS; chain++) {
      for (int round = 0; round < ROUNDS; round++) start_chain(outputs[chain], chain == 0);
      assert(omp_get_default_device() == 0);
    }
  }
  for (int i = 0; i < CHAINS; i++)
    assert(outputs[i][0] == 2 * ROUNDS && outputs[i][1] == 2 * ROUNDS);
}
