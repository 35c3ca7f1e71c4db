#pragma omp declare target
int exported[2] = {5, 6};
int* exported_pointer = &exported[1];
#pragma omp end declare target

/// Returns 6 from a device that has its own copies of the variables.
int read_after_host_writes(void) {
  exported[1] = -1;
  exported_pointer = 0;
  int seen = 0;
#pragma omp target map(from : seen)
  seen = exported_pointer != 0 ? *exported_pointer : 0;
  return seen;
}
