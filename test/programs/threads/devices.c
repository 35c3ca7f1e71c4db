// Two threads for each device, each with its own default device, share one read-only array.
#include "check.h"

enum { ROUNDS = 100, N = 16 };

int bias = 5;
#pragma omp declare target(bias)

int main(void) {
  static int input[N] = {2};
  int devices = omp_get_num_devices();
#pragma omp parallel num_threads(8)
  {
    omp_set_default_device(omp_get_thread_num() % devices);
    int sum = 0;
    for (int round = 0; round < ROUNDS; round++) {
#pragma omp target map(to : input) map(tofrom : sum)
      sum += input[0] + bias;
    }
    CHECK(sum == 7 * ROUNDS);
  }
  for (int device = 0; device < devices; device++) CHECK(!omp_target_is_present(input, device));
  return 0;
}
