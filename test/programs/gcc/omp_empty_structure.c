// g++ 14 passes a structure of no size for `this` when a method maps what a member points at. It
// does not find the entry that begins at its address, and so gets a block.
#include "gcc_calls.h"

static struct {
  double* data;
  long length;
} object;

int main(void) {
#pragma omp target enter data map(to : object)
  void* addresses[] = {&object, &object};
  size_t sizes[] = {1, 0};
  unsigned short kinds[] = {STRUCTURE, ZERO_LENGTH};
  GOMP_target_enter_exit_data(-1, 2, addresses, sizes, kinds, 0, NULL);
#pragma omp target exit data map(from : object)
}
