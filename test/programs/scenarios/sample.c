// A little of everything. Tests find lines by their labels, and look for the secret in the trace.
#include "check.h"

void ompx_dump_mapping_tables(void);

int main(int argc, char** argv) {
  (void)argv;
  int values[100] = {0}, held[10] = {0};
  long long secret = 0x1122334455667788;
  void* block = omp_target_alloc(24, omp_get_default_device());  // ALLOCATE
#pragma omp target enter data map(to : values)                   // ENTER
#pragma omp target enter data map(to : values)
#pragma omp target data map(ompx_hold, to : held)
  {
#pragma omp target firstprivate(secret)
    values[0] = secret != 0;
    if (argc > 1) ompx_dump_mapping_tables();
    CHECK(MAPPED(held));  // DUMPED
  }
#pragma omp target exit data map(release : values)
#pragma omp target exit data map(from : values)
  omp_target_free(block, omp_get_default_device());
  printf("%d\n", values[0]);
  return 0;
}
