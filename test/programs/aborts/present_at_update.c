// The present modifier on absent data, at an update.
int main(void) {
  int a[16] = {0};
#pragma omp target map(tofrom : a)
  a[0] = 1;
#pragma omp target update to(present : a)  // HERE
  return 0;
}
