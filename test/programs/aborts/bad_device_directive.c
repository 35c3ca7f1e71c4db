// A directive names a device that does not exist.
int main(void) {
  int a[16] = {0};
#pragma omp target map(tofrom : a)
  a[0] = 1;
#pragma omp target enter data map(to : a) device(99)  // HERE
  return 0;
}
