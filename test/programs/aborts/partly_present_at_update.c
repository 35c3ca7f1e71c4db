// The present modifier on partly present data, at an update.
int main(void) {
  int a[16] = {0};
#pragma omp target data map(to : a[0 : 8])
  {
#pragma omp target
    a[0] = 1;
#pragma omp target update to(present : a)  // HERE
  }
  return 0;
}
