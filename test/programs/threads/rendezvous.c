// Two kernels wait for each other, so the program fails if anything runs them one at a time.
#include <sched.h>
#include <stdint.h>
#include <time.h>

#include "check.h"

enum { ROUNDS = 20, PATIENCE_SECONDS = 20 };

int main(void) {
  static int arrivals, input[8] = {1};
  // The host device can follow a host address that is passed as an integer.
  uintptr_t address = (uintptr_t)&arrivals;
#pragma omp parallel num_threads(2)
  for (int round = 1; round <= ROUNDS; round++) {
    CHECK(omp_get_num_threads() == 2);
    int met = 0;
#pragma omp target map(to : input) map(from : met)
    {
      int* count = (int*)address;
      time_t deadline = time(NULL) + PATIENCE_SECONDS;
      __atomic_add_fetch(count, input[0], __ATOMIC_SEQ_CST);
      do {
        sched_yield();
        met = __atomic_load_n(count, __ATOMIC_SEQ_CST) >= 2 * round;
      } while (!met && time(NULL) < deadline);
    }
    CHECK(met);
  }
  CHECK(!MAPPED(input));
  return 0;
}
